"""Reading around only a few of many alike lines.

That reading is slow, and 512 ranks can print the same line.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rocwidgets.diagnosis.cause import Match
from rocwidgets.logs.scanning.events import Event
from rocwidgets.logs.shapes import message_shape

T = TypeVar("T")

_FIRST, _LAST = 12, 4
_MOST_SHAPES = 50


def look_into(events: Iterable[Event], look: Callable[[Event], T]) -> list[tuple[Event, T]]:
    """Each event with what `look` finds around it.

    Of events that differ only in their numbers, the first and the last few are looked into. Those between
    share the result of the one before them.
    """
    by_shape = defaultdict[str, list[Event]](list)
    for event in (events := list(events)):
        by_shape[message_shape(event.message)].append(event)
    groups = list(by_shape.values())
    results: dict[Event, T] = {}
    for alike in groups[: _MOST_SHAPES - _LAST] + groups[_MOST_SHAPES - _LAST :][-_LAST:]:
        for index, event in enumerate(alike):
            is_between = _FIRST <= index < len(alike) - _LAST
            results[event] = results[alike[index - 1]] if is_between else look(event)
    return [(event, results[event]) for event in events if event in results]


def judge_each(events: Iterable[Event], judge: Callable[[Event], Match | None]) -> Iterator[Match]:
    for event, match in look_into(events, judge):
        if match:
            yield match if match.event is event else match._replace(event=event, also=())
