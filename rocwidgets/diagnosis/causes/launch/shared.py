"""The launches in a log, put through HIP's own rules."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from rocwidgets.diagnosis.cause import Match
from rocwidgets.diagnosis.engine.alike import look_into
from rocwidgets.diagnosis.engine.incident import Incident, shared_analysis
from rocwidgets.diagnosis.findings import LaunchSubject
from rocwidgets.hip.devices import Device
from rocwidgets.hip.launching.terms import ERRORS, format_triple
from rocwidgets.logs.lines import Line
from rocwidgets.logs.readers import hip_trace
from rocwidgets.logs.readers.dimensions import lines_leading_to, written_launch
from rocwidgets.logs.readers.hip_errors import HIP_ERROR, status_in
from rocwidgets.logs.readers.hip_trace import TracedLaunch
from rocwidgets.logs.scanning.events import Event

if TYPE_CHECKING:
    from rocwidgets.hip.launching.launch_rules import Step

LAUNCH_KINDS = (hip_trace.FAILED_RETURN, hip_trace.OVERSIZED_LAUNCH, HIP_ERROR)
FOLLOWS_A_BAD_LAUNCH = ("launch", "rocm-call", "miopen")

_REFUSALS = tuple(error for letter, error in ERRORS.items() if letter != "D")
_MOST_COMPARED = 200


class BadLaunch(NamedTuple):
    event: Event
    also: list[Line]
    launch: TracedLaunch
    error: str | None
    """What HIP returned; None for a launch that it accepted, or whose return the log lacks."""
    rule: "Step"
    work_items_run: int

    def match(self, detail: str = "") -> Match:
        launch = self.launch
        facts: dict[str, Any] = {"grid": list(launch.grid), "block": list(launch.block), "api": launch.api}
        facts["shared_bytes"] = launch.shared_bytes
        if not self.error:
            facts["work_items_run"] = self.work_items_run
        words = (
            f"A grid of {format_triple(launch.grid)} with blocks of {format_triple(launch.block)} breaks "
            f'the rule "{self.rule.requirement}": {self.rule.numbers}.'
        )
        traced = any(hip_trace.parse_launch(line.message) for line in [self.event.line, *self.also])
        return Match(
            self.event,
            f"{words} {detail}".strip(),
            self.also,
            facts,
            "certain" if traced else "likely",
            subject=LaunchSubject(launch.api, launch.block, launch.grid, shared_bytes=launch.shared_bytes),
        )


def bad_launches(incident: Incident, *tests: str) -> list[BadLaunch]:
    """Those that break one of these tests of hip/tables/launch-rules.csv."""
    return [bad for bad in _bad_launches(incident) if bad.rule.test in tests]


def refused_launches(incident: Incident, *errors: str) -> list[Event]:
    """These errors, in the processes for which no launch's own sizes show what was wrong."""
    solved = [bad.event for bad in _bad_launches(incident)][:_MOST_COMPARED]
    return [
        event for event in incident.hip_errors(*errors) if not any(map(event.shares_process_with, solved))
    ]


@shared_analysis
def _bad_launches(incident: Incident) -> list[BadLaunch]:
    returns = [event for event in incident.events(hip_trace.FAILED_RETURN) if "Launch" in event["function"]]
    refused = _each_judged(returns, partial(_from_return, incident))
    entries = {line for bad in refused for line in bad.also}
    oversized = [event for event in incident.events(hip_trace.OVERSIZED_LAUNCH) if event.line not in entries]
    errors = incident.hip_errors("hipErrorInvalidConfiguration", "hipErrorInvalidValue")
    untraced = [
        event for event in errors if not any(map(event.shares_process_with, returns[:_MOST_COMPARED]))
    ]
    return [
        *refused,
        *_each_judged(oversized, partial(_from_entry, incident)),
        *_each_judged(untraced, partial(_from_written_sizes, incident)),
    ]


def _each_judged(events: list[Event], judge: Callable[[Event], BadLaunch | None]) -> list[BadLaunch]:
    judged = look_into(events, judge)
    return [bad if bad.event is event else bad._replace(event=event) for event, bad in judged if bad]


def _from_return(incident: Incident, event: Event) -> BadLaunch | None:
    call = hip_trace.failed_call(incident.log_of(event.line), event)
    if call.error in _REFUSALS and call.entry and (launch := hip_trace.parse_launch(call.entry.message)):
        return _judge(incident, event, [call.entry], launch, call.error)
    return None


def _from_entry(incident: Incident, event: Event) -> BadLaunch | None:
    launch = hip_trace.parse_launch(event.message)
    returned = hip_trace.returned_by(incident.log_of(event.line), event.line)
    error = returned[1] if returned and returned[1] != "hipSuccess" else None
    return _judge(incident, event, [returned[0]] if returned else [], launch, error) if launch else None


def _from_written_sizes(incident: Incident, event: Event) -> BadLaunch | None:
    written = written_launch(list(lines_leading_to(incident.log_of(event.line), event.line)))
    status = status_in(event.message)
    return _judge(incident, event, written[0], written[1], status.name) if written and status else None


def _judge(
    incident: Incident, event: Event, also: list[Line], launch: TracedLaunch, error: str | None
) -> BadLaunch | None:
    """The rule that the launch breaks, if any.

    The log's release is often unknown, so the rules that return the log's own error are preferred.
    """
    from rocwidgets.hip.launching.launch import DEFAULT_DEVICE, check_launch

    target = incident.context.arch or DEFAULT_DEVICE
    check = check_launch(
        launch.grid, launch.block, launch.api, "6.2", Device(target, target), shared_bytes=launch.shared_bytes
    )
    outcomes = sorted(check.across_releases(), key=lambda outcome: outcome.error != error)
    for outcome in outcomes:
        if rule := next((step for step in outcome.steps if step.result not in ("pass", "unverified")), None):
            return BadLaunch(event, also, launch, error, rule, outcome.work_items_run)
    return None
