"""Finding a file that a user names in a widget."""

import os
from pathlib import Path

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import StrPath, path_name

START_FOLDER = "ROCWIDGETS_START_FOLDER"
"""`rocwidgets lab` sets this variable to where it was started, since its kernels run somewhere else."""


def locate(path: StrPath, field: str | None = None) -> str:
    """A relative path is looked for in the kernel's folder, and then where `rocwidgets lab` was started."""
    # Unlike Path's, these functions raise nothing on an unknown user or an impossible name.
    name = os.path.expanduser(path_name(path, field))  # noqa: PTH111
    if not name or Path(name).is_absolute() or os.path.lexists(name) or not name.isprintable():
        return name
    folders = dict.fromkeys(filter(None, [str(Path.cwd()), os.environ.get(START_FOLDER)]))
    for folder in folders:
        if os.path.lexists(Path(folder, name)):
            return str(Path(folder, name))
    raise InputError(f"cannot read {name}: no such file in {' or in '.join(folders)}", field)
