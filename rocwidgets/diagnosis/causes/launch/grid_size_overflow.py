from collections.abc import Iterator
from functools import partial
from math import prod

from rocwidgets.common.integers import ceil_div
from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.launch.shared import (
    FOLLOWS_A_BAD_LAUNCH,
    LAUNCH_KINDS,
    bad_launches,
    refused_launches,
)
from rocwidgets.diagnosis.engine.alike import judge_each
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import LaunchSubject
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.logs.readers.dimensions import element_count, lines_leading_to
from rocwidgets.logs.readers.hip_errors import status_in
from rocwidgets.logs.scanning.events import Event, EventKind

_TESTS = ("global_size", "global_size_x", "global_size_yz", "grid_x", "grid_yz", "gfx12_rows")


def detect(incident: Incident) -> Iterator[Match]:
    for bad in bad_launches(incident, *_TESTS):
        asked = prod(bad.launch.grid) * prod(bad.launch.block)
        if bad.error:
            yield bad.match()
        elif not bad.also:
            yield bad.match(
                "The log does not show what HIP returned: it refuses such a launch, or wraps it in silence."
            )
        else:
            yield bad.match(
                f"HIP returned success, so the size wrapped: by its rules {bad.work_items_run:,} of the "
                f"{asked:,} work-items ran, and the results are wrong."
            )
    refused = refused_launches(incident, "hipErrorInvalidConfiguration", "hipErrorInvalidValue")
    yield from judge_each(refused, partial(_from_element_count, incident))


def _from_element_count(incident: Incident, event: Event) -> Match | None:
    from rocwidgets.hip.launching.launch import longest_launch

    status = status_in(event.message)
    if (
        status
        and status.name == "hipErrorInvalidValue"
        and not incident.near(event.line, r"(?i)launch", before=8)
    ):
        return None
    lines = lines_leading_to(incident.log_of(event.line), event.line)
    counts = ((element_count(line.message), line) for line in lines)
    elements, line = next(((count, line) for count, line in counts if count), (0, event.line))
    if elements <= (most := longest_launch(MAX_WORKGROUP_SIZE)):
        return None
    blocks = ceil_div(elements, MAX_WORKGROUP_SIZE)
    detail = (
        f"The array has {elements:,} elements. At one work-item each, in blocks of 1,024, that is "
        f"{blocks:,} blocks and {blocks * MAX_WORKGROUP_SIZE:,} work-items; the most that fit is {most:,}."
    )
    is_julia = "HIPError(code" in event.message
    api = "hipModuleLaunchKernel" if is_julia else "hipLaunchKernel"
    return Match(
        event,
        detail,
        also=[line],
        facts={"elements": elements, "block": [MAX_WORKGROUP_SIZE, 1, 1], "api": api},
        fixes=[_JULIA_FILL] if is_julia else [],
        subject=LaunchSubject(api, (MAX_WORKGROUP_SIZE, 1, 1), elements=elements),
    )


_JULIA_FILL = Advice(
    "For `fill!`, `ones` and `zeros`, use GPUArrays.jl 11.5.4 or later. Broadcasts such as `a .= 1` still "
    "overflow: apply them to views of the array, piece by piece.",
    worked="JuliaGPU/AMDGPU.jl#852",
)

CAUSE = Cause(
    "grid-size-overflow",
    "error",
    "The launch is too large for HIP's 32-bit grid",
    "HIP limits blocks × block size to 2^32 − 1 in each dimension, and some calls limit y and z to about "
    "65,536 blocks. The limit counts work-items, not bytes, and the same launch can be legal on CUDA.",
    signs=[EventKind("grid-size-overflow", ["gridDim x blockDim >= 2^32"])],
    detect=detect,
    reads=LAUNCH_KINDS,
    fixes=[
        Advice(
            "Cap the grid and loop over the rest with a 64-bit index, or use a 2-D grid. "
            "`rocwidgets launch --elements N` writes the code.",
            worked="cupy/cupy#9746",
        )
    ],
    collect=[collect.HIP_TRACE],
    explains=FOLLOWS_A_BAD_LAUNCH,
    reported_as=["hipErrorInvalidConfiguration", "hipErrorInvalidValue"],
    candidate_for=["launch"],
    sources=github("JuliaGPU/AMDGPU.jl/issues/852", "chapel-lang/chapel/issues/23934", "cupy/cupy/pull/9746"),
    mistaken_for="The same launch is legal on CUDA, so it looks like a broken installation.",
)
