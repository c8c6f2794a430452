"""Whether HIP accepts a launch, in which releases, and how much of it runs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import ceil_div, parse_integer
from rocwidgets.common.result import Result
from rocwidgets.common.sizes import parse_sizes
from rocwidgets.hip.devices import Device, find_device
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.launching import launch_rules as rules
from rocwidgets.hip.launching.launch_rules import Arguments, Launch, Outcome, Step
from rocwidgets.hip.launching.terms import GLOBAL_SIZE_LIMIT, WORK_ITEM_API, Triple
from rocwidgets.hip.releases import DEFAULT_RELEASE, Release, ReleaseLike

LARGEST_INPUT = 2**64
DEFAULT_DEVICE = "gfx90a"
DEVELOPMENT = "dev"
# What each column of the rule table stands for.
SOURCES = {
    "5.0": "5.0–5.4",
    "5.5": "5.5–5.6",
    "5.7": "5.7",
    "6.0": "6.0–6.2",
    "6.3": "6.3",
    "6.4": "6.4 (staging branch)",
    "7": "7.0–7.13 (2025 source)",
    "dev": "from 7.14 (2026 source)",
}
# The first release with the source of 2026, which refuses an oversized grid again.
_FIRST_FROM_2026 = (7, 14)
_FIRST_RELEASES = {
    _FIRST_FROM_2026: "dev",
    (7, 0): "7",
    (6, 4): "6.4",
    (6, 3): "6.3",
    (6, 0): "6.0",
    (5, 7): "5.7",
    (5, 5): "5.5",
}
# No tag from 6.4 on could be read, so such a release may follow a neighbouring column.
_NEIGHBOURS = {"6.4": ("6.3", "7"), "7": ("6.4", "dev"), "dev": ("7",)}
_API_ALIASES = {"<<<>>>", "chevrons", "hiplaunchkernelggl", "hipextlaunchkernel"}

Dimensions = int | str | Iterable[int | str]


@dataclass(frozen=True)
class LaunchCheck(Result):
    launch: Launch
    rocm: str
    outcome: Outcome
    alternatives: list[Outcome]
    """Other outcomes, where this release's behaviour is unverified."""
    notes: list[str]
    assumed: frozenset[str] = frozenset()
    """Which of `device` and `rocm` nobody gave."""

    @property
    def error(self) -> str | None:
        return self.outcome.error

    @property
    def wrapped(self) -> bool:
        return self.outcome.wrapped

    @property
    def work_items(self) -> int:
        return math.prod(self.launch.global_size)

    @property
    def work_items_run(self) -> int:
        return self.outcome.work_items_run

    @property
    def is_sound(self) -> bool:
        return not (self.error or self.wrapped)

    @property
    def is_residency_unchecked(self) -> bool:
        """A cooperative launch of several blocks may not fit a GPU whose size is not known."""
        launch = self.launch
        several = self.work_items > math.prod(launch.block)
        return launch.is_cooperative and several and rules.resident_blocks(launch) is None

    @property
    def broken_rule(self) -> Step | None:
        """The first check that the launch did not pass."""
        return next((step for step in self.outcome.steps if step.result != "pass"), None)

    def across_releases(self) -> list[Outcome]:
        columns = [column for column in rules.COLUMNS if rules.has_api(self.launch.api, column)]
        return [rules.run_checks(self.launch, column) for column in columns]

    def to_dict(self) -> dict[str, Any]:
        def brief(outcome: Outcome) -> dict[str, Any]:
            return {name: getattr(outcome, name) for name in ("source", "error", "wrapped", "work_items_run")}

        launch = self.launch
        return {
            "api": launch.api,
            "rocm": self.rocm,
            "device": launch.device.name,
            "grid": list(launch.grid),
            "block": list(launch.block),
            "work_items": self.work_items,
            **brief(self.outcome),
            "rules": [step._asdict() for step in self.outcome.steps],
            "alternatives": list(map(brief, self.alternatives)),
            "releases": list(map(brief, self.across_releases())),
            "notes": self.notes,
            "assumed": sorted(self.assumed),
        }


def check_launch(
    grid: Dimensions,
    block: Dimensions,
    api: str = "hipLaunchKernel",
    rocm: ReleaseLike | None = None,
    device: Device | str | None = None,
    *,
    shared_bytes: int | str = 0,
    static_lds_bytes: int | str | None = None,
    launch_bounds: int | str | None = None,
    uniform_groups: bool | None = None,
    arguments: Arguments = "params",
    kernel: Kernel | None = None,
) -> LaunchCheck:
    """Put a launch through HIP's checks, in order.

    `grid` counts blocks, but work-items for hipExtModuleLaunchKernel. `kernel` is one from a code object;
    `static_lds_bytes`, `launch_bounds` and `uniform_groups` stand in for it or override it.
    """
    kernel = kernel or Kernel()
    if static_lds_bytes is not None:
        kernel = replace(kernel, lds_bytes=parse_integer(static_lds_bytes, "static_lds_bytes"))
    if launch_bounds is not None:
        kernel = replace(kernel, launch_bounds=parse_integer(launch_bounds, "launch_bounds", minimum=1))
    if uniform_groups is not None:
        kernel = replace(kernel, uniform_groups=uniform_groups)
    if arguments not in get_args(Arguments):
        raise InputError(f"arguments must be one of {', '.join(get_args(Arguments))}", "arguments")
    launch = Launch(
        parse_dimensions(grid, "grid"),
        parse_dimensions(block, "block"),
        api_named(api),
        find_device(device or DEFAULT_DEVICE),
        parse_integer(shared_bytes, "shared_bytes", maximum=LARGEST_INPUT),
        kernel,
        arguments,
    )
    release = _release(rocm)
    column = _column(release)
    outcome = rules.run_checks(launch, column)
    alternatives = _alternatives(launch, outcome, _NEIGHBOURS.get(column, ()) if release else ())
    notes = [*_release_notes(release), *_input_notes(launch)]
    if not outcome.error:
        notes += _acceptance_notes(launch)
    assumed = frozenset(name for name, missing in [("device", not device), ("rocm", rocm is None)] if missing)
    return LaunchCheck(launch, str(release or DEVELOPMENT), outcome, alternatives, notes, assumed)


