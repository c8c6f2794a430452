"""The scanned files of one incident, which causes question."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from functools import wraps
from itertools import islice, takewhile
from typing import Any, NamedTuple, TypeVar

from rocwidgets.diagnosis.machine.context import CONTEXT_KINDS, read_context
from rocwidgets.logs.joined import JoinedLines
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.origins.file_names import file_origins
from rocwidgets.logs.prose import FENCE, REPORT_KINDS, Voice, is_sentence, voice_of
from rocwidgets.logs.readers.hip_errors import HIP_ERROR, status_in
from rocwidgets.logs.readers.hsa import HSA_ERROR
from rocwidgets.logs.readers.prompts import COMMAND
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.logs.scanning.scanner import Scanner

T = TypeVar("T")

INCIDENT_KINDS = (*CONTEXT_KINDS, *REPORT_KINDS)
"""What every scan must look for, whatever the catalogue."""


class UndeclaredKindError(LookupError):
    """A cause asked for events that are not in its `reads`.

    They are scanned for only as long as some other cause declares them.
    """


class Nearby(NamedTuple):
    line: Line
    match: re.Match[str]


class Incident:
    def __init__(self, logs: Sequence[Log], scanner: Scanner) -> None:
        self.logs = list(logs)
        self.scanner = scanner
        self.shared_results: dict[object, Any] = {}
        self._logs = {log.name: log for log in logs}
        self._file_order = {log.name: index for index, log in enumerate(logs)}
        self.files = file_origins(list(self._logs))
        """What each file's name says of who wrote it."""
        self._events = {kind: scanner.events(kind) for kind in scanner.kinds}
        self._voices: dict[Event, Voice] = {}
        self._believed: tuple[Voice, ...] = ("printed",)
        self._allowed: tuple[Collection[EventKind], str] = self._events, "the scan"
        self._fences: dict[str, list[int]] = {
            e.line.file: [] for kind in REPORT_KINDS for e in self._events[kind]
        }
        for fence in self._events[FENCE]:
            self._fences[fence.line.file].append(fence.line.start)
        hosts = {event.origin.host for events in self._events.values() for event in events}
        self.context = read_context(self._events.__getitem__, self._logs, set(filter(None, hosts)))

    def limited_to(self, kinds: Collection[EventKind], reader: str) -> "Incident":
        """The same incident, for a reader that may ask only for what it declared."""
        view = copy(self)
        view._allowed = kinds, reader
        return view

    def believing_reports(self) -> "Incident":
        """The same incident, where an error that a person reports in a sentence counts as printed."""
        view = copy(self)
        view._believed, view.shared_results = ("printed", "reported"), {}
        return view

    def has_prose(self) -> bool:
        """Whether a person may have written any line that was asked about so far."""
        return any(
            voice == "reported" or self.is_sentence(event.line) for event, voice in self._voices.items()
        )

    def is_sentence(self, line: Line) -> bool:
        """Whether a person wrote the line, as far as its manner shows."""
        return is_sentence(line, is_report_text=self.is_report_text(line))

    @property
    def believes_reports(self) -> bool:
        return "reported" in self._believed

    def events(self, *kinds: EventKind) -> list[Event]:
        """The events that a program printed, by file and line.

        Source code and a reporter's sentences that only name an error are left out.
        """
        return [event for event in self.all_events(*kinds) if self.voice(event) in self._believed]

    def all_events(self, *kinds: EventKind) -> list[Event]:
        allowed, reader = self._allowed
        for kind in kinds:
            if kind not in allowed:
                raise UndeclaredKindError(f"{reader} does not declare that it reads {kind.name!r}")
        found = [event for kind in kinds for event in self._events[kind]]
        return sorted(found, key=lambda event: self.place(event.line)) if len(kinds) > 1 else found

    def hip_errors(self, *names: str) -> list[Event]:
        """The HIP errors with these status names. A cause that calls this must declare HIP_ERROR."""
        events = self.events(HIP_ERROR)
        return [event for event in events if (status := status_in(event.message)) and status.name in names]

    def hsa_errors(self, *names: str) -> list[Event]:
        """The HSA errors with these names, given without `HSA_STATUS_ERROR_`.

        A cause that calls this must declare HSA_ERROR.
        """
        events = self.events(HSA_ERROR)
        return [event for event in events if event["status"].removeprefix("HSA_STATUS_ERROR_") in names]

    def voice(self, event: Event) -> Voice:
        if event not in self._voices:
            earlier = self.log_of(event.line).before(event.line)
            self._voices[event] = voice_of(event, earlier, is_report_text=self.is_report_text(event.line))
        return self._voices[event]

    def is_report_text(self, line: Line) -> bool:
        """Whether the line stands in a Markdown report, outside its code blocks."""
        return line.file in self._fences and bisect_left(self._fences[line.file], line.start) % 2 == 0

    def place(self, line: Line) -> tuple[int, int]:
        """A key that sorts lines by file and position. The files are ordered by their contents."""
        return self._file_order[line.file], line.start

    def log_of(self, line: Line) -> Log:
        return self._logs[line.file]

    def before(self, line: Line, most: int) -> Iterator[Line]:
        """The same process's lines among the `most` before this one, nearest first."""
        return filter(line.may_share_process_with, islice(self.log_of(line).before(line), most))

    def after(self, line: Line, most: int) -> Iterator[Line]:
        return filter(line.may_share_process_with, islice(self.log_of(line).after(line), most))

    def near(self, line: Line, pattern: str, before: int = 0, after: int = 0) -> Nearby | None:
        """The first match of the pattern in the line itself, else in the lines above, else in those below."""
        for lines in ([line], self.before(line, before), self.after(line, after)):
            for candidate in lines:
                if match := re.search(pattern, candidate.message):
                    return Nearby(candidate, match)
        return None

    def around(self, line: Line, before: int, after: int) -> JoinedLines:
        """The line among its neighbours of the same process."""
        earlier = list(self.before(line, before))[::-1]
        return JoinedLines([*earlier, line, *self.after(line, after)])

    def output_around(self, line: Line, most: int) -> JoinedLines:
        """Like `around`, but only from the command that printed the line to the end of its output."""
        earlier = []
        for each in self.before(line, most):
            earlier.append(each)
            if COMMAND.match(each):
                break
        later = takewhile(
            lambda each: not COMMAND.match(each) and not FENCE.match(each), self.after(line, most)
        )
        return JoinedLines([*reversed(earlier), line, *later])


def shared_analysis(analysis: Callable[[Incident], T]) -> Callable[[Incident], T]:
    """Works an analysis out once for an incident, however many causes ask for it."""

    @wraps(analysis)
    def remembered(incident: Incident) -> T:
        if analysis not in incident.shared_results:
            incident.shared_results[analysis] = analysis(incident)
        result: T = incident.shared_results[analysis]
        return result

    return remembered
