"""A launch plan, with its code."""

from rocwidgets.common.units import counted
from rocwidgets.hip.launching.plan_fitting import FittedPlan
from rocwidgets.hip.launching.plans import Plan
from rocwidgets.hip.launching.terms import WORK_ITEM_API
from rocwidgets.render.document import Banner, Block, Code, Details, Document, Paragraph
from rocwidgets.render.views import describe
from rocwidgets.render.views.launch import counted_grid

STRATEGY_NAMES = {"stride": "Capped grid with a stride loop", "chunks": "Several launches", "2d": "2-D grid"}


@describe.register
def _plan(plan: Plan) -> Document:
    grid = f"{counted_grid(plan.grid, 'block')} of {plan.block:,}"
    return [Paragraph(f"{_summary(plan, grid)} Every release's rules accept the code below."), *_code(plan)]


@describe.register
def _fitted(fitted: FittedPlan) -> Document:
    plan, launch = fitted.plan, fitted.check.launch
    if fitted.obstacle:
        return [
            Banner("error", "No plan works", f"With this strategy, API, card and kernel, {fitted.obstacle}.")
        ]
    if launch.api == WORK_ITEM_API:
        grid = f"{counted_grid(launch.grid, 'work-item')} in blocks of {plan.block:,}"
    else:
        grid = f"{counted_grid(launch.grid, 'block')} of {plan.block:,}"
    acceptance = (
        "Whether all its blocks can be resident at once is not known for this GPU, so it may be refused."
        if fitted.check.is_residency_unchecked
        else f"Every release's rules accept it from {launch.api} on {launch.device.label}."
    )
    blocks: list[Block] = [Paragraph(f"{_summary(plan, grid)} {acceptance}")]
    if launch.api != "hipLaunchKernel" or launch.shared_bytes:
        text = "The code makes a plain launch of that size: it counts blocks, and asks for no dynamic LDS."
        blocks.append(Paragraph(text, muted=True))
    return [*blocks, *_code(plan)]


def _summary(plan: Plan, grid: str) -> str:
    launches = counted(plan.launches, "launch", "launches")
    bound = "up to " if plan.launches > 1 else ""
    visits = "the one element once" if plan.elements == 1 else f"{plan.elements:,} elements once each"
    return f"{STRATEGY_NAMES[plan.strategy]}: {launches} of {bound}{grid}. It visits {visits}."


def _code(plan: Plan) -> Document:
    return [Code(plan.hip), Details("For AMDGPU.jl", [Code(plan.julia)])]
