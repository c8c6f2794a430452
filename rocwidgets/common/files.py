"""Writing files safely, and finding those that ship with the package."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from rocwidgets.common.errors import InputError

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent.parent


def path_name(path: StrPath, field: str | None = None) -> str:
    """The path as text. Whatever else was given in its place is refused."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"give a file's path, not {path!r:.60}", field)
    return os.fspath(path)


def path_names(paths: Iterable[StrPath]) -> list[str]:
    """The paths as text. A list given in the place of one path is refused."""
    paths = list(paths)
    if any(isinstance(path, list | tuple | set | Iterator) for path in paths):
        raise InputError("give each file as an argument of its own, as in diagnose(*files)")
    return list(map(path_name, paths))


def bundled(folder: Literal["notebooks", "data"]) -> Path:
    """A shipped folder: inside the package when installed from a wheel, beside it in a checkout."""
    installed = _PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def real_path(path: StrPath) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links for whoever opens the path to report."""
    return Path(os.path.realpath(path))


def check_writable(folder: Path) -> None:
    """Refuses, before any work, a folder that cannot be made or written. It leaves nothing behind."""
    try:
        nearest = _nearest_existing(folder)
        write_atomically(probe := _partial_in(nearest), "a block of the disk")
        probe.unlink()
    except OSError as error:
        is_a_file = isinstance(error, FileExistsError | NotADirectoryError)
        reason = "a file or a broken link is in its way" if is_a_file else error.strerror or error
        raise InputError(f"cannot write to {folder}: {reason}", "output") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never part of one, even if this process is killed."""
    partial = _partial_in(path.parent)
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A write that finds the disk full raises an error with no file's name. This gives it one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _partial_in(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.partial"


def _nearest_existing(folder: Path) -> Path:
    for path in (folder, *folder.parents):
        try:
            path.stat()
        except FileNotFoundError:
            if not path.is_symlink():
                continue
        return path
    return folder
