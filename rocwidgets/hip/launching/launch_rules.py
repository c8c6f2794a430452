"""HIP's launch checks. tables/launch-rules.csv orders them and gives each release's answer.

A cell holds an error's letter, `-` for no such check, `wrap` for a silent cut to 32 bits, or `absent` where
the API does not exist. `>N` sets the check's bound, and `?` marks one that the release may or may not make.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import ceil_div
from rocwidgets.hip.devices import Device
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.launching.occupancy import Occupancy, kernel_occupancy
from rocwidgets.hip.launching.terms import (
    ERRORS,
    GLOBAL_SIZE_LIMIT,
    MAX_WORKGROUP_SIZE,
    WORK_ITEM_API,
    Triple,
    format_triple,
)
from rocwidgets.hip.tables import read_table
from rocwidgets.hip.targets import runs_on

MAX_GRID_X = 2**31 - 1
MAX_GFX12_ROWS = 65536
COLUMNS = ("5.0", "5.5", "5.7", "6.0", "6.3", "6.4", "7", "dev")
_CELL = re.compile(r"(\??)([^>]+)(?:>(\d+))?")
_WRAPPED_AXES = {"global_size": (0, 1, 2), "global_size_x": (0,), "global_size_yz": (1, 2)}

Arguments = Literal["params", "extra", "both", "none"]


@dataclass(frozen=True)
class Launch:
    grid: Triple
    """In blocks; for hipExtModuleLaunchKernel in work-items, as that API takes it."""
    block: Triple
    api: str
    device: Device
    shared_bytes: int
    kernel: Kernel
    arguments: Arguments

    @property
    def global_size(self) -> Triple:
        (x, y, z), (width, height, depth) = self.grid, self.block
        return self.grid if self.api == WORK_ITEM_API else (x * width, y * height, z * depth)

    @property
    def is_cooperative(self) -> bool:
        return "Cooperative" in self.api

    @property
    def kernel_fits(self) -> bool:
        """Whether the kernel is built for the device. A kernel that names no target fits any."""
        return not self.kernel.target or runs_on(self.kernel.target, self.device.target)


class Step(NamedTuple):
    """One check, with its result for a launch."""

    rule: str
    test: str
    requirement: str
    numbers: str
    result: str
    """`pass`, `wrap`, `unverified`, or the error returned."""


class Outcome(NamedTuple):
    """What one generation of HIP's source does with a launch."""

    source: str
    error: str | None
    wrapped: bool
    work_items_run: int
    steps: tuple[Step, ...]


class _State(NamedTuple):
    launch: Launch
    size: Triple
    """The global size so far: a wrap changes it for the checks that follow."""
    threads: int
    bound: int


class _Test(NamedTuple):
    fails: bool
    requirement: str
    numbers: str


@cache
def apis() -> tuple[str, ...]:
    return tuple(dict.fromkeys(row["api"] for row in _rules() if row["api"] != "common"))


def has_api(api: str, column: str) -> bool:
    return not any(row["api"] == api and row[column] == "absent" for row in _rules())


def occupancy_of(launch: Launch) -> Occupancy | None:
    """None for an illegal block, a kernel built for another GPU, or a GPU whose register file is unknown."""
    kernel, device, size = launch.kernel, launch.device, math.prod(launch.block)
    if not launch.kernel_fits or not device.processor.max_waves or not 1 <= size <= MAX_WORKGROUP_SIZE:
        return None
    return kernel_occupancy(device, kernel, size, launch.shared_bytes)


def resident_blocks(launch: Launch) -> int | None:
    """How many of a cooperative launch's blocks the GPU holds at once. None where that is not known."""
    device = launch.device
    if not device.compute_units or not (estimate := occupancy_of(launch)):
        return None
    units = device.compute_units // (2 if device.processor.is_rdna and not estimate.cu_mode else 1)
    return estimate.cooperative_groups_per_unit * units


def run_checks(launch: Launch, column: str, *, doubted: bool = False) -> Outcome:
    """`doubted` applies the checks that the release may or may not make."""
    if not has_api(launch.api, column):
        raise InputError(f"api: {launch.api} does not exist before ROCm 5.5", "api")
    size, wrapped, steps = launch.global_size, False, []
    threads = math.prod(launch.block)
    if column not in ("7", "dev"):  # The older source multiplies a block's sides in 32 bits.
        threads %= 2**32
    for row in _rules():
        doubt, answer, bound = _CELL.findall(row[column])[0]
        if row["api"] not in (launch.api, "common") or answer == "-":
            continue
        test = _TESTS[row["test"]](_State(launch, size, threads, int(bound or 0)))
        if test is None:
            continue
        result = "unverified" if doubt and not doubted else ERRORS.get(answer, answer)
        rule = f"{'common' if row['api'] == 'common' else 'entry'} {row['step']}"
        steps.append(
            Step(rule, row["test"], test.requirement, test.numbers, result if test.fails else "pass")
        )
        if test.fails and result == "wrap":
            size, wrapped = _cut_to_32_bits(size, _WRAPPED_AXES[row["test"]]), True
        elif test.fails and result != "unverified":
            return Outcome(column, result, wrapped, 0, tuple(steps))
    return Outcome(column, None, wrapped, math.prod(size), tuple(steps))


