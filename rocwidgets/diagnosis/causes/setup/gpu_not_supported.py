from collections.abc import Iterator

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.failures.gpu import NO_DEVICE
from rocwidgets.logs.readers.hip_errors import HIP_ERROR
from rocwidgets.logs.readers.hsa import HSA_ERROR
from rocwidgets.logs.scanning.events import EventKind

REFUSED = EventKind(
    "refused",
    ["not supported in kfd", "kfd not supported on this ASIC"],
    pattern=r"(?:(?P<chip>\b[A-Z][A-Z\d_]{2,20}) (?:VF )?)?not supported in kfd"
    r"|kfd not supported on this ASIC",
)
OLD_CARD = EventKind(
    "old-card",
    ["gfx7", "gfx80", "olaris", "POLARIS", "Ellesmere", "RX 4", "RX 5", "RX4", "RX5"],
    pattern=r"\b(?:gfx(?:70|80)\d|(?i:polaris) ?\d{0,2}|Ellesmere|RX ?[45][5-9]0)\b",
    limit=1,
)
ACCEPTED = EventKind("accepted", ["added device 1002:"])


def detect(incident: Incident) -> Iterator[Match]:
    other = [event.line for event in incident.events(ACCEPTED)[:1]]
    for event in incident.events(REFUSED):
        yield Match(
            event,
            "The driver accepted another GPU, so this matters only if you need this one." if other else "",
            also=other,
            facts={"chip": event["chip"]} if event["chip"] else {},
            confidence="certain",
            severity="warning" if other and not incident.events(NO_DEVICE, HIP_ERROR, HSA_ERROR) else None,
        )
    release, old = incident.context.rocm, incident.events(OLD_CARD)
    if old and release and release >= (7, 0):
        for event in incident.hsa_errors("HSA_STATUS_ERROR"):
            detail = (
                f"ROCm {release} does not start while the machine holds {old[0].match[0]}, whatever its "
                "other GPUs."
            )
            yield Match(event, detail, also=[old[0].line], variant=_DROPPED)


CAUSE = Cause(
    "gpu-not-supported",
    "error",
    "The compute driver does not support this GPU",
    "Either the chip is too old for ROCm, as gfx6 parts are, or the driver is older than the chip. Messages "
    "about atomics or `/dev/kfd` for the same card are effects.",
    stage="start",
    detect=detect,
    reads=[REFUSED, OLD_CARD, ACCEPTED, NO_DEVICE, HIP_ERROR, HSA_ERROR],
    fixes=[
        Advice(
            "If the GPU is newer than the kernel, update the kernel or `amdgpu-dkms`.",
            matching={"chip": "^$"},
        ),
        Advice(
            "If it is older than ROCm supports, use another GPU. Vulkan or Mesa's OpenCL may still run on it."
        ),
    ],
    collect=[collect.Probe("the chip", "lspci -nn | grep -E 'VGA|Display'"), collect.HOST_CHECK],
    explains=["no-device", "resources"],
    reach="machine",
    group="no-gpu-in-kernel",
    reported_as=["hipErrorNoDevice"],
    candidate_for=["no-device"],
    may_be=lambda incident, _: not incident.context.gpus,
    sources=github("ROCm/ROCm/issues/2232", "ROCm/ROCm/issues/4383"),
    mistaken_for="A GPU that the driver knows, but that a program was not built for, is a missing target.",
)
_DROPPED = CAUSE._replace(
    title="ROCm 7 refuses a GPU of this age",
    about="It dropped gfx803 and older.",
    fixes=[
        Advice("To use the old card, go back to ROCm 6.4.", "ROCm/clr#269"),
        Advice(
            "To use the others, take a runtime that skips the old card, or remove it.",
            "ROCm/rocm-systems#4936",
        ),
    ],
    explains=["no-device", "resources", "rocm-call"],
    sources=github("ROCm/clr/issues/269"),
)
