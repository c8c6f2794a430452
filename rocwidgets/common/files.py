"""Writing files safely, and finding those that ship with the package."""

import os
from pathlib import Path
from typing import Literal

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(folder: Literal["notebooks", "data"]) -> Path:
    """A shipped folder: inside the package when installed from a wheel, beside it in a checkout."""
    installed = _PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never part of one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
