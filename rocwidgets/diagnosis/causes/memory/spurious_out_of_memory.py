from collections.abc import Iterator

from rocwidgets.common.units import GIB, MIB
from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import WITHOUT_A_POOL, Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.memory.shared import (
    ALLOCATION_FAILURES,
    FOLLOWS_A_SHORTAGE,
    SHORTAGE_KINDS,
    SMALL_CALLS,
    request_in_words,
    shortage_match,
    shortages,
    size,
)
from rocwidgets.diagnosis.conditions import ON_LINUX
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.memory import OUT_OF_MEMORY, OutOfMemory
from rocwidgets.logs.scanning.events import EventKind

_MANY_MEGABYTES = 4096
_MOST_READ_AROUND = 20

CARD_SIZE = EventKind(
    "card-size",
    ["M of VRAM memory ready", " MiB free", "Total VRAM "],
    pattern=r"(?P<megabytes>\d{1,7})(?:M of VRAM memory ready| MiB free| MB, total RAM)",
    limit=16,
)
EARLIER_ALLOCATION = EventKind(
    "earlier-allocation", [" buffer size = ", "loaded completely", "Loading weights took"], limit=1
)


def _fits(shortage: OutOfMemory) -> bool:
    wanted, free = shortage.requested or 0, shortage.free or 0
    return shortage.total is not None and free >= 2 * wanted and free - wanted >= GIB


def detect(incident: Incident) -> Iterator[Match]:
    for shortage in shortages(incident, _fits):
        yield shortage_match(
            shortage, f"{request_in_words(shortage)} failed with {size(shortage.free)} free."
        )
    yield from _at_start_up(incident)


def _at_start_up(incident: Incident) -> Iterator[Match]:
    """Creating a stream or a handle takes next to nothing, so it cannot fill a large card."""
    large = [event for event in incident.events(CARD_SIZE) if int(event["megabytes"]) >= _MANY_MEGABYTES]
    if not large or incident.events(EARLIER_ALLOCATION, OUT_OF_MEMORY):
        return
    for event in incident.hip_errors("hipErrorOutOfMemory")[:_MOST_READ_AROUND]:
        if call := incident.near(event.line, SMALL_CALLS, before=1, after=2):
            detail = (
                f"`{call.match[0]}` failed before anything was loaded, on a card of "
                f"{size(int(large[0]['megabytes']) * MIB)}."
            )
            fixes = [
                Advice(
                    "Look in `dmesg` for the driver's reason; the kernel, firmware and ROCm must suit each "
                    "other.",
                    when=ON_LINUX,
                )
            ]
            yield Match(event, detail, also=[call.line, large[0].line], fixes=fixes)


CAUSE = Cause(
    "spurious-out-of-memory",
    "error",
    '"Out of memory" with plenty of memory free',
    "The card's capacity was not the limit. The log does not say which limit was: the driver, the host's "
    "memory or a cap on one allocation. This is common on Windows, and a smaller model may not help.",
    detect=detect,
    reads=[*SHORTAGE_KINDS, CARD_SIZE, EARLIER_ALLOCATION],
    fixes=[
        WITHOUT_A_POOL,
        Advice("Update the driver and ROCm."),
        Advice("Split very large allocations into several.", matching={"requested_bytes": r"\d{10}"}),
    ],
    collect=[collect.HIP_TRACE, collect.KERNEL_LOG],
    explains=FOLLOWS_A_SHORTAGE,
    echoes=ALLOCATION_FAILURES,
    group="device-memory",
    yields_to=["workspace-too-large", "memory-fraction-cap", "apu-memory-limit", "absurd-allocation"],
    reported_as=["hipErrorOutOfMemory"],
    candidate_for=["memory"],
    sources=github("pytorch/pytorch/issues/175431", "ROCm/ROCm/issues/2480", "ROCm/rocm-systems/issues/1786"),
    mistaken_for="A smaller model does not help, since capacity was not the limit.",
)
