"""What the names of MIOpen's database files say."""

import re

from rocwidgets.hip.targets import processors

_FILE_TARGET = re.compile(r"(?<![a-z\d])(gfx[\da-f]{3,8})(?=_|\.(?:HIP|OpenCL|u?k?db)\b)")
_FILE_VERSION = re.compile(r"\.(?:HIP|OpenCL)\.(\d{1,2})_(\d{1,2})_(\d{1,2})")


def target_in_file_name(text: str) -> str | None:
    """`gfx1030_36.kdb`, or with the compute units in hex and no separator, `gfx90878.HIP.fdb.txt`."""
    match = _FILE_TARGET.search(text)
    names = [match[1][:7], match[1][:6]] if match else []
    return next((name for name in names if name in processors()), None)


def version_in_file_name(text: str) -> str | None:
    match = _FILE_VERSION.search(text)
    return ".".join(str(int(part)) for part in match.groups()) if match else None
