import re
from collections.abc import Iterator
from functools import partial
from math import prod

from rocwidgets.common.units import exact_bytes
from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import NO_GEMM, Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import WITH_MIOPEN
from rocwidgets.diagnosis.engine.alike import judge_each
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import ConvolutionSubject
from rocwidgets.hip.releases import Release
from rocwidgets.logs.readers import hsa
from rocwidgets.logs.readers.hip_errors import HIP_ERROR
from rocwidgets.logs.readers.hip_trace import last_dispatch
from rocwidgets.logs.readers.hsa import HSA_ERROR
from rocwidgets.logs.readers.last_work import GEMM_KERNEL, Work, work_before
from rocwidgets.logs.readers.miopen import BAD_LENGTH, VERIFICATION_FAILED
from rocwidgets.logs.scanning.events import Event
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.versions import first_release_with
from rocwidgets.miopen.workspaces import gemm, index_limits
from rocwidgets.miopen.workspaces.resizing import smaller_shapes

_OLDEST = Release(5, 2)
_WIDENED_BY = {"5.3": "ROCm/MIOpen#1621", "5.5": "ROCm/MIOpen#1966", "6.2": "ROCm/MIOpen#3099"}
_RNN_BUFFERS = 6
_RNN_SIZES = {
    "layers": r"(?:num_layers ?[=:] ?| -l )(\d{1,9})",
    "sequence": r"(?:seq(?:uence)?_?len(?:gth)? ?[=:] ?| -k )(\d{1,9})",
    "hidden": r"(?:hidden_size ?[=:] ?| -H )(\d{1,9})",
    "batch": r"(?:batch(?:_size)? ?[=:] ?| -n )(\d{1,9})",
}


def detect(incident: Incident) -> Iterator[Match]:
    faults = [
        *incident.events(hsa.ANY_FAULT),
        *incident.hsa_errors("MEMORY_APERTURE_VIOLATION", "MEMORY_FAULT"),
    ]
    faults += incident.hip_errors("hipErrorIllegalAddress")
    yield from judge_each([*faults, *incident.events(VERIFICATION_FAILED)], partial(_after_gemm, incident))
    yield from judge_each(incident.events(BAD_LENGTH), partial(_rnn_overflow, incident))


def may_be(incident: Incident, fault: Event) -> bool:
    """The cause stays open unless the trace shows that another kernel or solver was at work."""
    log = incident.log_of(fault.line)
    if dispatch := last_dispatch(log, fault.line):
        return re.search(GEMM_KERNEL, dispatch.kernel) is not None
    works = work_before(log, fault.line)
    return not works or any(work.on_gemm is not False for work in works)


def _after_gemm(incident: Incident, event: Event) -> Match | None:
    works = work_before(incident.log_of(event.line), event.line)
    matches = [_overflow(incident, event, work) for work in works]
    # With several ranks or threads before it, the fault must fit whichever of them it belongs to.
    return matches[0] if matches and all(matches) else None


def _overflow(incident: Incident, event: Event, work: Work) -> Match | None:
    if not work.on_gemm:
        return None
    release = _release(incident, work)
    if work.problem is None:
        return _from_size_alone(event, work, release)
    problems = [p for p in work.problem.problems() if work.solver in (None, gemm.UNFOLDING[p.directions])]
    for problem in problems:
        if gemm.UNFOLDING[problem.directions] in gemm.fitting_solvers(problem) and (
            match := _from_shape(event, work, problem, release)
        ):
            return match
    return None


def _release(incident: Incident, work: Work) -> Release | None:
    """The older of ROCm's release and MIOpen's, since a MIOpen built by hand can be older than its HIP."""
    miopen = incident.context.miopen
    known = [work.release or incident.context.rocm, first_release_with(miopen) if miopen else None]
    return min(filter(None, known), default=None)


