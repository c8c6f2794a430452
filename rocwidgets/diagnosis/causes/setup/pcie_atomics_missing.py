from collections.abc import Iterator

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import ON_LINUX
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.hip_errors import HIP_ERROR
from rocwidgets.logs.scanning.events import EventKind

NO_HOSTCALL = EventKind("no-hostcall", ["atomics not enabled, hostcall not supported"])
SLOT_LACKS_THEM = EventKind("slot-lacks-them", ["PCIE atomic ops is not supported"])


def detect(incident: Incident) -> Iterator[Match]:
    for event in incident.events(NO_HOSTCALL):
        yield Match(event, confidence="certain", variant=_AT_A_LAUNCH)
    # The slot's line alone is harmless, and the status alone has other causes.
    slot = [event.line for event in incident.events(SLOT_LACKS_THEM)[:1]]
    for event in incident.hip_errors("hipErrorIllegalState"):
        if slot:
            yield Match(event, also=slot, variant=_AT_A_LAUNCH)
        elif incident.context.os != "windows":
            detail = (
                "HIP gives this status when a kernel needs atomics that it cannot have. The log does not "
                "prove that."
            )
            yield Match(
                event, detail, confidence="possible", variant=_AT_A_LAUNCH, collect=[collect.KERNEL_LOG]
            )


CAUSE = Cause(
    "pcie-atomics-missing",
    "error",
    "The GPU's PCIe path has no atomics",
    "Older GPUs need PCIe atomics to be used at all, and newer ones need them for kernels that print or "
    "assert. Chipset slots, risers, external enclosures and virtual machines often drop them.",
    stage="start",
    signs=[
        EventKind(
            "pcie-atomics-missing",
            ["PCI rejects atomics"],
            pattern=r"(?:device (?P<pci_id>[\da-f]{4}:[\da-f]{4}), )?PCI rejects atomics",
        ),
    ],
    detect=detect,
    reads=[NO_HOSTCALL, SLOT_LACKS_THEM, HIP_ERROR],
    fixes=[
        Advice("Move the card to a slot that is wired to the CPU.", worked="ROCm/ROCm#364"),
        Advice(
            "If your own kernels print, build them with `-mprintf-kind=buffered`, which needs no atomics.",
            worked="ROCm/hip#3161",
        ),
        Advice("In QEMU, pass the GPU through as a single function.", worked="ROCm/ROCm#6520"),
    ],
    collect=[
        collect.Probe("the bridges on the way", "lspci -tv; sudo lspci -vv | grep AtomicOpsCap"),
        collect.HOST_CHECK,
    ],
    explains=["no-device", "resources"],
    reach="machine",
    echoes=r"AQL dispatch failed",
    follows=["gpu-not-supported"],
    reported_as=["hipErrorIllegalState", "hipErrorNoDevice"],
    candidate_for=["no-device"],
    occurs=ON_LINUX,
    may_be=lambda incident, _: not incident.context.gpus,
    sources=github("ROCm/ROCm/issues/2429"),
    mistaken_for="`PCIE atomic ops is not supported` alone in `dmesg` is harmless on most cards.",
)
_AT_A_LAUNCH = CAUSE._replace(stage="run", explains=["rocm-call", "launch"], reach="process")
