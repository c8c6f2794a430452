"""Several sizes as people type them: `64 x 4`, `(64, 4, 1)`, `64,4,1`; but `4,194,304` is one."""

import re
from collections.abc import Iterable

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import GROUPED, parse_integer

_BRACKETED = re.compile(r"(?:dim3 ?)?[({\[]([^(){}\[\]]*)[)}\]]")
_SEPARATOR = re.compile(r"(?<!\b0)x|×|, ", re.IGNORECASE)  # the x of 0x400 separates nothing
_USUAL_SIDES = {"128", "256", "512"}


def parse_sizes(
    value: object, field: str, *, minimum: int = 0, maximum: int | None = None
) -> tuple[int, ...]:
    """From a number, a sequence of numbers, or text."""
    parts: Iterable[object] = [value]
    if isinstance(value, str):
        parts = _split(value.strip(), field)
    elif isinstance(value, Iterable) and not isinstance(value, bytes):
        parts = value
    return tuple(parse_integer(part, field, minimum=minimum, maximum=maximum) for part in parts)


def _split(text: str, field: str) -> list[str]:
    if bracketed := _BRACKETED.fullmatch(text):
        return bracketed[1].rstrip(", ").split(", " if ", " in bracketed[1] else ",")
    if _SEPARATOR.search(text):
        return _SEPARATOR.split(text)
    if "," in GROUPED.sub("", text):
        parts = text.split(",")
        if any(re.match(r"0\d", part) for part in parts):
            raise InputError(f"{field}: the commas in {text[:40]!r} are unclear; put x between sizes", field)
        return parts
    for grouped in GROUPED.findall(text):
        groups = re.split(r"\D", grouped)
        if _USUAL_SIDES.issuperset(groups[1:]):
            readings = f"{' x '.join(groups)} or {''.join(groups)}"
            raise InputError(f"{field}: {grouped} can be read in two ways; write {readings}", field)
    return [text]
