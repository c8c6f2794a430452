"""ltrace of HSA calls. It always prints four arguments, so the ones past a call's own are leftovers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from rocwidgets.hip.status import Status, statuses_numbered
from rocwidgets.logs.lines import Line
from rocwidgets.logs.scanning.events import EventKind
from rocwidgets.logs.scanning.triggers import Trigger

_SIGNATURES = {
    "hsa_init": "",
    "hsa_memory_allocate": "region size ptr",
    "hsa_memory_free": "ptr",
    "hsa_agent_iterate_regions": "agent callback data",
    "hsa_region_get_info": "region attribute value",
    "hsa_agent_get_info": "agent attribute value",
    "hsa_code_object_deserialize": "data size options object",
    "hsa_code_object_reader_create_from_memory": "data size reader",
    "hsa_executable_load_code_object": "executable agent object options",
    "hsa_executable_freeze": "executable options",
    "hsa_executable_destroy": "executable",
    "hsa_code_object_destroy": "object",
    "hsa_amd_memory_pool_allocate": "pool size flags ptr",
}
_RETURNS_A_VALUE = r"hsa_signal_(?:load|wait)_|hsa_queue_\w+_index_"
_VALUE = r"(-?(?:0x[\da-f]{1,16}|\d{1,20}))"
_CALL = rf"\b(hsa\w{{1,60}})(?:@\S{{1,60}})?\(([^()<]{{0,200}})(?:\) ?= ?{_VALUE}|<unfinished)"
_RESUMED = rf"<\.\.\. (hsa\w{{1,60}}) resumed> ?[^=]{{0,200}}= ?{_VALUE}"

# A call that returned one of HSA's errors, which start at 4096.
FAILED_HSA_CALL = EventKind(
    "failed-hsa-call",
    [Trigger(") = 4", r"[01]\d\d"), Trigger("  = 4", r"[01]\d\d")],
    pattern=r"\bhsa_\w{1,60}(?:\(| resumed>)[^=]{0,200}= ?4[01]\d\d\b",
    accept=lambda match: not re.match(_RETURNS_A_VALUE, match[0]),
    numbers_decide=True,
)


@dataclass
class Call:
    """A call into HSA, as ltrace printed it."""

    line: Line
    function: str
    arguments: dict[str, int]
    depth: int
    result: int | None = None

    @property
    def status(self) -> Status | None:
        if self.result is None or re.match(_RETURNS_A_VALUE, self.function):
            return None
        return next(iter(statuses_numbered(self.result, "hsa")), None)

    @property
    def failed(self) -> bool:
        return self.status is not None and self.status.is_failure


def read_calls(lines: Iterable[Line]) -> list[Call]:
    """The calls, in the order in which they began. Unfinished calls nest, with one stack for each process."""
    calls: list[Call] = []
    stacks: dict[str | None, list[Call]] = defaultdict(list)
    for line in lines:
        stack = stacks[line.origin.label]
        if resumed := re.search(_RESUMED, line.message):
            while stack and (call := stack.pop()):
                if call.function == resumed[1]:
                    call.result = _number(resumed[2])
                    break
        elif match := re.search(_CALL, line.message):
            names = _SIGNATURES.get(match[1], "a b c d").split()
            values = map(_number, re.findall(_VALUE, match[2].replace("nil", "0")))
            result = _number(match[3]) if match[3] else None
            calls.append(Call(line, match[1], dict(zip(names, values, strict=False)), len(stack), result))
            if result is None:
                stack.append(calls[-1])
    return calls


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)
