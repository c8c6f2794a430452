from collections.abc import Iterator
from functools import partial
from math import prod
from typing import Any

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.launch.shared import (
    FOLLOWS_A_BAD_LAUNCH,
    LAUNCH_KINDS,
    bad_launches,
)
from rocwidgets.diagnosis.engine.alike import judge_each
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.hip.targets import processor
from rocwidgets.logs.scanning.events import Event, EventKind

OVER_BOUNDS = EventKind(
    "over-bounds",
    ["are larger than launch bounds"],
    pattern=r"\((\d{1,9}), (\d{1,9}), (\d{1,9})\) are larger than launch bounds \((?P<limit>\d{1,9})\)",
)
XLA_LAUNCH = EventKind(
    "xla-launch",
    ["block dimensions: "],
    pattern=r"to launch ROCm kernel.{0,400}? block dimensions: (\d{1,9})x(\d{1,9})x(\d{1,9})",
)
TRITON_THREADS = EventKind(
    "triton-threads",
    ["out of resource: threads"],
    pattern=r"out of resource: threads, Required: (\d{1,9})()(), Hardware limit: (?P<limit>\d{1,9})",
)


def detect(incident: Incident) -> Iterator[Match]:
    yield from (bad.match() for bad in bad_launches(incident, "block_size"))
    for event in incident.events(OVER_BOUNDS, XLA_LAUNCH, TRITON_THREADS):
        block = [int(size or 1) for size in event.match.groups()[:3]]
        if prod(block) > (limit := int(event["limit"] or MAX_WORKGROUP_SIZE)):
            detail = f"The block has {prod(block):,} work-items, and this kernel allows {limit:,}."
            facts: dict[str, Any] = {"block": block, "limit": limit}
            facts |= {"compiler": "triton"} if event.kind is TRITON_THREADS else {}
            yield Match(event, detail, facts=facts, confidence="certain")
    from_triton = [
        event for event in incident.hip_errors("hipErrorInvalidValue") if "Triton" in event.message
    ]
    yield from judge_each(from_triton, partial(_from_warps, incident))


def _from_warps(incident: Incident, event: Event) -> Match | None:
    arch = incident.context.arch
    lanes = processor(arch).wavefront if arch else 64
    config = incident.near(event.line, r"num_warps\W{1,3}(\d{1,4})", before=30, after=5)
    if not config or (threads := int(config.match[1]) * lanes) <= MAX_WORKGROUP_SIZE:
        return None
    detail = f"{config.match[1]} warps of {lanes} lanes make a block of {threads:,} work-items."
    if not arch:
        detail += " That assumes a GPU of 64 lanes, since the log names none."
    return Match(event, detail, also=[config.line], facts={"block": [threads, 1, 1], "compiler": "triton"})


CAUSE = Cause(
    "block-size-exceeded",
    "error",
    "The block has more work-items than the kernel allows",
    "A block holds at most 1,024 work-items, or fewer if the kernel was built with launch bounds.",
    detect=detect,
    reads=[*LAUNCH_KINDS, OVER_BOUNDS, XLA_LAUNCH, TRITON_THREADS],
    fixes=[
        Advice(
            "In Triton, use at most 16 warps on a GPU of 64 lanes, where a count that was chosen for 32 "
            "lanes makes twice the block.",
            worked="ROCm/pytorch#2416",
            matching={"compiler": "triton"},
        ),
        Advice("Launch the kernel with a smaller block.", matching={"compiler": "^$"}),
        Advice(
            "If the kernel's own bound is below 1,024, raise `__launch_bounds__` or build with "
            "`--gpu-max-threads-per-block=1024`.",
            worked="ggml-org/llama.cpp#10610",
        ),
    ],
    collect=[collect.HIP_TRACE],
    explains=FOLLOWS_A_BAD_LAUNCH,
    reported_as=["hipErrorInvalidValue", "hipErrorInvalidConfiguration", "hipErrorLaunchFailure"],
    candidate_for=["launch"],
    sources=github("ggml-org/llama.cpp/issues/10610"),
    mistaken_for="HIP gives the same errors for a grid that is too large, and for too much shared memory.",
)
