"""What a cause's file declares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.collect import Probe
from rocwidgets.diagnosis.conditions import ALWAYS, Conditions
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import Confidence, Severity, Stage, Subject
from rocwidgets.logs.joined import JoinedLines
from rocwidgets.logs.lines import Line
from rocwidgets.logs.scanning.events import Event, EventKind

Reach = Literal["process", "job", "node", "machine"]


class Root(NamedTuple):
    """An error-like line of a failure that has no cause so far."""

    event: Event
    symptom: str
    stage: Stage | None
    """The stage of the whole failure, which this line alone may not show."""
    message: JoinedLines
    """The line, with the following lines that continue its message."""
    is_first: bool
    """Whether it is the failure's root line, and not one that came with it."""


class Match(NamedTuple):
    """One occurrence of a cause. A cause's matches fold into one finding, worded by the most certain."""

    event: Event
    """The line of the failure."""
    detail: str = ""
    """What this log's own numbers show."""
    also: Sequence[Line] = ()
    """The rest of the proof."""
    facts: Mapping[str, Any] = MappingProxyType({})
    confidence: Confidence = "likely"
    severity: Severity | None = None
    """Set only where this match is more or less severe than its cause usually is."""
    fixes: Sequence[Advice] = ()
    collect: Sequence[Probe] = ()
    subject: Subject | None = None
    variant: "Cause | None" = None
    """A copy of the cause with another title, stage, reach or sources, if this match needs those."""


class Cause(NamedTuple):
    id: str
    severity: Severity
    title: str
    about: str
    """What it means, true of every log that shows it."""
    stage: Stage | None = "run"
    fixes: Sequence[Advice] = ()
    """The likeliest fix first. A match's own fixes are shown before these."""
    special_fixes: Sequence[Advice] = ()
    """Fixes that only some matches give. They are named here so that `explain` can list them."""
    sources: Sequence[str] = ()
    """Links that bear on every match. A thread about one fix or one variant is cited there instead."""
    collect: Sequence[Probe] = ()
    mistaken_for: str = ""
    """What looks like it, and how to tell them apart."""

    signs: Sequence[EventKind] = ()
    """Lines that are proof enough. Their named groups become facts."""
    detect: Callable[[Incident], Iterable[Match]] | None = None
    """Finds the matches, where that takes arithmetic or several events."""
    recognise: Callable[[Incident, Root], Match | None] | None = None
    """Names a failure that would otherwise be `undetermined`.

    It suits words that are harmless unless they stop a run.
    """
    reads: Sequence[EventKind] = ()
    """Every kind of event that `detect`, `recognise` and `may_be` ask for."""

    explains: Sequence[str] = ()
    """The symptoms that need no other explanation when they follow it."""
    reach: Reach = "process"
    """Whose failures it can explain.

    `job` is every rank, `node` every process of the node whose kernel log shows it, and `machine` everything
    that runs on a machine in this state.
    """
    echoes: str | None = None
    """A pattern for the lesser complaints that come with it, so that they are not listed as unexplained."""
    group: str | None = None
    """A name that similar causes share, so that `follows`, `outranks` and `yields_to` can refer to all."""
    follows: Sequence[str] = ()
    """Causes or groups that, when they come earlier, make this one a mere consequence."""
    outranks: Sequence[str] = ()
    """Causes or groups that, when they come a few lines earlier, are reported as part of this one."""
    yields_to: Sequence[str] = ()
    """The causes or groups that win when they match the same line."""

    reported_as: Sequence[str] = ()
    """The status names with which programs report it, for `explain`."""
    candidate_for: Sequence[str] = ()
    """The symptoms for which `undetermined` lists this cause as still open."""
    occurs: Conditions = ALWAYS
    """The machines and programs on which this cause can occur. On others it is never listed as open."""
    may_be: Callable[[Incident, Event], bool] | None = None
    """Says whether the lines around a symptom leave this cause open, or rule it out."""

    @property
    def event_kinds(self) -> frozenset[EventKind]:
        return frozenset([*self.signs, *self.reads])

    def is_among(self, names: Sequence[str]) -> bool:
        return self.id in names or self.group in names

    def matches(self, incident: Incident) -> Iterator[Match]:
        own = incident.limited_to(self.event_kinds, self.id)
        for event in own.events(*self.signs):
            yield Match(event, facts=event.facts, confidence="certain")
        if self.detect:
            yield from self.detect(own)

    def match_of(self, incident: Incident, root: Root) -> Match | None:
        if self.recognise is None:
            return None
        return self.recognise(incident.limited_to(self.event_kinds, self.id), root)

    def is_candidate(self, incident: Incident, symptom: str, event: Event) -> bool:
        if symptom not in self.candidate_for or not self.occurs.may_hold_in(incident.context):
            return False
        return self.may_be is None or self.may_be(incident.limited_to(self.event_kinds, self.id), event)


def github(*references: str) -> list[str]:
    """Addresses from `owner/repository/issues/N` or `owner/repository/pull/N`."""
    return [f"https://github.com/{reference}" for reference in references]
