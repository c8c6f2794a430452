"""The finding for failures whose cause the catalogue cannot name."""

from collections.abc import Iterable, Sequence
from typing import Any

from rocwidgets.common.units import counted
from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import WITHOUT_A_POOL, Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import BUILT_ON_PYTORCH, Conditions
from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.engine.symptoms import Symptom
from rocwidgets.diagnosis.findings import UNDETERMINED, LaunchSubject
from rocwidgets.diagnosis.windows_exits import windows_exit_in
from rocwidgets.hip.launching.terms import format_triple
from rocwidgets.hip.mangling import readable_name
from rocwidgets.logs.readers import hsa
from rocwidgets.logs.readers.failures import python
from rocwidgets.logs.readers.hip_errors import status_in
from rocwidgets.logs.readers.hip_trace import last_dispatch
from rocwidgets.logs.readers.memory import pool_call_in
from rocwidgets.logs.scanning.events import Event
from rocwidgets.logs.shapes import message_shape

CAUSE = Cause(
    UNDETERMINED,
    "error",
    "A run failed, and no known cause fits",
    "Naming a cause from this much would be a guess.",
    stage=None,
    fixes=[
        Advice(
            "If it fails only under the profiler, use a PyTorch that was built for the profiler's own ROCm "
            "release. Its wheels bring their own ROCm libraries, and the profiler loads the system's too.",
            when=Conditions(applications=BUILT_ON_PYTORCH, marks=["profiler"]),
            matching={"symptom": "no-device|load-error|crash"},
        ),
        WITHOUT_A_POOL,
    ],
    collect=(collect.CAPTURE,),
    sources=github("ROCm/ROCm/issues/6336", "ROCm/ROCm/issues/5555"),
)

_BUILD_STEPS = {
    "configure-error": "configure",
    "compile-error": "compile",
    "fatal-warning": "compile",
    "link-error": "link",
}
_STAGES = {
    "configure": "The build failed at the configure step",
    "compile": "The build failed at the compile step",
    "link": "The build failed at the link step",
    "install": "It failed at the install stage",
    "build": "It failed at the build stage",
    "start": "It failed at the start",
    "run": "It failed at run time",
    "test": "It failed in a test",
    None: "It failed",
}
_AFTER_A_KERNEL = ("fault", "trap", "bad-isa")
_CAPTURED = (collect.HIP_TRACE, collect.SERIAL_TRACE, collect.MIOPEN_TRACE, collect.DEVICES)
_LONGEST_QUOTE = 300
_LINES_OF_A_MESSAGE = 4
_LINES_LEADING_UP = 2


def describe(incident: Incident, symptom: Symptom, failures: Sequence[Failure]) -> Match:
    """The first failure is described, and the others are counted."""
    lead = failures[0]
    line, rest = lead.event.line, lead.message[:_LINES_OF_A_MESSAGE]
    root = " ".join(each.message for each in [line, *lead.event.wrapped_onto, *rest]) or line.text.strip()
    quote = root.replace("`", "'").removesuffix(".")
    if len(quote) > _LONGEST_QUOTE:
        quote = f"{quote[:_LONGEST_QUOTE]}…"
    known, facts, subject = _what_is_known(incident, symptom, lead.event)
    step = _BUILD_STEPS.get(symptom.id, lead.stage)
    sentences = [f"{_STAGES[step]}, with `{quote}`.", *known, symptom.about]
    if others := len({message_shape(each.event.line.text) for each in failures}) - 1:
        sentences.append(f"The evidence also shows {counted(others, 'other failure')} with no known cause.")
    frame = python.innermost_frame(incident.log_of(line), line) if python.EXCEPTION.match(line) else None
    probes = [collect.PROBES[name] for name in symptom.collect]
    probes = [probe for probe in probes if probe.is_needed_in(incident.context)]
    if symptom.is_rocms and set(_CAPTURED).intersection(probes):
        probes.append(collect.CAPTURE)
    led_up = [each.event.line for each in lead.led_up[-_LINES_LEADING_UP:]]
    return Match(
        lead.event,
        " ".join(sentences),
        also=[*lead.event.wrapped_onto, *rest, *filter(None, [frame]), *led_up],
        facts={"symptom": symptom.id, **({"stage": step} if step else {}), **facts},
        confidence="possible",
        fixes=[Advice(symptom.advice)] if symptom.advice else [],
        collect=probes,
        subject=subject,
    )


def candidates(incident: Incident, symptom: Symptom, event: Event, causes: Iterable[Cause]) -> list[str]:
    return [cause.id for cause in causes if cause.is_candidate(incident, symptom.id, event)]


def _what_is_known(
    incident: Incident, symptom: Symptom, event: Event
) -> tuple[list[str], dict[str, Any], LaunchSubject | None]:
    sentences: list[str] = []
    facts: dict[str, Any] = {}
    if symptom.is_rocms and (status := status_in(event.message)):
        sentences.append(f"HIP returned {status.name} ({status.code}).")
    if symptom.id == "memory" and (call := pool_call_in(event.message)):
        facts["pool_call"] = call
    if ending := windows_exit_in(event.message):
        sentences.append(f"On Windows, {ending.code:#x} means that {ending.message}.")
    for fault in (
        hsa.memory_fault(each) for each in incident.events(hsa.MEMORY_FAULT) if each.line == event.line
    ):
        if fault.address is not None:
            facts["address"] = fault.address
            sentences.append(f"The address, {fault.address:#x}, is an ordinary one and tells nothing more.")
    dispatch = (
        last_dispatch(incident.log_of(event.line), event.line) if symptom.id in _AFTER_A_KERNEL else None
    )
    if dispatch is None:
        return sentences, facts, None
    facts["kernel"] = dispatch.kernel
    sentences.append(f"The last kernel named before it is `{readable_name(dispatch.kernel)[:120]}`.")
    if (launch := dispatch.launch) is None:
        return sentences, facts, None
    facts |= {"grid": list(launch.grid), "block": list(launch.block), "api": launch.api}
    sentences.append(
        f"Its grid was {format_triple(launch.grid)}, in blocks of {format_triple(launch.block)}."
    )
    return sentences, facts, LaunchSubject(launch.api, launch.block, launch.grid)
