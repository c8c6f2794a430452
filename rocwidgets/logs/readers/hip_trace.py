"""AMD_LOG_LEVEL traces, of every release: failed calls, launches and dispatched kernels."""

import re
from itertools import chain, islice, takewhile
from typing import NamedTuple

from rocwidgets.hip.launching.terms import GLOBAL_SIZE_LIMIT, WORK_ITEM_API, Triple
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.logs.scanning.triggers import Trigger

TRACE_LINE = r":(?P<level>[0-5]):[\w.]{1,40}\.[ch](?:pp)? ?: ?\d"
# Any error but hipErrorNotReady, which polling returns by the million.
FAILING_ENDING = "(?:[A-MO-Z]|N[^o]|No[^t]|Not[^R])"

_THREAD = re.compile(r"tid: ?(?:0x)?(\w+)\]|\[([\da-f]{8,16})\]")
_RETURN = r"\b(?P<function>\w{1,60}): Returned "
_ANY_RETURN = re.compile(rf"{_RETURN}(?P<status>hip\w+|HIP\w+)(?: ?: ?(?P<outputs>.*))?")
# The spaces inside the brackets tell a traced call from source code and from a stack frame.
_ENTRY = re.compile(r"(?:^| us: |[:\]] )(?P<function>_{0,2}i?hip[A-Za-z]\w{1,60}) \((?: |$)(?P<arguments>.*)")
_SHADER = re.compile(r"(?:ShaderName ?|Kernel Name): (.+)")
_DURATION = re.compile(r":? ?duration: (\d{1,20}) us")
_CLOCK = re.compile(r"(\d{1,20})d? us:")
_INTEGER = r"(\d{1,20})"
_TRIPLE = rf"\{{ ?{_INTEGER}, ?{_INTEGER}, ?{_INTEGER} ?\}}"
_BRACED_LAUNCH = (
    rf"\b(hip(?:Ext)?Launch(?:Cooperative)?Kernel)\w{{0,4}} ?\( ?[^,]{{1,200}}, ?{_TRIPLE}, ?{_TRIPLE}"
    rf"(?:, ?[^,]{{1,40}}, ?{_INTEGER})?"
)
_FLAT_LAUNCH = (
    r"\b(i?hip(?:Ext|Hcc)?ModuleLaunch(?:Cooperative)?Kernel) ?\( ?[^,]{1,200}" + rf", ?{_INTEGER}" * 7
)
_API_NAMES = {
    "ihipModuleLaunchKernel": WORK_ITEM_API,
    "hipHccModuleLaunchKernel": WORK_ITEM_API,
    "hipExtLaunchKernel": "hipLaunchKernel",
}
_KERNEL = r"(?:ShaderName ?: |Kernel Name: |kernel_name = |, kernel: )([^\s,\]]{1,2000})"
_PACKET = r"grid=\[(\d{1,20}), (\d{1,20}), (\d{1,20})\], workgroup=\[(\d{1,9}), (\d{1,9}), (\d{1,9})\]"
# Libraries probe with these and carry on when they fail; the last two only repeat an earlier error.
_PROBES = (
    r"hip(?:Drv)?PointerGetAttributes?|hipModuleGet(?:Function|Global)|hipDevice(?:Enable"
    r"|Disable)PeerAccess|init|hipGetProcAddress|hipDeviceGetAttribute|hipMemGetAddressRange"
    r"|hipHostGet(?:DevicePointer|Flags)|hip(?:Ext)?GetLastError|hipPeekAtLastError"
)
_REACH = 400
_DISPATCH_REACH = 60
# The least grid that a block of 1,024 can take to 2^32.
_LARGE_GRID = r"(?:4[1-9]\d{5}|[5-9]\d{6}|\d{8})"


class TracedLaunch(NamedTuple):
    api: str
    grid: Triple
    block: Triple
    shared_bytes: int

    @property
    def overflows(self) -> bool:
        sizes = (
            g if self.api == WORK_ITEM_API else g * b for g, b in zip(self.grid, self.block, strict=True)
        )
        return max(sizes) >= GLOBAL_SIZE_LIMIT


class Dispatch(NamedTuple):
    kernel: str
    launch: TracedLaunch | None


class Entry(NamedTuple):
    function: str
    arguments: str
    is_whole: bool


class Return(NamedTuple):
    function: str
    status: str
    outputs: str
    duration_us: int | None


class FailedCall(NamedTuple):
    event: Event
    function: str
    error: str
    entry: Line | None

    @property
    def arguments(self) -> list[str]:
        inside = self.entry.message.partition(self.function)[2] if self.entry else ""
        return split_arguments(inside.strip("() "))

    @property
    def lines(self) -> list[Line]:
        return [self.entry, self.event.line] if self.entry else [self.event.line]


def parse_entry(message: str) -> Entry | None:
    match = _ENTRY.search(message) if " (" in message else None
    if not match:
        return None
    arguments, bracket, _ = f" {match['arguments']}".rpartition(" )")
    return Entry(match["function"], (arguments if bracket else match["arguments"]).strip(), bool(bracket))


