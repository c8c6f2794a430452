"""The readable part of a mangled C++ name."""

import re


def readable_name(symbol: str) -> str:
    """A mangled C++ name without its arguments: `_ZN2at6native4fillIfEEvT_` is `at::native::fill`."""
    return "::".join(name_parts(symbol)) or symbol


def name_parts(symbol: str) -> list[str]:
    """The namespaces and then the function of a mangled C++ name. Any other name has no parts."""
    start = re.match(r"_Z(NK?)?", symbol)
    if start is None:
        return []
    parts, rest = [], symbol[start.end() :]
    while length := re.match(r"L?([1-9]\d{0,2})", rest):
        end = length.end() + int(length[1])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if start[1] else ""  # Only a nested name has several parts.
    return [part for part in parts if part and not part.startswith("_GLOBAL__N")]
