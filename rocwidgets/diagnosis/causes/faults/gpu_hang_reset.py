from collections.abc import Iterator

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.incident import Incident
from rocwidgets.logs.signs import Sign

TIMEOUT = Sign(" timeout, ", pattern=r"\bring [\w.]{1,30} timeout, (?P<recovered>but soft recovered)?")


def detect(incident: Incident) -> Iterator[Match]:
    for hit in incident.hits(TIMEOUT):
        if hit["recovered"]:
            yield Match.of(hit, "The driver recovered without a reset.", severity="warning")
        else:
            yield Match.of(hit, confidence="certain")


CAUSE = Cause(
    "gpu-hang-reset",
    "error",
    "The GPU hung",
    "It stopped answering, and all work on it was lost, so later errors are effects. The process that a "
    "timeout names may be a bystander. A log rarely says why a GPU hung; driver and firmware versions are "
    "the usual lead.",
    signs=[
        Sign("GPU Hang", pattern=r"reason ?: ?GPU Hang"),
        Sign(
            "MES failed to respon",
            "GPU reset begin!",
            "GPU Recovery Failed",
            "MES might be in unrecoverable state",
        ),
    ],
    detect=detect,
    fixes=[
        Advice(
            "Update ROCm and the kernel together. On a W7900, going from ROCm 6.4.3 to 7.2.1 ended the "
            "hangs.",
            True,
        ),
        Advice(
            "On gfx1151, use kernel 6.19 with a matching ROCm; until then boot with `amdgpu.cwsr_enable=0`.",
            True,
            systems=("linux",),
        ),
    ],
    collect=[collect.KERNEL_LOG, collect.FIRMWARE, collect.HOST_CHECK],
    explains=["fault", "exception", "no-device"],
    follows=["firmware-mismatch"],
    effects=r"amdgpu|\[drm",
    reported_as=["hipErrorLaunchFailure", "hipErrorLaunchTimeOut"],
    rank=1,
    sources=github("ROCm/ROCm/issues/6137", "ROCm/ROCm/issues/5151", "ROCm/ROCm/issues/5590"),
)