def _from_shape(event: Event, work: Work, problem: Convolution, release: Release | None) -> Match | None:
    solver, elements = gemm.UNFOLDING[problem.directions], problem.column_elements
    now, once = (index_limits.overflows(problem, each) for each in (release or _OLDEST, _OLDEST))
    if not (now or once or elements > index_limits.INT32_MAX + 1):
        return None
    workspace = gemm.size_of(solver, problem, release or _OLDEST).bytes
    factors = f"{problem.in_channels:,} × {prod(problem.filter_size):,} × {prod(problem.output_size):,}"
    detail = (
        f"{solver} unfolds each image into {factors} = {elements:,} elements, or {exact_bytes(workspace)}"
    )
    detail += ", which is what the log shows. " if workspace == work.workspace_bytes else ". "
    fixes = []
    if now:
        use = now[0]
        detail += (
            f"The {use.quantity} in {use.kernel} reaches {use.value:,}, past its limit of {use.limit:,}."
        )
        if use.fixed_in:
            fixed = str(use.fixed_in)
            fixes.append(Advice(f"Use ROCm {fixed} or later.", _WIDENED_BY.get(fixed, False), fixed_in=fixed))
        fixes += map(
            Advice, smaller_shapes(problem, lambda p: not index_limits.overflows(p, release or _OLDEST))
        )
    else:
        where = f" in ROCm {release}" if release else ""
        detail += (
            f"That is past 2^31. The indices that are known to have overflowed are wide enough{where}, "
            "so this would be another one."
        )
    facts = {"workspace_bytes": workspace, "elements": elements, "solver": solver, "key": problem.to_key()}
    lines = [line for name, line in work.lines.items() if name != "config"]
    return Match(
        event,
        detail,
        also=lines,
        facts=facts,
        confidence="likely" if now else "possible",
        fixes=fixes,
        subject=ConvolutionSubject(problem.to_key()),
    )


def _from_size_alone(event: Event, work: Work, release: Release | None) -> Match | None:
    workspace = work.workspace_bytes or 0
    if workspace <= 2**32 or (release and release >= (6, 2) and workspace <= 2**33):
        return None
    detail = (
        f"The GEMM workspace is {exact_bytes(workspace)}: more than 2^31 elements of a 2-byte type. "
        "The log does not give the shape or the type."
    )
    return Match(
        event,
        detail,
        also=[*work.lines.values()],
        facts={"workspace_bytes": workspace},
        confidence="possible",
    )


def _rnn_overflow(incident: Incident, event: Event) -> Match | None:
    around = [*incident.before(event.line, 60), *incident.after(event.line, 40)]
    rnn = next(
        (line for line in around if re.search(r"(?i)\b(?:lstm|gru|rnn)\b|LogCmdRNN", line.message)), None
    )
    if rnn is None:
        return None
    text = " ".join(line.message for line in around)
    sizes = {name: list(map(int, re.findall(pattern, text))) for name, pattern in _RNN_SIZES.items()}
    fix = Advice(
        "Split the batch or the sequence, or use a MIOpen with rocm-libraries PR 7300.",
        "pytorch/pytorch#177834",
    )
    if all(sizes.values()):
        directions = 2 if re.search(r"(?i)bidirectional(?! ?= ?False)| -r 1", text) else 1
        elements = _RNN_BUFFERS * directions * prod(map(max, sizes.values()))
        detail = (
            f"6 × layers × sequence × hidden × directions × batch is {elements:,}, which wraps to a bad "
            "length."
        )
        overflows = elements > index_limits.INT32_MAX
        return (
            Match(event, detail, also=[rnn], facts={"elements": elements}, fixes=[fix]) if overflows else None
        )
    if any(0 in values for values in sizes.values()):
        return None
    grew = len(set(sizes["batch"])) > 1
    detail = (
        "An RNN's workspace length, 6 × layers × sequence × hidden × directions × batch, turns negative "
        "past 2^31."
    )
    detail += " Smaller batches ran, which fits that." if grew else " The log lacks the sizes to check that."
    return Match(event, detail, also=[rnn], confidence="likely" if grew else "possible", fixes=[fix])


CAUSE = Cause(
    "workspace-index-overflow",
    "error",
    "A 32-bit index overflowed in MIOpen's workspace",
    "The limit counts elements, not bytes, and the card is not short of memory. A wrapped index writes "
    "outside the buffer: that faults if the address is unmapped, and corrupts other data if it is mapped.",
    detect=detect,
    reads=[hsa.ANY_FAULT, HSA_ERROR, HIP_ERROR, VERIFICATION_FAILED, BAD_LENGTH],
    fixes=[NO_GEMM],
    collect=[collect.SERIAL_TRACE],
    explains=["fault", "rocm-call", "miopen", "rccl"],
    reported_as=["hipErrorIllegalAddress", "miopenStatusBadParm"],
    candidate_for=["fault"],
    occurs=WITH_MIOPEN,
    may_be=may_be,
    sources=github(
        "ROCm/MIOpen/issues/1621", "pytorch/pytorch/issues/177834", "ROCm/rocm-libraries/pull/4611"
    ),
    mistaken_for="The large workspace suggests a shortage of memory, but its allocation succeeded.",
)