@cache
def _rules() -> list[dict[str, str]]:
    return read_table("launch-rules")


def _cut_to_32_bits(sizes: Triple, axes: tuple[int, ...]) -> Triple:
    x, y, z = (size % GLOBAL_SIZE_LIMIT if axis in axes else size for axis, size in enumerate(sizes))
    return x, y, z


def _at_most(value: int, most: int, what: str) -> _Test:
    return _Test(value > most, f"{what} ≤ {most:,}", f"{value:,}")


def _global_size(state: _State, test: str, where: str) -> _Test:
    axis = max(_WRAPPED_AXES[test], key=state.size.__getitem__)
    launch, size = state.launch, state.size[axis]
    numbers = f"{size:,}"
    if launch.api != WORK_ITEM_API:
        numbers = f"{launch.grid[axis]:,} × {launch.block[axis]:,} = {numbers}"
    return _Test(size >= GLOBAL_SIZE_LIMIT, f"work-items in {where} < 2^32", numbers)


def _no_code_for_device(state: _State) -> _Test | None:
    built, device = state.launch.kernel.target, state.launch.device.target
    if not built:
        return None
    return _Test(not state.launch.kernel_fits, "the kernel is built for the GPU", f"{built} on {device}")


def _gfx12_rows(state: _State) -> _Test | None:
    if state.launch.device.processor.generation < 12:
        return None
    return _at_most(max(state.launch.grid[1:]), MAX_GFX12_ROWS, "on gfx12, blocks in y and z")


def _residency(state: _State) -> _Test | None:
    most = resident_blocks(state.launch) if state.launch.is_cooperative else None
    if most is None:
        return None
    blocks = math.prod(map(ceil_div, state.size, state.launch.block))
    return _at_most(blocks, most, "blocks, all resident at once,")


def _uniform_groups(state: _State) -> _Test | None:
    if not state.launch.kernel.uniform_groups:
        return None
    left = max(size % min(block, size) for size, block in zip(state.size, state.launch.block, strict=True))
    return _Test(left != 0, "the block divides the work-items", f"remainder {left:,}")


def _argument_form(state: _State, forbidden: Arguments, requirement: str) -> _Test | None:
    if state.launch.arguments != forbidden:
        return None
    takes_none = forbidden == "none" and state.launch.kernel.arguments == ()
    return _Test(not takes_none, requirement, f"{forbidden} given")


def _lds(state: _State, static: int, what: str) -> _Test:
    return _at_most(static + state.launch.shared_bytes, state.launch.device.processor.max_lds_bytes, what)


# A test answers None where it does not apply to the launch.
_TESTS: dict[str, Callable[[_State], _Test | None]] = {
    "no_code_for_device": _no_code_for_device,
    "gfx12_rows": _gfx12_rows,
    "global_size": lambda s: _global_size(s, "global_size", "each dimension"),
    "global_size_x": lambda s: _global_size(s, "global_size_x", "x"),
    "global_size_yz": lambda s: _global_size(s, "global_size_yz", "y and z"),
    "grid_x": lambda s: _at_most(s.launch.grid[0], MAX_GRID_X, "blocks in x"),
    "grid_yz": lambda s: _at_most(max(s.launch.grid[1:]), s.bound, "blocks in y and z"),
    "block_size": lambda s: _at_most(s.threads, MAX_WORKGROUP_SIZE, "work-items in a block"),
    "launch_bounds": lambda s: _at_most(s.threads, s.launch.kernel.launch_bounds, "launch bounds: block"),
    "zero_size": lambda s: _Test(0 in s.size, "no dimension is empty", format_triple(s.size)),
    "zero_block": lambda s: _Test(
        0 in s.launch.block, "the block is not empty", format_triple(s.launch.block)
    ),
    "dynamic_lds": lambda s: _lds(s, 0, "dynamic shared bytes"),
    "total_lds": lambda s: _lds(s, s.launch.kernel.lds_bytes, "static plus dynamic shared bytes"),
    "both_argument_forms": lambda s: _argument_form(s, "both", "kernelParams or extra, not both"),
    "no_arguments": lambda s: _argument_form(s, "none", "a kernel with parameters gets arguments"),
    "residency": _residency,
    "uniform_groups": _uniform_groups,
}
