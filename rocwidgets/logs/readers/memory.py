"""Out-of-memory messages of PyTorch, the HIP runtime, TensorFlow and XLA, and llama.cpp."""

import re
from itertools import accumulate, islice
from typing import NamedTuple

from rocwidgets.common.units import UNITS
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.opening.wrapping import wrapped_onto
from rocwidgets.logs.scanning.events import Event, EventKind

OUT_OF_MEMORY = EventKind(
    "out-of-memory",
    [
        "Tried to allocate",
        "Allocation failed : Device memory",
        "from device: HIP_ERROR_OutOfMemory",
        "from device: hipErrorOutOfMemory",
        "from device: hipError_t(2)",
        "Failed to allocate request for",
        "ran out of memory trying to allocate",
        "Out of memory while trying to allocate",
        "OOM when allocating tensor",
        "cudaMalloc failed: out of memory",
        "hipMalloc failed: out of memory",
        "failed to allocate ROCm",
        "unable to allocate ROCm",
        "Out of memory allocating",
        "HIP out of memory",
        "Failed to CUDA malloc",
        "Failed to CUDA calloc",
        "OutOfMemoryError: Allocation on device",
        "HIP memory space failed to allocate",
        "Out of memory in hipM",
    ],
    accept=lambda match: (
        not re.search(
            r"of host memory|memory allocating [\d,]{1,30} bytes [^(]"
            r"|ROCm_Host|hipMallocHost|CPUAllocator|Allocator \((?:cpu|mklcpu|gpu_host)",
            match.string,
        )
    ),
)

_SIZE = r"(\d[\d,]{0,24}(?:\.\d{1,6})?(?: ?(?:[KMGTPE]iB|EB|bytes|B))?)"
_FIGURES = {
    "requested": rf"(?:to allocate|allocating|request for) (?:more than )?{_SIZE}",
    "exactly": rf"\({_SIZE}\) (?:from|on) device|buffer of size {_SIZE}|required ?: ?{_SIZE}",
    "total": rf"total capaci?ty of {_SIZE}|; {_SIZE} total capacity|\| total ?: ?{_SIZE}",
    "free": rf"of which {_SIZE} is free|; {_SIZE} free|\| free ?: ?{_SIZE}",
    "allocated": rf"allocated memory {_SIZE} is allocated|; {_SIZE} already allocated",
    "cached": rf"and {_SIZE} is reserved",
    "reserved": rf"; {_SIZE} reserved in total",
    "allowed": rf"[.;] {_SIZE} allowed",
}
_USUAL_SETTING = "PYTORCH_HIP_ALLOC_CONF"
_ANOTHER_MESSAGE = r"Tried to allocate|Allocation failed"
_MOST_WRAPPED_LINES = 10
# A message that ends like this is whole.
_LAST_WORDS = r"(?:buffer of size \d+|total ?: ?\d+|\)|on device ordinal \d+)$"


class OutOfMemory(NamedTuple):
    """Sizes in bytes, None where the message does not give them."""

    event: Event
    wrapped_onto: tuple[Line, ...] = ()
    requested: int | None = None
    total: int | None = None
    free: int | None = None
    allocated: int | None = None
    cached: int | None = None
    """Reserved by the allocator but holding no tensor."""
    allowed: int | None = None
    setting: str = _USUAL_SETTING
    handled: bool = False

    @property
    def elsewhere(self) -> int | None:
        """The bytes that are held outside this process's allocator."""
        if self.total is None or self.free is None or self.allocated is None or self.cached is None:
            return None
        return max(0, self.total - self.free - self.allocated - self.cached)


def out_of_memory(log: Log, event: Event) -> OutOfMemory:
    text, rest = event.line.message, list[Line]()
    following = () if re.search(_LAST_WORDS, text) else islice(log.after(event.line), _MOST_WRAPPED_LINES)
    for line in wrapped_onto(event.line, following):
        if re.search(_ANOTHER_MESSAGE, line.message) and re.search(_ANOTHER_MESSAGE, text):
            break
        text += f" {line.message}"
        rest.append(line)
    # A line that was wrapped exactly at its width may have lost a space.
    found = {name: re.search(pattern.replace(" ", " ?"), text) for name, pattern in _FIGURES.items()}
    figures = {name: _size(match) for name, match in found.items()}
    figures["requested"] = figures.pop("exactly") or figures["requested"]
    reserved, allocated = figures.pop("reserved"), figures["allocated"]
    if reserved is not None and allocated is not None:
        figures["cached"] = max(0, reserved - allocated)
    # Only the lines that gave a figure are surely part of the message.
    end = max((match.end() for match in found.values() if match), default=0)
    starts = accumulate(len(line.message) + 1 for line in [event.line, *rest])
    used = tuple(line for line, start in zip(rest, starts, strict=False) if start < end)
    setting = re.search(r"PYTORCH_(?:HIP_|CUDA_)?ALLOC_CONF", text)
    return OutOfMemory(
        event, used, **figures, handled=False, setting=setting[0] if setting else _USUAL_SETTING
    )


def _size(match: re.Match[str] | None) -> int | None:
    if not match:
        return None
    number, unit = re.findall(r"([\d,.]+) ?(\w*)", match[match.lastindex or 0])[0]
    whole, _, fraction = number.replace(",", "").partition(".")
    scale: int = 10 ** len(fraction)
    return int(whole + fraction) * UNITS.get(unit.replace("EB", "EiB"), 1) // scale


def pool_call_in(message: str) -> str | None:
    """The function that a message names, if it allocates from one of HIP's memory pools."""
    call = re.search(r"\bhipMalloc(?:FromPool)?Async\b", message)
    return call[0] if call else None
