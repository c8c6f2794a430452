"""From failures to findings: those of one cause fold into one, worded for the log's machine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse

from rocwidgets.diagnosis.advice import fixes_for
from rocwidgets.diagnosis.cause import Cause, Match
from rocwidgets.diagnosis.engine import undetermined
from rocwidgets.diagnosis.engine.accounts import Accounts
from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.engine.order import in_order
from rocwidgets.diagnosis.engine.symptoms import Symptom
from rocwidgets.diagnosis.evidence import evidence_of
from rocwidgets.diagnosis.findings import (
    UNDETERMINED,
    Finding,
    confidence_place,
    severity_place,
)
from rocwidgets.logs.lines import Line
from rocwidgets.logs.shapes import message_shape

MOST_EVIDENCE = 8
_MOST_SIBLINGS = 4
_MOST_REPEATS_READ = 5000
_MOST_CONSEQUENCES = 6


def fold(incident: Incident, accounts: Accounts, causes: Iterable[Cause]) -> list[Finding]:
    """One finding for each cause, in the order of each cause's first failure."""
    by_cause = defaultdict[str, list[Failure]](list)
    for failure in in_order(accounts.failures):
        by_cause[failure.cause.id if failure.cause else UNDETERMINED].append(failure)
    following = defaultdict[str, dict[str, Line]](dict)
    for failure in accounts.consequences:
        if failure.cause and failure.root.cause:
            following[failure.root.cause.id].setdefault(failure.cause.id, failure.event.line)
    findings = []
    for name, failures in by_cause.items():
        if failures[0].cause:
            findings.append(_named(incident, failures, list(following[name].values())))
        elif symptom := failures[0].symptom:
            findings.append(_undetermined(incident, symptom, failures, causes))
    return findings


def _named(incident: Incident, failures: list[Failure], following: list[Line]) -> Finding:
    matches = {failure: failure.match for failure in failures if failure.match}
    lead = min(
        matches,
        key=lambda each: (
            not each.is_first,
            severity_place(each.severity),
            confidence_place(matches[each].confidence),
        ),
    )
    match, cause = matches[lead], lead.cause or undetermined.CAUSE
    # A match with no detail of its own may hold only some of the facts, so those of all such matches are
    # merged.
    facts = {
        name: value
        for each in reversed(matches.values())
        if not each.detail
        for name, value in each.facts.items()
    }
    # A reporter's sentences that repeat the error add nothing to the proof.
    repeats = (each.event.line for each in failures[:_MOST_REPEATS_READ])
    lines = [lead.event.line, *match.also, *following, *filterfalse(incident.is_sentence, repeats)]
    shown = sorted(_one_of_each(lines), key=incident.place)
    finding = _finding(incident, cause, match._replace(facts={**facts, **match.facts}), lead, failures, shown)
    return replace(finding, explanation=f"{match.detail} {cause.about}".strip())


def _undetermined(
    incident: Incident, symptom: Symptom, failures: list[Failure], causes: Iterable[Cause]
) -> Finding:
    """The one finding for all failures with no known cause. Its evidence starts with the root line."""
    lead, match = failures[0], undetermined.describe(incident, symptom, failures)
    by_shape: dict[str, list[Failure]] = {}
    for failure in failures:
        by_shape.setdefault(message_shape(failure.event.line.text), []).append(failure)
    roots = [alike[0].event.line for alike in by_shape.values()]
    # A tool's next few complaints of the same sort often hold the telling one.
    siblings = [each.event.line for each in lead.explained if each.symptom == symptom][:_MOST_SIBLINGS]
    root, *rest = _one_of_each(
        [lead.event.line, *roots[: MOST_EVIDENCE // 2], *match.also, *roots, *siblings]
    )
    cause = undetermined.CAUSE._replace(
        collect=(), sources=undetermined.CAUSE.sources if symptom.id == "fault" else ()
    )
    finding = _finding(incident, cause, match, lead, failures, [root, *sorted(rest, key=incident.place)])
    shape = message_shape(root.text)
    repeats = [each.event for failure in failures for each in failure.explained if each.symptom == symptom]
    events = [
        *(each.event for each in by_shape[shape]),
        *(e for e in repeats if message_shape(e.line.text) == shape),
    ]
    return replace(
        finding,
        title=symptom.title,
        count=sum(event.count for event in events),
        ranks=lead.ranks or sorted({event.origin.rank for event in events if event.origin.rank is not None}),
        candidates=undetermined.candidates(incident, symptom, lead.event, causes),
    )


def _finding(
    incident: Incident,
    cause: Cause,
    match: Match,
    lead: Failure,
    failures: Sequence[Failure],
    shown: list[Line],
) -> Finding:
    context = incident.context
    known = {"arch": context.arch, "application": context.application}
    facts = {name: value for name, value in known.items() if value} | dict(match.facts)
    # The finding is about the lead's node. Another failure on that node may add a fact, such as the GPU.
    for failure in (*reversed(failures), lead):
        facts |= failure.facts if failure.facts.get("host") == lead.facts.get("host") else {}
    fixes = fixes_for([*lead.fixes, *match.fixes, *cause.fixes], context, facts)
    probes = [probe for probe in [*match.collect, *cause.collect] if probe.is_needed_in(context)]
    # Only the first lines of a flood are read, so the ranks that they show would be an incomplete list.
    ranks = {failure.event.origin.rank for failure in failures if failure.event.kind.past_limit == "ignore"}
    if lead.ranks:
        ranks = set(lead.ranks)
    is_hearsay = incident.voice(match.event) == "reported"
    return Finding(
        cause=cause.id,
        severity=lead.severity,
        confidence="likely" if is_hearsay and match.confidence == "certain" else match.confidence,
        title=cause.title,
        explanation=match.detail,
        count=sum({failure.event.line: failure.event.count for failure in failures}.values()),
        evidence=list(dict.fromkeys(map(evidence_of, shown))),
        facts=facts,
        fixes=fixes,
        collect=[command for probe in probes for command in probe.commands(context.os)],
        sources=list(dict.fromkeys([*cause.sources, *(fix.source for fix in fixes if fix.source)])),
        stage=lead.stage,
        ranks=sorted(rank for rank in ranks if rank is not None),
        consequences=list(map(evidence_of, _consequences(incident, failures, shown))),
        mistaken_for=cause.mistaken_for,
        subject=match.subject,
    )


def _consequences(incident: Incident, failures: Sequence[Failure], shown: list[Line]) -> list[Line]:
    """The lines that follow from the failures, one of each shape.

    If there are too many, other errors are kept before echoes such as an exit code.
    """
    explained = [each for failure in failures for each in failure.explained if each.symptom.id != "heading"]
    by_shape = {message_shape(line.text): line for line in shown}
    for each in sorted(
        explained, key=lambda each: (each.symptom.role != "root", incident.place(each.event.line))
    ):
        by_shape.setdefault(message_shape(each.event.line.text), each.event.line)
    lines = [line for line in by_shape.values() if line not in shown]
    return sorted(lines[:_MOST_CONSEQUENCES], key=incident.place)


def _one_of_each(lines: list[Line]) -> list[Line]:
    """Repeats fold into the count, so the evidence shows each message once."""
    first_of_each = {line.message: line for line in reversed(lines)}
    return [line for line in dict.fromkeys(lines) if first_of_each[line.message] == line][:MOST_EVIDENCE]
