"""Launch sizes and array lengths as programs and people write them beside an error."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import parse_integer
from rocwidgets.hip.launching.terms import WORK_ITEM_API, Triple
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.readers.hip_trace import TracedLaunch, parse_packet

LAUNCH_WORDS = ("grid", "Grid", "GRID", "blocks", "Blocks", "<<<", "work_dim")
"""A line that gives a whole launch holds one of these."""

_SIZES = (
    r"[\"']?(?: ?[=:] ?| )(?:dim3)?(?:[({\[]([\d, ]{1,70})[)}\]]|(\d{1,20}(?:(?:x"
    r"|, ?)\d{1,20}){0,2})(?![\d.*^]))"
)
_GRID = rf"(?i)\b(?:grid(?:[ _]?(?:size|dim(?:ension)?s?))?|(?:num_?|n)?blocks){_SIZES}"
_BLOCK = (
    rf"(?i)\b(?:(?:block|(?:work)?group)(?:[ _]?(?:size|dim(?:ension)?s?))?|threads(?:_?per_?block)?){_SIZES}"
)
_CHEVRONS = r"<<< ?(?:dim3\(([\d, ]{1,70})\)|(\d{1,20})), ?(?:dim3\(([\d, ]{1,70})\)|(\d{1,20}))"
_WORK_DIMS = r"global_work_dim = \{?([\d, ]{1,70})\}?, local_work_dim = \{?([\d, ]{1,70})"
_ARRAY = (
    r"\b(ones|zeros|empty|fill|full|randn?|arange|trues|falses|ROC(?:Array|Vector)\{[^}]{1,40}\})"
    r"\(((?:[^()]|\([^()]{0,80}\)){1,200})\)"
)
_COUNT = r"(?i)\b(?:n|numel|(?:num_?|n_?)?elements|length|ndrange) ?[=:] ?(\d[\d_*^<+ -]{0,40})"
_NOT_A_SIZE = r"[A-Z]\w*\d|Bool|U?Int|undef|\w+ ?=.*|[a-z]+\.\w+"
_REACH = 40


def lines_leading_to(log: Log, line: Line) -> Iterator[Line]:
    """The error's own line and its process's lines before it, back to the prompt or the error before."""
    yield line
    for earlier in islice(log.before(line), _REACH):
        if not earlier.may_share_process_with(line):
            continue
        if (
            re.search(r"^ERROR: |\wError: |hipError[A-Z]|PASSED", earlier.message)
            and earlier.number < line.number - 2
        ):
            return
        yield earlier
        if "julia>" in earlier.text:
            return


def written_launch(lines: list[Line]) -> tuple[list[Line], TracedLaunch] | None:
    """The nearest grid and block among lines that are given nearest first."""
    found: dict[str, tuple[Line, Triple]] = {}
    for line in lines:
        message = line.message
        if packet := parse_packet(message):
            return [line], packet
        if dims := re.search(_WORK_DIMS, message):
            return [line], TracedLaunch(WORK_ITEM_API, _triple(dims[1]), _triple(dims[2]), 0)
        if chevrons := re.search(_CHEVRONS, message):
            grid, block = (_triple(text) for text in chevrons.groups() if text)
            return [line], TracedLaunch("hipLaunchKernel", grid, block, 0)
        for name, pattern in ("grid", _GRID), ("block", _BLOCK):
            if name not in found and (match := re.search(pattern, message)):
                found[name] = line, _triple(match[1] or match[2])
        if len(found) == 2:
            (grid_line, grid), (block_line, block) = found["grid"], found["block"]
            giving = [grid_line] if grid_line == block_line else [grid_line, block_line]
            return giving, TracedLaunch("hipLaunchKernel", grid, block, 0)
    return None


def element_count(message: str) -> int | None:
    """The length of the largest array that the text makes or names."""
    counts = [_array_length(call[1], call[2]) for call in re.finditer(_ARRAY, message)]
    counts += [_product([count[1].strip("*^<+ -")]) for count in re.finditer(_COUNT, message)]
    return max(filter(None, counts), default=None)


def _triple(text: str) -> Triple:
    x, y, z, *_ = [*(min(int(size), 2**64) for size in re.findall(r"\d+", text)), 1, 1, 1]
    return x, y, z


def _array_length(function: str, arguments: str) -> int | None:
    if shape := re.search(r"(?:^|, ?)[(\[]([^()\[\]]*,[^()\[\]]*)[)\]]", arguments):
        return _product(shape[1].split(","))
    words = arguments.split(",")
    return _product({"fill": words[1:], "full": words[:1], "arange": words[:1]}.get(function, words))


def _product(words: list[str]) -> int | None:
    sizes = [word for word in map(str.strip, words) if word and not re.fullmatch(_NOT_A_SIZE, word)]
    try:
        return math.prod(parse_integer(size, "size") for size in sizes) if sizes else None
    except InputError:
        return None  # A size is a variable, whose value the log does not hold.