def grid_for(elements: int, block: Triple, api: str) -> Triple:
    """The 1-D grid that gives each element a work-item, in the unit that `api` takes."""
    blocks = ceil_div(elements, max(math.prod(block), 1))
    return (blocks * block[0], block[1], block[2]) if api == WORK_ITEM_API else (blocks, 1, 1)


def longest_launch(block: int, bits: int = 32) -> int:
    """The most work-items that whole blocks can put in one dimension."""
    return ((1 << bits) - 1) // block * block


def api_named(name: str) -> str:
    folded = str(name).strip().lower()
    known = {api.lower(): api for api in rules.apis()} | dict.fromkeys(_API_ALIASES, "hipLaunchKernel")
    if folded not in known:
        raise InputError(f"api: {str(name)[:40]!r} is not one of {', '.join(rules.apis())}", "api")
    return known[folded]


def parse_dimensions(value: Dimensions, field: str) -> Triple:
    """From a number, up to three of them, or text: `4,194,304`, `64 x 4`, `(64, 4, 1)`, `64,4,1`."""
    sizes = parse_sizes(value, field, maximum=LARGEST_INPUT)
    if not 1 <= len(sizes) <= 3:
        raise InputError(f"{field} takes one to three sizes, not {len(sizes)}", field)
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


def _release(rocm: ReleaseLike | None) -> Release | None:
    """None stands for the development branch."""
    if str(rocm).strip().lower() == DEVELOPMENT:
        return None
    return DEFAULT_RELEASE if rocm is None else Release.parse(rocm)


def _column(release: Release | None) -> str:
    if release is None:
        return DEVELOPMENT
    return next((column for first, column in _FIRST_RELEASES.items() if release >= first), "5.0")


def _alternatives(launch: Launch, outcome: Outcome, neighbours: Iterable[str]) -> list[Outcome]:
    """The distinct other outcomes, from the neighbouring columns and from the checks that are in doubt."""
    seen = {(outcome.error, outcome.work_items_run): outcome}
    for column in (outcome.source, *neighbours):
        for doubted in (False, True):
            other = rules.run_checks(launch, column, doubted=doubted)
            seen.setdefault((other.error, other.work_items_run), other)
    return [other for other in seen.values() if other is not outcome]


def _release_notes(release: Release | None) -> Iterator[str]:
    if release and release < (5, 0):
        yield (
            f"The source of ROCm {release} was not read, so the rules of 5.0 stand in. Users of 4.1 saw "
            "oversized grids wrap with no error."
        )
    if release and release >= _FIRST_FROM_2026:
        yield f"That ROCm {release} follows the source of 2026 is inferred from dates, and unverified."
    elif release and release >= (6, 4):
        yield "No release tag from 6.4 on could be read, so which rules such a release follows is unverified."


def _input_notes(launch: Launch) -> Iterator[str]:
    chip, built_for = launch.device.processor, launch.kernel.target
    if not chip.known_lds_bytes:
        yield f"The LDS of {chip.name} is not in the device table: {chip.max_lds_bytes:,} bytes are assumed."
    if not launch.kernel_fits:
        yield f"The kernel is built for {built_for}, so it would not load on {launch.device.target}."
    if launch.api != WORK_ITEM_API and max(launch.grid) >= 2**32:
        yield "A grid dimension is a 32-bit argument: C would drop this one's top bits before HIP saw it."


def _acceptance_notes(launch: Launch) -> Iterator[str]:
    """What could still go wrong with a launch that the rules accept."""
    sizes = [size % GLOBAL_SIZE_LIMIT for size in launch.global_size]
    if launch.device.processor.generation >= 12 and sizes[1] > rules.MAX_GFX12_ROWS * launch.block[1]:
        yield "On gfx1201, blocks beyond 65,536 in y were reported to be skipped with no error."
    if launch.is_cooperative:
        if not launch.device.compute_units:
            yield "Name a card whose compute units are known, or give rocminfo's text, to check residency."
        yield "A device without cooperative launch returns hipErrorLaunchFailure."
    partial = any(size % min(block, size) for size, block in zip(sizes, launch.block, strict=True))
    if partial and not launch.kernel.uniform_groups:
        yield "The last block is partial: from 5.7 a kernel with uniform groups gets hipErrorInvalidValue."
