"""What the files show of each rank: its own errors, its waiting for others, and its end."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from rocwidgets.diagnosis.engine.accounts import Accounts
from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.engine.symptoms import Symptom
from rocwidgets.diagnosis.job.roster import Roster
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.forms.manifests import is_manifest_of_a_rank
from rocwidgets.logs.opening.log import BLOCK_BYTES, Log
from rocwidgets.logs.origins.file_names import FileOrigin
from rocwidgets.logs.readers import collectives, launchers
from rocwidgets.logs.readers.failures.jobs import LAUNCHERS_REPORT, LOST_PEER
from rocwidgets.logs.readers.launchers import Ending
from rocwidgets.logs.scanning.events import Event, EventKind

FOLDED = EventKind("folded-by-ray", ["x across cluster]"], limit=1)
LOST_CONTACT = "lost-contact"
"""The group of causes that a dead peer brings about too."""
TRACE_KINDS = (*launchers.KINDS, *collectives.KINDS, LOST_PEER, LAUNCHERS_REPORT, FOLDED)

# A background thread prints these on a stalled rank too.
_NOT_WAITING = (
    r"got stuck|should dump|recvValue failed|sendBytes failed|Failed to recv, got 0"
    r"|from +rank \d+ and we will"
)
_CLEAN_UP = r"SignalException|[Ss]ignal:? \(?(?:15|Terminated)|SIGTERM|KeyboardInterrupt|DistBackendError"
_SAID_OF_OTHERS = ("killed", "stopped")
_SEARCHED_BYTES = 2**26


class OwnError(NamedTuple):
    event: Event
    symptom: Symptom | None
    failure: Failure | None
    """None where the engine took the line for a consequence of an event in some kernel's log."""

    @property
    def cause_group(self) -> str | None:
        return self.failure.cause.group if self.failure and self.failure.cause else None


@dataclass
class Trace:
    """What one rank's lines show of its end."""

    errors: list[OwnError] = field(default_factory=list)
    waits: list[Event] = field(default_factory=list)
    """The lines in which the rank says that it waited for another."""
    endings: list[Ending] = field(default_factory=list)

    @property
    def ending(self) -> Ending | None:
        """How the rank ended.

        A line about its exit is preferred to one about a signal that was sent to it.
        """
        return min(self.endings, key=lambda each: (each.was_sent, each.rank is None), default=None)


