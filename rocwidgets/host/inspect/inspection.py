"""`inspect`: one file, one folder, or MIOpen's own folders. Nothing is written to any of them."""

import os
import tempfile
from pathlib import Path

from rocwidgets.common.errors import InputError, unreadable
from rocwidgets.common.files import StrPath, path_name
from rocwidgets.diagnosis.inspected import InspectedFile, Inspection
from rocwidgets.hip.devices import Device, find_device
from rocwidgets.host.inspect import cached_objects, folders
from rocwidgets.host.inspect.kinds import examiner_for
from rocwidgets.host.inspect.survey import Survey

__all__ = ["Inspection", "inspect"]


def inspect(path: StrPath | None = None, *, device: Device | str | None = None) -> Inspection:
    """Examine a code object, library, kernel cache, find-db or CMake test list, or a folder of them.

    With no `path`, examine MIOpen's own folders. With a `device`, such as "gfx1103" or "MI250X",
    also say whether the code was built for that GPU.
    """
    target = None if device is None else find_device(device).target
    if path is None:
        return _inspect_own_folders(target)
    name = path_name(path, "path")
    if not name or "\0" in name:
        raise InputError("path: give a file or a folder, or leave it out for MIOpen's own folders", "path")
    place = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user
    try:
        if place.is_dir():
            return _inspect_folder(place, target)
        return Inspection([str(place)], [_examine_file(place, target)], target)
    except OSError as error:
        raise unreadable(error.filename or place, error) from None


def _inspect_own_folders(device: str | None) -> Inspection:
    survey, own = Survey(device), folders.user_folders()
    places = own + list(filter(None, [folders.folder_named_by("MIOPEN_SYSTEM_DB_PATH")]))
    for folder in places:
        if os.path.lexists(folder):
            survey.add_folder(folder)
        else:
            survey.notes.append(f"{folder} does not exist.")
    if folders.networked_defaults():
        # ROCm 5.7 to 6.2 at least put the files in the temporary folder itself.
        loose = Path(tempfile.gettempdir())
        survey.add_user_files_in(loose)
        survey.notes += filter(None, [folders.moved_note()])
        places, own = [*places, loose], [*own, loose]
    return survey.result(places, own)


def _inspect_folder(folder: Path, device: str | None) -> Inspection:
    os.scandir(folder).close()  # This raises if the folder itself cannot be read.
    survey = Survey(device)
    survey.add_folder(folder)
    # A folder of libraries or of system databases is not meant to be written.
    must_be_writable = survey.written or not survey.files
    return survey.result([folder], [folder] if must_be_writable else [])


def _examine_file(path: Path, device: str | None) -> InspectedFile:
    if not path.is_file():
        path.stat()  # This raises if the path is missing.
        raise InputError(f"{path} is not a regular file or a folder", "path")
    if path.name.endswith(cached_objects.SUFFIXES) and (problem := cached_objects.problem_of(path)):
        return cached_objects.examine_cached_objects(path, {path: problem})
    if examine := examiner_for(path, device):
        return examine(path)
    if not path.stat().st_size:
        raise InputError(f"{path} is empty", "path")
    kinds = "GPU code, a library or program, a kernel pack, a MIOpen database or a CMake test list"
    raise InputError(f"{path} is not {kinds}; for a log, use `rocwidgets diagnose`", "path")
