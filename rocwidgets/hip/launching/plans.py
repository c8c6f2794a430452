"""Launches that cover any number of elements with a grid that is legal in every release."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import ceil_div, parse_integer
from rocwidgets.common.result import Result
from rocwidgets.hip.launching.launch import longest_launch
from rocwidgets.hip.launching.launch_rules import MAX_GRID_X
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE, Triple
from rocwidgets.hip.sources import fill_template

# The code indexes with a signed 64-bit integer, and a stride must still fit above the last element.
MAX_ELEMENTS = 2**63 - 2**33
MAX_ROWS = 65535
DEFAULT_BLOCK = 256

Strategy = Literal["stride", "chunks", "2d"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)


@dataclass(frozen=True)
class Plan(Result):
    strategy: Strategy
    elements: int
    block: int
    grid: Triple
    launches: int

    @property
    def hip(self) -> str:
        """HIP C++ that fills an array by this plan."""
        return self._source("hip")

    @property
    def julia(self) -> str:
        """The same for AMDGPU.jl."""
        return self._source("jl")

    def each_launch(self) -> Iterator[tuple[int, Triple]]:
        """The first element and the grid of each launch."""
        chunk = self.grid[0] * self.block
        for first in range(0, self.launches * chunk, chunk):
            yield first, (min(self.grid[0], ceil_div(self.elements - first, self.block)), self.grid[1], 1)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"grid": list(self.grid), "hip": self.hip, "julia": self.julia}

    def _source(self, suffix: str) -> str:
        columns, rows, _ = self.grid
        name = f"{self.strategy}.{suffix}"
        return fill_template(name, elements=self.elements, block=self.block, columns=columns, rows=rows)


def plan_launch(elements: int | str, block: int | str = DEFAULT_BLOCK, strategy: Strategy = "stride") -> Plan:
    """A capped grid with a stride loop (`stride`), several launches (`chunks`), or a 2-D grid (`2d`)."""
    return plan_within(
        parse_integer(elements, "elements", minimum=1, maximum=MAX_ELEMENTS),
        parse_integer(block, "block", minimum=1, maximum=MAX_WORKGROUP_SIZE),
        strategy,
    )


def plan_within(
    elements: int, block: int, strategy: Strategy, bits: int = 32, most_blocks: int = MAX_GRID_X
) -> Plan:
    """A plan for a machine whose global size has `bits` bits. With few bits, a plan can be run in full."""
    needed = ceil_div(elements, block)
    most = min(longest_launch(block, bits) // block, most_blocks)
    pieces = ceil_div(needed, most)
    if strategy == "stride":
        return Plan(strategy, elements, block, (min(needed, most), 1, 1), 1)
    if strategy == "chunks":
        return Plan(strategy, elements, block, (min(needed, most), 1, 1), pieces)
    if strategy != "2d":
        raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}", "strategy")
    if pieces > MAX_ROWS:
        raise InputError(
            f"strategy: a 2-D grid would need {pieces:,} rows, and {MAX_ROWS:,} is the most", "strategy"
        )
    return Plan(strategy, elements, block, (ceil_div(needed, pieces), pieces, 1), 1)
