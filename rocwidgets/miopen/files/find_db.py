"""Find-db records, old and new."""

import math
from typing import NamedTuple

from rocwidgets.common.errors import InputError
from rocwidgets.miopen.convolution import Convolution

_ALGORITHM_PREFIX = "miopenConvolution"


class Timing(NamedTuple):
    solver: str
    time_ms: float
    workspace_bytes: int
    algorithm: str


class Record(NamedTuple):
    problem: Convolution
    timings: list[Timing]

    @property
    def chosen(self) -> Timing:
        """The fastest: the order of items means nothing. A negative time marks one that did not run."""
        return min(self.timings, key=lambda timing: (timing.time_ms < 0, timing.time_ms))


def parse_record(line: str) -> Record:
    key, separator, items = line.strip().partition("=")
    if not separator or not key:
        raise InputError(f"{line.strip()[:60]!r} is not a key, '=' and solvers")
    problem = Convolution.from_whole_key(key)
    if problem is None:
        raise InputError(f"{key[:60]!r} is not a convolution key")
    return Record(problem, [parse_item(item) for item in items.removesuffix(";").split(";")])


def parse_item(item: str) -> Timing:
    """An old item is `algorithm:solver,time,workspace,...`, a new one `solver:time,workspace,algorithm`."""
    name, _, values = item.partition(":")
    fields = values.split(",")
    try:
        if name.startswith(_ALGORITHM_PREFIX):
            solver, time, workspace, _, _, *_ = fields
            return _timing(solver, time, workspace, name)
        time, workspace, algorithm = fields
        if algorithm.startswith(_ALGORITHM_PREFIX):
            return _timing(name, time, workspace, algorithm)
    except ValueError:
        pass
    raise InputError(f"{item[:60]!r} is not a solver with its time and workspace")


def _timing(solver: str, time: str, workspace: str, algorithm: str) -> Timing:
    # A record written over the end of another leaves a key inside an item.
    if not solver or "=" in solver + algorithm or math.isnan(float(time)) or int(workspace) < 0:
        raise ValueError(solver)
    return Timing(solver, float(time), int(workspace), algorithm)
