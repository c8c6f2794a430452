import re
from pathlib import Path

import pytest

import rocwidgets as rw
from rocwidgets.common.files import bundled, write_atomically


def test_writing_makes_folders_and_keeps_any_text(tmp_path):
    path = tmp_path / "new" / "out.txt"
    write_atomically(path, "é\n\udcff")
    assert path.read_bytes() == b"\xc3\xa9\n\\udcff"
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path, write = tmp_path / "out.txt", Path.write_bytes
    path.write_bytes(b"old")

    def fill_the_disk(self, content):
        write(self, content[:1])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_the_example_data_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (bundled("data") / "cases.json").is_file()


@pytest.mark.parametrize("given", [3, b"run.log", {"file": "run.log"}])
@pytest.mark.parametrize("name", ["diagnose", "timings", "inspect", "LogViewer", "Workbench", "JobTimeline"])
def test_what_is_no_path_is_named_in_the_error(name, given):
    with pytest.raises(rw.InputError, match=re.escape(f"give a file's path, not {given!r}")):
        getattr(rw, name)(given)


def test_a_list_in_place_of_a_path_is_told_how_to_pass_it():
    with pytest.raises(rw.InputError, match="argument of its own"):
        rw.diagnose(["run.log"])