def parse_return(message: str) -> Return | None:
    match = _ANY_RETURN.search(message) if ": Returned " in message else None
    if not match:
        return None
    outputs, duration = match["outputs"] or "", None
    if timed := _DURATION.search(outputs):
        outputs, duration = outputs[: timed.start()].rstrip(), int(timed[1])
    return Return(match["function"], match["status"], outputs, duration)


def split_arguments(arguments: str) -> list[str]:
    return [word.strip() for word in arguments.split(",")]


def thread_in(message: str) -> str | None:
    """The thread's id, in hex. From ROCm 6.3 a line has one only at level 4 and above."""
    match = _THREAD.search(message)
    return (match[1] or match[2]) if match else None


def clock_in(message: str) -> int | None:
    """The trace's own monotonic clock, in microseconds."""
    match = _CLOCK.search(message)
    return int(match[1]) if match else None


def parse_launch(message: str) -> TracedLaunch | None:
    match = re.search(_BRACED_LAUNCH, message) or re.search(_FLAT_LAUNCH, message)
    if not match:
        return None
    gx, gy, gz, bx, by, bz, shared = (min(int(number or 0), 2**64) for number in match.groups()[1:])
    return TracedLaunch(_API_NAMES.get(match[1], match[1]), (gx, gy, gz), (bx, by, bz), shared)


def _overflows(match: re.Match[str]) -> bool:
    launch = parse_launch(match.string)
    return launch is not None and launch.overflows


FAILED_RETURN = EventKind(
    "failed-return",
    [Trigger(": Returned hipError", FAILING_ENDING)],
    pattern=rf"{_RETURN}(?P<error>hipError\w+)",
    accept=lambda match: not is_probe(match["function"]),
)
# Only a launch with a long number is parsed, and only one that overflows is kept.
OVERSIZED_LAUNCH = EventKind(
    "oversized-launch",
    [
        Trigger(f"{api} ( 0x", rf"[\da-fx]*, (?:\{{(?:\d+,)*|(?:\d+, )*){_LARGE_GRID}")
        for api in ("hipLaunchKernel", "hipModuleLaunchKernel", "CooperativeKernel", "hipExtLaunchKernel")
    ],
    pattern=r"Kernel ?\(",
    accept=_overflows,
    numbers_decide=True,
)


def is_probe(function: str) -> bool:
    return re.fullmatch(_PROBES, function) is not None


def is_launch(function: str) -> bool:
    return re.search(r"Launch\w{0,20}Kernel\w{0,4}$", function) is not None


def failed_call(log: Log, event: Event) -> FailedCall:
    """Joins a failed return to its entry, which is the nearest earlier one of the same thread."""
    opening = re.compile(rf"\b{event['function']} ?\(")
    earlier = islice(log.before(event.line), _REACH)
    entry = next(
        (line for line in earlier if opening.search(line.text) and _same_thread(line, event.line)), None
    )
    return FailedCall(event, event["function"], event["error"], entry)


def returned_by(log: Log, entry: Line) -> tuple[Line, str] | None:
    """The line on which a launch returned, and its status."""
    for line in islice(log.after(entry), _REACH):
        returned = parse_return(line.message)
        if returned and is_launch(returned.function) and _same_thread(line, entry):
            return line, returned.status
    return None


def kernel_in(line: Line) -> str | None:
    match = re.search(_KERNEL, line.message)
    return match[1] if match else None


def shader_in(message: str) -> str | None:
    """The whole name that the runtime prints for a kernel that it dispatches, or whose queue aborts.

    Unlike `kernel_in`, this does not stop at a space, which a demangled name can hold.
    """
    match = _SHADER.search(message)
    return match[1] if match else None


def last_dispatch(log: Log, failure: Line) -> Dispatch | None:
    """The last kernel that the failure's process named, with its launch if the trace shows that."""
    own = filter(failure.may_share_process_with, islice(log.before(failure), _DISPATCH_REACH))
    lines = [failure, *own]
    for index, line in enumerate(lines):
        if kernel := kernel_in(line):
            # The packet is printed after the kernel's name, and the call before it.
            packets = (parse_packet(later.message) for later in reversed(lines[:index]))
            calls = (
                parse_launch(earlier.message) for earlier in takewhile(_names_no_kernel, lines[index + 1 :])
            )
            return Dispatch(kernel, next(filter(None, chain(packets, calls)), None))
    return None


def _names_no_kernel(line: Line) -> bool:
    return kernel_in(line) is None


def parse_packet(message: str) -> TracedLaunch | None:
    """The launch in a dispatch packet, whose grid counts work-items and not blocks."""
    match = re.search(_PACKET, message)
    if not match:
        return None
    gx, gy, gz, bx, by, bz = map(int, match.groups())
    return TracedLaunch(WORK_ITEM_API, (gx, gy, gz), (bx, by, bz), 0)


def _same_thread(line: Line, other: Line) -> bool:
    threads = {thread_in(line.message), thread_in(other.message)} - {None}
    return line.may_share_process_with(other) and len(threads) < 2
