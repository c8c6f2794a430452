"""Naming a failure by its message, once the accounts have shown that it is one.

A missing header or module is harmless in a warning, a probe or a run that goes on. Causes that look only at
what would otherwise be `undetermined` need not tell those apart themselves.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from rocwidgets.diagnosis.cause import Cause, Match, Root
from rocwidgets.diagnosis.engine.alike import look_into
from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.engine.reach import LINES_AFTER_A_SYMPTOM
from rocwidgets.diagnosis.engine.sightings import Sighting
from rocwidgets.diagnosis.engine.symptoms import Symptom
from rocwidgets.diagnosis.findings import confidence_place
from rocwidgets.logs.joined import JoinedLines
from rocwidgets.logs.opening.wrapping import wrapped_onto
from rocwidgets.logs.readers.failures import builds
from rocwidgets.logs.scanning.events import Event
from rocwidgets.logs.shapes import message_shape

_MOST_LINES_TRIED = 12
_WRAPPED_LINES = 3
_LINES_LEADING_UP = 10
# A compiler's later errors mostly follow from its first, so they say nothing of the cause.
_ONLY_THE_FIRST_COUNTS = ("compile-error", "fatal-warning")


class _Named(NamedTuple):
    cause: Cause
    match: Match


def recognise_failures(
    incident: Incident, failures: Sequence[Failure], causes: Collection[Cause]
) -> list[Failure]:
    """Gives each failure that it can its cause and match, and returns those."""
    by_event = {failure.event: failure for failure in failures if not failure.cause}
    able = sorted((cause for cause in causes if cause.recognise), key=lambda cause: cause.id)
    results = look_into(by_event, lambda event: (event, _recognise(incident, by_event[event], able)))
    recognised = []
    for event, (looked_at, named) in results:
        if named:
            is_own = event is looked_at
            _give_cause(
                by_event[event], named.cause, named.match if is_own else _for_alike(named.match, event)
            )
            recognised.append(by_event[event])
    return recognised


def retellings(
    failures: Sequence[Failure], recognised: Sequence[Failure]
) -> Iterator[tuple[Failure, Symptom, Failure]]:
    """Each vague error line near a newly named failure, with its symptom and that failure.

    Such a line counted as a failure only because nothing better was known, and in fact repeats the named one.
    """
    by_run = defaultdict[object, list[Failure]](list)
    for named in recognised:
        by_run[named.event.line.file, named.event.origin.run].append(named)
    for failure in failures:
        symptom, line = failure.symptom, failure.event.line
        if failure.cause or not symptom or symptom.role in ("root", "victim"):
            continue
        for named in by_run[line.file, failure.event.origin.run]:
            if -_LINES_LEADING_UP <= line.number - named.event.line.number <= LINES_AFTER_A_SYMPTOM:
                yield failure, symptom, named
                break


def _recognise(incident: Incident, failure: Failure, causes: Sequence[Cause]) -> _Named | None:
    """The cause that knows the failure's root line, or else the first of its other lines."""
    for symptom, event in _lines_of(failure):
        message = _message(incident, failure, event)
        root = Root(event, symptom.id, failure.stage, message, is_first=event is failure.event)
        rivals = [_Named(cause, match) for cause in causes if (match := cause.match_of(incident, root))]
        kept = [each for each in rivals if not _yields(each.cause, rivals)] or rivals
        if best := min(kept, key=lambda each: confidence_place(each.match.confidence), default=None):
            # That the root line has the same cause, or that a mere complaint stopped the run, is inferred.
            is_inferred = not root.is_first or symptom.role == "complaint"
            if is_inferred and best.match.confidence == "certain":
                return best._replace(match=best.match._replace(confidence="likely"))
            return best
    return None


def _lines_of(failure: Failure) -> list[Sighting]:
    """The failure's lines that are worth showing to the causes: one of each shape, the root first."""
    if failure.symptom is None:
        return []
    others = sorted([*failure.explained, *failure.led_up], key=lambda each: each.event.line.start)
    if failure.symptom.id in _ONLY_THE_FIRST_COUNTS:
        others = [each for each in others if each.symptom.id not in _ONLY_THE_FIRST_COUNTS]
    by_shape: dict[str, Sighting] = {}
    for each in (Sighting(failure.symptom, failure.event), *others):
        if len(by_shape) == _MOST_LINES_TRIED:
            break
        if each.symptom.role != "victim":
            by_shape.setdefault(message_shape(each.event.line.text), each)
    return list(by_shape.values())


def _message(incident: Incident, failure: Failure, event: Event) -> JoinedLines:
    own = [event.line, *event.wrapped_onto]
    if event.kind is builds.CMAKE_ERROR:
        own += builds.cmake_message(incident.log_of(event.line), event.line)
    elif event is failure.event:
        own += failure.message
    own = list(dict.fromkeys(own))
    return JoinedLines(own, wrapped_onto(own[-1], incident.after(own[-1], _WRAPPED_LINES)))


def _yields(cause: Cause, rivals: Sequence[_Named]) -> bool:
    return any(rival.cause is not cause and rival.cause.is_among(cause.yields_to) for rival in rivals)


def _for_alike(match: Match, event: Event) -> Match:
    return match._replace(event=event, also=())


def _give_cause(failure: Failure, cause: Cause, match: Match) -> None:
    """Makes the recognised line the failure's own, and keeps the old root line as evidence."""
    if match.event is not failure.event:
        match = match._replace(also=[failure.event.line, *match.also])
    failure.event, failure.cause, failure.match = match.event, match.variant or cause, match
