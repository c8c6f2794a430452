"""A plan for one launch's own API, card and kernel, put through the same rules as that launch."""

import math
from dataclasses import dataclass, replace

from rocwidgets.hip.launching.launch import LaunchCheck, check_launch
from rocwidgets.hip.launching.launch_rules import MAX_GRID_X, Launch, occupancy_of, resident_blocks
from rocwidgets.hip.launching.plans import DEFAULT_BLOCK, Plan, Strategy, plan_within
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE, WORK_ITEM_API

_SMALLEST_BLOCK = 64


@dataclass(frozen=True)
class FittedPlan:
    plan: Plan
    check: LaunchCheck
    """The check of the plan's first launch, whose grid is in the unit that the API takes."""

    @property
    def obstacle(self) -> str | None:
        """What some release would still refuse, or None."""
        launch = self.check.launch
        if not launch.kernel_fits:
            return f"the kernel is built for {launch.kernel.target}, not for {launch.device.target}"
        if (estimate := occupancy_of(launch)) and estimate.cannot_launch:
            return estimate.cannot_launch
        steps = (step for outcome in self.check.across_releases() for step in outcome.steps)
        broken = next((step for step in steps if step.result != "pass"), None)
        return f"it would break the rule `{broken.requirement}`: here {broken.numbers}" if broken else None


def fit_plan(elements: int, given: LaunchCheck, strategy: Strategy) -> FittedPlan:
    block = _legal_block(given.launch)
    launch = replace(given.launch, block=(block, 1, 1))
    # More rows would not help a cooperative launch, whose blocks must all be resident together.
    resident = resident_blocks(launch) if launch.is_cooperative and strategy != "2d" else None
    plan = plan_within(elements, block, strategy, most_blocks=resident or MAX_GRID_X)
    columns, rows, _ = plan.grid
    grid = (columns * block if launch.api == WORK_ITEM_API else columns, rows)
    check = check_launch(
        grid,
        block,
        launch.api,
        given.rocm,
        launch.device,
        shared_bytes=launch.shared_bytes,
        kernel=launch.kernel,
    )
    return FittedPlan(plan, check)


def _legal_block(launch: Launch) -> int:
    """The launch's own block, halved for as long as that helps the kernel's registers to fit."""
    wanted = min(math.prod(launch.block) or DEFAULT_BLOCK, launch.kernel.launch_bounds, MAX_WORKGROUP_SIZE)
    block = wanted
    while (estimate := occupancy_of(replace(launch, block=(block, 1, 1)))) and estimate.cannot_launch:
        if block <= _SMALLEST_BLOCK:
            return wanted
        block //= 2
    return block
