from collections.abc import Iterator
from functools import partial

from rocwidgets.common.integers import ceil_div
from rocwidgets.common.units import GIB, MIB, exact_bytes, format_bytes
from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import NO_GEMM, Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.memory.shared import (
    FOLLOWS_A_SHORTAGE,
    SHORTAGE_KINDS,
    convolution_frame,
    shortage_match,
    shortages,
    size,
)
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.memory import OutOfMemory
from rocwidgets.logs.scanning.events import EventKind

NO_SCRATCH = EventKind(
    "no-scratch",
    ["Failed to allocate scratch memory"],
    pattern=r"to allocate scratch memory(?:.{0,60}?size \((?P<bytes>\d{1,20})\)"
    r"(?:.{0,40}?memory limit \((?P<limit>\d{1,20})\))?)?",
)
NO_BUFFER = EventKind(
    "no-buffer",
    ["Memory not available to allocate buffer"],
    pattern=r"to allocate buffer: (?P<bytes>\d{1,20})",
)


_FILTER_TAPS_TIMES_ALIGNMENT = 9 * MIB


def _fits(incident: Incident, shortage: OutOfMemory) -> bool:
    """A large request from a convolution, whose size is a multiple of a 3×3 filter's."""
    wanted, total = shortage.requested, shortage.total
    if not (wanted and total and shortage.allocated is not None) or wanted > total:
        return False
    rounding = (GIB if wanted >= GIB else MIB) // 200 + 2 * MIB
    remainder = (wanted + rounding) % _FILTER_TAPS_TIMES_ALIGNMENT
    is_large = wanted >= max(1.5 * shortage.allocated, 256 * MIB)
    return is_large and remainder <= 2 * rounding and convolution_frame(incident, shortage) is not None


def detect(incident: Incident) -> Iterator[Match]:
    for event in incident.events(NO_SCRATCH, NO_BUFFER):
        wanted, limit = int(event["bytes"] or 0), int(event["limit"] or 0)
        facts = {
            name: value for name, value in {"workspace_bytes": wanted, "limit_bytes": limit}.items() if value
        }
        if limit:
            detail = (
                f"The convolution asks for {exact_bytes(wanted)}, above TensorFlow's cap of "
                f"{format_bytes(limit)}."
            )
            fix = Advice(
                "Raise the cap.", env={"TF_CUDNN_WORKSPACE_LIMIT_IN_MB": str(ceil_div(wanted, GIB) * 1024)}
            )
            yield Match(event, detail, facts=facts, confidence="certain", fixes=[fix])
        else:
            detail = f"A buffer of {exact_bytes(wanted)} could not be allocated." if wanted else ""
            yield Match(event, detail, facts=facts)
    for shortage in shortages(incident, partial(_fits, incident)):
        detail = (
            f"The request for {size(shortage.requested)} comes from inside a convolution while all tensors "
            f"hold only {size(shortage.allocated)}, which fits an unfolded input: 9 or 27 copies of it."
        )
        match = shortage_match(
            shortage, detail, also=[*filter(None, [convolution_frame(incident, shortage)])]
        )
        yield match._replace(facts={**match.facts, "workspace_bytes": shortage.requested})


CAUSE = Cause(
    "workspace-too-large",
    "error",
    "A convolution's workspace does not fit",
    "The model fits. What does not is the scratch buffer that a solver wants for one layer, which grows "
    "with the image's area.",
    detect=detect,
    reads=[*SHORTAGE_KINDS, NO_SCRATCH, NO_BUFFER],
    fixes=[Advice("Use tiled decoding or a smaller image."), NO_GEMM],
    collect=[collect.MIOPEN_TRACE],
    explains=FOLLOWS_A_SHORTAGE,
    echoes=r"max memory limit",
    group="device-memory",
    reported_as=["hipErrorOutOfMemory", "miopenStatusAllocFailed"],
    sources=github("ROCm/legacy-rocm-build/issues/1206", "ROCm/MIOpen/issues/47"),
    mistaken_for="It looks as if the model did not fit, but the request is one solver's scratch buffer.",
)
