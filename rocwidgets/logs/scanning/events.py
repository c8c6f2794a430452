"""What a scan looks for, and what it finds."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from rocwidgets.logs.lines import Line
from rocwidgets.logs.origins.origin import Origin
from rocwidgets.logs.scanning.triggers import Trigger

_MOST_TRIED = 8


@dataclass(frozen=True, eq=False)
class EventKind:
    """A kind of line. The scanner finds the lines that hold a trigger; `pattern` and `accept` then decide."""

    name: str
    triggers: Sequence[str | Trigger]
    pattern: str | None = None
    """Searched for in the line's message, which has single spaces. With no pattern, a trigger is enough."""
    accept: Callable[[re.Match[str]], object] | None = None
    limit: int | None = None
    """For a line that healthy logs are full of: how many to read in one incident."""
    past_limit: Literal["ignore", "count", "count a flood"] = "ignore"
    """What becomes of later lines. "count a flood" counts only the triggers' literals, which is quicker."""
    numbers_decide: bool = False
    """Whether a line's numbers can decide if it matches.

    If not, once many lines of one shape gave the same answer, the rest of that shape are not tried.
    """
    keeps_each: bool = False
    """Whether repeats are kept and not only counted, as for a line that a launcher prints for each rank."""
    may_wrap: bool = True
    """Whether the pattern may go on over a line end."""
    sees_prefixes: bool = False
    """Whether the pattern is also tried on the line with its prefixes."""

    @cached_property
    def all_triggers(self) -> tuple[Trigger, ...]:
        return tuple(Trigger(each) if isinstance(each, str) else each for each in self.triggers)

    def match(self, line: Line) -> re.Match[str] | None:
        found = next(self.matches(line.message), None)
        if found is None and self.sees_prefixes:
            return next(chain(self.matches(line.message_with_prefixes), self.matches(line.text)), None)
        return found

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """The accepted matches. Only the first few are tried, since `accept` may read the whole line."""
        for match in islice(self._compiled.finditer(text), _MOST_TRIED):
            if self.accept is None or self.accept(match):
                yield match

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        plain = "|".join(re.escape(each.literal) + each.followed_by for each in self.all_triggers)
        return re.compile(self.pattern or plain)


@dataclass(frozen=True, eq=False)
class Event:
    """A line that matched a kind, with the process that printed it."""

    kind: EventKind
    line: Line
    match: re.Match[str]
    origin: Origin
    count: int = 1
    """How many lines the event stands for: its own, and the repeats that were not kept."""
    wrapped_onto: tuple[Line, ...] = ()
    """The following lines that the match needed."""

    def __getitem__(self, group: str) -> str:
        """The text of a named group. Empty if the pattern has no such group, or the group did not match."""
        return self.match.groupdict().get(group) or ""

    @property
    def facts(self) -> dict[str, str | int]:
        return facts_of(self.match)

    @property
    def message(self) -> str:
        """The line's message, with the lines that it wrapped onto."""
        return self.match.string

    def is_in_run_of(self, other: "Event") -> bool:
        return self.line.file == other.line.file and self.origin.run == other.origin.run

    def shares_process_with(self, other: "Event") -> bool:
        """Whether both are in one run of one file, and nothing tells their processes apart."""
        return self.is_in_run_of(other) and self.origin.may_be(other.origin)


def facts_of(match: re.Match[str]) -> dict[str, str | int]:
    """The named groups, with integers converted. A very long one stays text, since `int` may refuse it."""
    return {
        name: int(value) if value.removeprefix("-").isdecimal() and len(value) <= 100 else value
        for name, value in match.groupdict().items()
        if value
    }
