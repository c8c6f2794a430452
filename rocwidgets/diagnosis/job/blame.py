"""What stopped a job, as one step of the search for its culprit finds it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from rocwidgets.diagnosis.engine.failures import Failure
from rocwidgets.diagnosis.findings import Confidence
from rocwidgets.logs.lines import Line
from rocwidgets.logs.scanning.events import Event


class Blame(NamedTuple):
    ranks: list[int]
    """The ranks at fault. Empty where only a node is, or nobody."""
    how: str
    event: Event
    """The line that shows what happened."""
    failure: Failure | None = None
    """The failure that the engine made of that line, if any."""
    cause: str | None = None
    """The id of the cause to give it. With no cause and no failure, it is `undetermined`."""
    symptom: str = "process-exit"
    detail: str = ""
    also: Sequence[Line] = ()
    facts: Mapping[str, Any] = MappingProxyType({})
    confidence: Confidence = "certain"
    hosts: Sequence[str] = ()
    """The nodes at fault, if any."""
    is_everyones: bool = False
    is_nobodys: bool = False
    """Whether no rank or node is at fault, as at a time limit. `how` is then a whole sentence."""
