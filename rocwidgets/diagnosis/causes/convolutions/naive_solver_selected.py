from collections.abc import Iterator
from functools import partial

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.engine.alike import judge_each, look_into
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import ConvolutionSubject
from rocwidgets.logs.readers.hip_trace import kernel_in
from rocwidgets.logs.readers.miopen import NUMBER, convolution_in
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.logs.scanning.triggers import Trigger
from rocwidgets.miopen.naive import TINY_MS

_TINY_FLOPS = 10**8
_MORE_THAN_A_FIND = 20

CHOSEN = EventKind(
    "chosen",
    ["Chosen Algorithm: ConvDirectNaive", "/ConvDirectNaiveConv", "solver_id = ConvDirectNaive"],
    pattern=rf"(?:Chosen Algorithm: |Solution: \d+/|solver_id = )(?P<solver>ConvDirectNaiveConv\w{{3}})"
    rf"(?: ?, \d+, (?P<ms>{NUMBER}))?",
    limit=1000,
    past_limit="count",
)
KERNEL_RAN = EventKind(
    "kernel-ran",
    ["kernel_name = naive_conv", "ShaderName : naive_conv", "Kernel Name: naive_conv"],
    limit=100,
    past_limit="count",
)
PROFILED = EventKind(
    "profiled",
    [Trigger("naive_conv_", r"\w{1,60}(?:\.\.\.|  )")],
    pattern=r"(?P<kernel>naive_conv_\w{1,100}).{0,200}?\b[2-9]\d\.\d{1,4} ?%",
    numbers_decide=True,
)

_IN_FIND = (
    r"requestAlgoCount|EvaluateInvokers|PrepareInvoker|FindSolutionImpl|LogCmdFind|SearchForAllSolutions"
)
_IN_USE = r"\[Convolution(?:Forward|Backward)|LogCmdConvolution"


def detect(incident: Incident) -> Iterator[Match]:
    for event, time_ms in look_into(incident.events(CHOSEN), partial(_time_below, incident)):
        yield _chosen(event, float(event["ms"]) if event["ms"] else time_ms)
    yield from judge_each(incident.events(KERNEL_RAN), partial(_outside_find, incident))
    for event in incident.events(PROFILED):
        detail = "A profile gives it a large share of the time."
        yield Match(event, detail, facts={"kernel": event["kernel"]}, confidence="possible")


def _time_below(incident: Incident, event: Event) -> float | None:
    """MIOpenDriver prints the time on the next line."""
    timed = None if event["ms"] else incident.near(event.line, rf"Elapsed: ({NUMBER}) ms", after=1)
    return float(timed.match[1]) if timed else None


def _chosen(event: Event, time_ms: float | None) -> Match:
    facts = {"solver": event["solver"]}
    if time_ms is not None and time_ms < TINY_MS:
        detail = f"It takes {time_ms:g} ms here, so the problem is too small for that to matter."
        return Match(event, detail, facts=facts, severity="info")
    detail = f"It takes {time_ms:,.1f} ms a call." if time_ms else ""
    return Match(event, detail, facts=facts, confidence="certain")


def _outside_find(incident: Incident, event: Event) -> Match | None:
    """A match only if the naive kernel ran outside Find, which times it in almost every healthy run."""
    facts = {"kernel": kernel_in(event.line)}
    phase = incident.near(event.line, f"({_IN_USE})|{_IN_FIND}", before=200)
    if phase is None:
        is_constant = sum(each.count for each in incident.events(KERNEL_RAN)) > _MORE_THAN_A_FIND
        is_timed = incident.near(event.line, _IN_FIND, after=30)
        return (
            Match(event, facts=facts, confidence="possible")
            if not is_timed and (is_constant or "MIOpen" in event.message)
            else None
        )
    if not phase.match[1]:
        return None
    problem = next(
        filter(None, (convolution_in(line.message) for line in incident.before(event.line, 20))), None
    )
    if problem is None:
        return Match(event, "Its kernel ran outside Find.", facts=facts)
    detail = f"Its kernel did the real work of {problem.summary}: {problem.flops / 1e9:,.1f} GFLOP a call."
    facts["key"] = key = problem.problems()[0].to_key()
    return Match(
        event,
        detail,
        also=[phase.line],
        facts=facts,
        severity="info" if problem.flops < _TINY_FLOPS else None,
        subject=ConvolutionSubject(key),
    )


CAUSE = Cause(
    "naive-solver-selected",
    "warning",
    "MIOpen's slow reference solver does the work",
    "The naive solver handles any shape and is meant as a last resort. Turning it off can leave none at all.",
    detect=detect,
    reads=[CHOSEN, KERNEL_RAN, PROFILED],
    fixes=[
        Advice(
            "Try another data type, or the NCHW layout if it has another. "
            "For 3-D convolutions, try a newer release."
        )
    ],
    collect=[collect.anywhere("the alternatives", "YOUR_MIOPENDRIVER_LINE -S 0")],
    sources=github("ROCm/TheRock/issues/1899", "ROCm/rocm-libraries/issues/1329"),
    mistaken_for="The results are right, so it passes for a slow GPU. On a tiny problem the naive solver can "
    "be the fastest.",
)