class Traces:
    """Each rank's trace in the job's last attempt.

    `unranked` has the lines that no prefix or file name gives to a rank.
    """

    def __init__(self, incident: Incident, accounts: Accounts) -> None:
        self.incident = incident
        self._files = _files_of_the_last_attempt(incident, accounts)
        signs = [event for event in incident.events(*TRACE_KINDS) if event.line.file in self._files]
        self._runs = {event.line.file: event.origin.run for event in signs}
        signs = list(filter(self.is_current, signs))
        errors = (
            each for each in accounts.failures if each.severity == "error" and self.is_current(each.event)
        )
        # A tool that `capture` ran shows the machine's state, and not what a rank did.
        self.failures = [
            each for each in errors if each.event.origin.is_kernel or _is_output(each.event.line.file)
        ]
        self._by_kind = defaultdict[EventKind, list[Event]](list)
        for event in signs:
            self._by_kind[event.kind].append(event)
        endings = list(launchers.endings(self.events))
        self.launcher_lines = {each.event.line for each in endings}
        self.launcher_lines |= {event.line for event in self.events(LAUNCHERS_REPORT)}
        self.has_launcher = bool(endings)
        shown = [*signs, *(failure.event for failure in self.failures)]
        is_job = self.has_launcher or bool(self.events(LOST_PEER) or self.events(collectives.RECORDED))
        self.roster = Roster(self._files, shown, endings, is_job=is_job)
        self.ranks = defaultdict[int, Trace](Trace)
        self.unranked = Trace()
        self._gather()

    @property
    def has_failed(self) -> bool:
        return bool(self.failures or self.waiting() or self.unranked.waits)

    def events(self, kind: EventKind) -> list[Event]:
        return self._by_kind[kind]

    def is_current(self, event: Event) -> bool:
        file = event.line.file
        return file in self._files and self._runs.get(file, event.origin.run) == event.origin.run

    def by_rank(self, kind: EventKind) -> dict[int, Event]:
        """Each rank's first event of that kind."""
        ranked = ((self.roster.rank_of(event.line), event) for event in reversed(self.events(kind)))
        return {rank: event for rank, event in ranked if rank is not None}

    def waiting(self) -> set[int]:
        return {rank for rank, trace in self.ranks.items() if trace.waits}

    def last_line_of(self, rank: int) -> Line | None:
        """Its last line in a file of its own, or else its last prefixed one in a shared file."""
        own = [log for log in self.logs() if self.roster.own_file(log.name) == rank]
        written = (
            line
            for log in own
            if _is_output(log.name) and not is_manifest_of_a_rank(log.name)
            for line in log.lines(log.line_count, 1)
        )
        shared = (log for log in self.logs() if len(self.roster.ranks_in.get(log.name, ())) > 1)
        return next(written, None) or next(filter(None, (self._last_in(log, rank) for log in shared)), None)

    def logs(self) -> list[Log]:
        return [log for log in self.incident.logs if log.name in self._files]

    def _last_in(self, log: Log, rank: int) -> Line | None:
        prefix = re.compile(rb"(?m)^(?: *%d: |\[%d\] |.{0,80}?\[(?:rank ?|1,)%d\])" % (rank, rank, rank))
        blocks = list(range(log.block_holding(log.line_count) + 1))[::-1]
        for block in filter(None, map(log.block, islice(blocks, _SEARCHED_BYTES // BLOCK_BYTES))):
            for match in reversed(list(prefix.finditer(block.data))):
                (line,) = log.lines(block.first_line + block.data.count(b"\n", 0, match.start()), 1)
                if self.roster.rank_of(line) == rank:
                    return line
        return None

    def _gather(self) -> None:
        ranks_of_line = defaultdict[Line, list[int]](list)
        for rank, endings in self.roster.endings.items():
            self.ranks[rank].endings = endings
            for ending in endings:
                ranks_of_line[ending.event.line].append(rank)
        for event in self.events(LOST_PEER):
            if not re.search(_NOT_WAITING, event.message):
                self._trace_of(event).waits.append(event)
        for failure in self.failures:
            if failure.event.origin.is_kernel:
                # The kernel's event may turn out to be old, and then these stand by themselves.
                for symptom, event in (each for each in failure.explained if self.is_current(each.event)):
                    self._add_error(OwnError(event, symptom, None))
            elif failure.cause and (named := ranks_of_line.get(failure.event.line)):
                for rank in named:
                    self.ranks[rank].errors.append(OwnError(failure.event, failure.symptom, failure))
            else:
                self._add_error(OwnError(failure.event, failure.symptom, failure))

    def _add_error(self, error: OwnError) -> None:
        event, symptom, failure = error
        trace = self._trace_of(event)
        if failure and failure.cause:
            is_own = failure.cause.group not in ("of-the-job", "of-a-node")
        elif symptom is None or symptom.role != "root" or symptom.id in _SAID_OF_OTHERS:
            is_own = False
        else:
            is_own = event.line not in self.launcher_lines and not _comes_of_waiting(event, symptom, trace)
        if is_own and not event.origin.is_kernel and not re.search(_CLEAN_UP, event.message):
            trace.errors.append(error)

    def _trace_of(self, event: Event) -> Trace:
        rank = self.roster.rank_of(event.line)
        return self.unranked if rank is None else self.ranks[rank]


def _comes_of_waiting(event: Event, symptom: Symptom, trace: Trace) -> bool:
    """Whether an error only results from the rank's waiting for others.

    That is so for RCCL's general error, and for any error but ROCm's that comes after the first wait.
    """
    if not trace.waits or (symptom.is_rocms and symptom.id != "rccl"):
        return False
    first = trace.waits[0].line
    return symptom.id == "rccl" or (first.file == event.line.file and first.start < event.line.start)


def _is_output(file: str) -> bool:
    tools = r"environment|dmesg|rocminfo|amd-smi|miopen-errors|\w+-packages|hip\w+"
    return not re.search(rf"(?:^|[/\\])(?:{tools})\.rank\d", file)


def _files_of_the_last_attempt(incident: Incident, accounts: Accounts) -> dict[str, FileOrigin]:
    """The files of the job's last failed attempt, or of its last attempt if none failed."""
    attempts = {name: each.attempt for name, each in incident.files.items() if each.attempt is not None}
    failed = {line.file for line, account in accounts.lines.items() if account in ("evidence", "consequence")}
    # torchrun prints its table only when it has given up.
    has_given_up = bool(incident.events(launchers.SUMMARY))
    wanted = [attempt for name, attempt in attempts.items() if name in failed or has_given_up]
    last = max(wanted or attempts.values(), default=0)
    return {name: origin for name, origin in incident.files.items() if attempts.get(name, last) == last}
