from collections.abc import Iterator

from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.collect import Probe
from rocwidgets.diagnosis.conditions import ON_LINUX
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.collectives import PROGRESS, RCCL_VERSION
from rocwidgets.logs.scanning.events import EventKind

BLOCKED = EventKind(
    "iommu-fault",
    ["IO_PAGE_FAULT"],
    pattern=r"amdgpu (?P<pci>[\da-f:.]{12}): AMD-Vi: Event logged \[IO_PAGE_FAULT",
)
NOT_PASSING_THROUGH = EventKind("no-iommu-pt", ['Missing "iommu=pt"'], limit=100, past_limit="count")


def detect(incident: Incident) -> Iterator[Match]:
    faults, warnings = incident.events(BLOCKED), incident.events(NOT_PASSING_THROUGH)
    facts = next(({"rccl_version": event["version"]} for event in incident.events(RCCL_VERSION)), {})
    has_several = (
        bool(warnings) or len(incident.context.gpus) > 1 or len({each["pci"] for each in faults}) > 1
    )
    for event in faults:
        also = [each.line for each in warnings[:1]]
        yield Match(
            event, also=also, facts=facts | event.facts, confidence="likely" if has_several else "possible"
        )
    first_hung = next((event for event in incident.events(PROGRESS) if event["completed"] == "-1"), None)
    for event in [] if faults else warnings:
        if first_hung:
            yield Match(event, "The first collective never finished.", [first_hung.line], facts)
        else:
            yield Match(event, facts=facts, confidence="possible", severity="warning", variant=_ONLY_AT_RISK)


CAUSE = Cause(
    "iommu-blocks-p2p",
    "error",
    "The IOMMU blocks transfers between GPUs",
    "GPUs write straight into each other's memory. Where that is blocked, the first collective hangs.",
    detect=detect,
    reads=[BLOCKED, NOT_PASSING_THROUGH, PROGRESS, RCCL_VERSION],
    group="of-the-job",
    explains=["rccl", "driver-failure"],
    reach="node",
    echoes=r"IO_PAGE_FAULT|amd_iommu",
    follows=["gpu-hang-reset", "gpu-hardware-error"],
    candidate_for=["lost-peer"],
    may_be=lambda incident, _: any(event["completed"] == "-1" for event in incident.events(PROGRESS)),
    fixes=[
        Advice(
            "Add `iommu=pt` to `GRUB_CMDLINE_LINUX_DEFAULT`, update GRUB, and reboot.",
            "ROCm/rccl#1129",
            when=ON_LINUX,
        ),
        Advice(
            "As a test and a stopgap, do without direct transfers.",
            "ROCm/rccl#1129",
            env={"NCCL_P2P_DISABLE": "1"},
        ),
        Advice("On bare metal, turn ACS off in the firmware. That weakens the isolation of devices."),
    ],
    collect=[
        Probe("the boot line, and whether ACS is on", "cat /proc/cmdline; sudo lspci -vvv | grep ACSCtl")
    ],
    mistaken_for="RCCL warns of `iommu=pt` in good runs too. After a hang or a reset, the faults follow from "
    "that.",
    sources=github("ROCm/rccl/issues/1129"),
)
_ONLY_AT_RISK = CAUSE._replace(
    title="The kernel was started without `iommu=pt`",
    about="On some machines the IOMMU then blocks transfers between GPUs, and the first collective hangs. "
    "Nothing here shows that it did.",
)
