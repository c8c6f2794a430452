from collections.abc import Iterator
from functools import partial

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import NOT_ON_WINDOWS, WITH_MIOPEN
from rocwidgets.diagnosis.engine.alike import judge_each
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers import ltrace
from rocwidgets.logs.scanning.events import Event, EventKind

_TRACE_REACH = 60

MODULE_FAILED = EventKind(
    "module-failed",
    ["Failed creating module", "Failed loading module"],
    pattern=r"Failed (?:creating|loading) module(?:(?: from file|:) (?P<file>\S{1,500}\.o)\b)?.{0,500}?"
    r"(?:(?P<memory>hipErrorOutOfMemory|hipErrorMemoryAllocation|out of memory)"
    r"|hipErrorInvalid(?:Image|KernelFile|Value)|kernel image is invalid|invalid kernel file"
    r"|invalid argument)",
)
NO_KERNEL_INSIDE = EventKind(
    "no-kernel-inside",
    ["Failed to get function: "],
    pattern=r"to get function: (?P<kernel>\w{1,300}) from \"?"
    r"(?P<file>\S{1,500}\.o(?:bj)?)\"?:? (?:hipErrorNotFound|named symbol not found)",
)


def detect(incident: Incident) -> Iterator[Match]:
    failures = incident.events(MODULE_FAILED)
    yield from judge_each(failures, partial(_from_module, incident))
    alone = [
        call
        for call in incident.events(ltrace.FAILED_HSA_CALL)
        if not any(map(call.shares_process_with, failures))
    ]
    yield from judge_each(alone, partial(_from_call, incident))
    for event in incident.events(NO_KERNEL_INSIDE):
        detail = f"The object `{event['file']}` loaded, but `{event['kernel']}` is not in it."
        fresh = Advice(
            "The object was built afresh in /tmp, so the compiler makes bad objects: update it first.",
            "ROCm/MIOpen#67",
        )
        returns = any("/tmp/" in other["file"] for other in incident.events(NO_KERNEL_INSIDE))
        yield Match(event, detail, facts={"kernel": event["kernel"]}, fixes=[fresh] if returns else [])


def _from_module(incident: Incident, event: Event) -> Match | None:
    calls = ltrace.read_calls(reversed(list(incident.before(event.line, _TRACE_REACH))))
    allocation = next((c for c in reversed(calls) if c.function == "hsa_memory_allocate" and c.failed), None)
    if allocation:
        return _from_trace(event, allocation, calls) if allocation.arguments.get("size") == 0 else None
    if not (event["memory"] or event["file"]):
        return None
    detail = (
        "MIOpen failed while loading a kernel, not while allocating a tensor. A kernel is a few kilobytes, "
        "so a bad cached file is more likely than a full card; the log alone cannot prove it."
    )
    return Match(event, detail, confidence="likely" if event["memory"] else "possible")


def _from_call(incident: Incident, event: Event) -> Match | None:
    calls = ltrace.read_calls([event.line, *incident.after(event.line, 6)])
    if calls and calls[0].function == "hsa_memory_allocate" and calls[0].arguments.get("size") == 0:
        return _from_trace(event, calls[0], calls)._replace(confidence="possible")
    return None


def _from_trace(event: Event, allocation: ltrace.Call, calls: list[ltrace.Call]) -> Match:
    effects = [call for call in calls[calls.index(allocation) + 1 :] if call.failed]
    name = allocation.status.name if allocation.status else ""
    detail = (
        "`hsa_memory_allocate` was asked for 0 bytes, the size of the file, and returned "
        f"{allocation.result} ({name})."
    )
    if effects:
        detail += (
            f" The later {' and '.join(str(call.result) for call in effects)} come from cleaning up null "
            "handles."
        )
    return Match(
        event, detail, [allocation.line, *(call.line for call in effects)], {"requested_bytes": 0}, "certain"
    )


CAUSE = Cause(
    "empty-code-object",
    "error",
    "A kernel in MIOpen's cache is empty or broken",
    "MIOpen takes any cached file as a hit, so the failure returns on every run. Old HIP reported it as "
    "out of memory.",
    detect=detect,
    reads=[MODULE_FAILED, NO_KERNEL_INSIDE, ltrace.FAILED_HSA_CALL],
    fixes=[
        Advice(
            "Move the kernel cache aside; MIOpen builds it again.",
            worked="ROCm/MIOpen#17",
            bash='mv ~/.cache/miopen ~/.cache/miopen."$(date +%s)"',
            powershell='Rename-Item "$env:USERPROFILE\\.miopen\\cache" "cache.$(New-Guid)"',
        ),
        Advice(
            "If you set `MIOPEN_CUSTOM_CACHE_DIR`, the cache is there. With a networked home it is in the "
            "temporary folder, as `*.ukdb` or under `.cache/miopen`. An empty folder bypasses it anywhere.",
            bash='export MIOPEN_CUSTOM_CACHE_DIR="$(mktemp -d)"',
            when=NOT_ON_WINDOWS,
        ),
    ],
    collect=[collect.MIOPEN_FILES],
    explains=["memory", "bad-image", "miopen", "rocm-call"],
    echoes=r"StatusUnknownError",
    follows=["device-memory"],
    reported_as=[
        "hipErrorOutOfMemory",
        "hipErrorNotFound",
        "hipErrorInvalidImage",
        "HSA_STATUS_ERROR_INVALID_ARGUMENT",
    ],
    candidate_for=["bad-image"],
    occurs=WITH_MIOPEN,
    sources=github("ROCm/MIOpen/issues/17", "ROCm/MIOpen/issues/67"),
    mistaken_for="Old HIP reports it as out of memory, whatever is free.",
)
