"""A launch's verdict, the rules behind it, and the same launch in other releases."""

from rocwidgets.common.units import counted
from rocwidgets.hip.launching.launch import SOURCES, LaunchCheck
from rocwidgets.hip.launching.launch_rules import Outcome, Step
from rocwidgets.hip.launching.terms import WORK_ITEM_API, Triple, format_triple
from rocwidgets.render.document import (
    Banner,
    Block,
    Bullets,
    Document,
    Facts,
    Heading,
    Paragraph,
    Table,
    Tone,
)
from rocwidgets.render.views import describe

_STEP_TONES: dict[str, Tone] = {"pass": "neutral", "unverified": "warning"}


@describe.register
def _launch_check(check: LaunchCheck) -> Document:
    return [*verdict(check), *rules(check), *releases(check)]


def verdict(check: LaunchCheck) -> Document:
    launch = check.launch
    grid = counted_grid(launch.grid, "work-item" if launch.api == WORK_ITEM_API else "block")
    card, release = (" (assumed)" if name in check.assumed else "" for name in ("device", "rocm"))
    facts = [
        ("Launch", f"{launch.api}, {grid}, block {format_triple(launch.block)}"),
        ("Work-items", f"{check.work_items:,} asked for, {check.work_items_run:,} would run"),
        ("On", f"{launch.device.label}{card}, ROCm {check.rocm}{release}"),
    ]
    blocks: list[Block] = [_banner(check)]
    if check.alternatives:
        others = [_alternative(other, check) for other in check.alternatives]
        blocks.append(
            Banner("warning", "Unverified", f"ROCm {check.rocm} may instead give {'; or '.join(others)}.")
        )
    blocks.append(Facts(facts))
    return [*blocks, Bullets(check.notes)] if check.notes else blocks


def rules(check: LaunchCheck) -> Document:
    steps = check.outcome.steps
    rows = [[step.rule, step.requirement, step.numbers, step.result] for step in steps]
    return [
        Heading(f"Rule by rule, as in {SOURCES[check.outcome.source]}"),
        Table(
            ["Check", "Requires", "Here", "Result"],
            rows,
            [_STEP_TONES.get(step.result, "error") for step in steps],
        ),
    ]


def releases(check: LaunchCheck) -> Document:
    outcomes = check.across_releases()
    rows = [
        [
            SOURCES[outcome.source] + (" ←" if outcome.source == check.outcome.source else ""),
            _outcome_in_words(outcome) + (", if resident" if _rests_on_residency(outcome, check) else ""),
        ]
        for outcome in outcomes
    ]
    tones: list[Tone] = [
        "warning" if _rests_on_residency(outcome, check) else _tone(outcome) for outcome in outcomes
    ]
    return [
        Heading("The same launch across releases"),
        Table(["ROCm", "Outcome"], rows, tones),
        Paragraph("Computed from HIP's source, not run on a GPU.", muted=True),
    ]


def counted_grid(grid: Triple, unit: str) -> str:
    """`1 block`, or `512 × 2 blocks`."""
    return counted(1, unit) if grid == (1, 1, 1) else f"{format_triple(grid)} {unit}s"


def _banner(check: LaunchCheck) -> Banner:
    if check.error:
        wrap = "The size wraps at 2^32, and then the launch" if check.wrapped else "The launch"
        return Banner("error", check.error, f"{wrap} breaks {_rule_in_words(check.outcome.steps[-1])}")
    if check.wrapped:
        step = next(step for step in check.outcome.steps if step.result == "wrap")
        verb = "runs" if check.work_items_run == 1 else "run"
        ran = f"only {check.work_items_run:,} of {check.work_items:,} work-items {verb}"
        return Banner(
            "error", "Silent wrap", f"HIP returns success, but {ran}. Nothing enforces {_rule_in_words(step)}"
        )
    if not check.launch.kernel_fits:
        return Banner(
            "error", "Wrong GPU", "The sizes are legal, but the kernel is built for another target."
        )
    if step_in_doubt := check.broken_rule:
        return Banner(
            "warning", "May be refused", f"This release may enforce {_rule_in_words(step_in_doubt)}"
        )
    if check.is_residency_unchecked:
        text = "A cooperative launch must be resident all at once, which cannot be checked for this GPU."
        return Banner("warning", "May be refused", text)
    return Banner("ok", "Accepted", f"The whole grid runs: {counted(check.work_items, 'work-item')}.")


def _rule_in_words(step: Step) -> str:
    return f"the rule `{step.requirement}`: here {step.numbers}."


def _outcome_in_words(outcome: Outcome) -> str:
    if outcome.error:
        return outcome.error + (" after a wrap" if outcome.wrapped else "")
    if outcome.wrapped:
        verb = "runs" if outcome.work_items_run == 1 else "run"
        return f"silent wrap, {outcome.work_items_run:,} {verb}"
    return "success" + (" (unverified)" if _in_doubt(outcome) else "")


def _alternative(other: Outcome, check: LaunchCheck) -> str:
    what = f"a {_outcome_in_words(other)}" if other.wrapped and not other.error else _outcome_in_words(other)
    if other.source == check.outcome.source:
        return f"{what}, if it checks that `{other.steps[-1].requirement}`"
    return f"{what}, as in {SOURCES[other.source]}"


def _in_doubt(outcome: Outcome) -> bool:
    return any(step.result == "unverified" for step in outcome.steps)


def _rests_on_residency(outcome: Outcome, check: LaunchCheck) -> bool:
    return check.is_residency_unchecked and not outcome.error


def _tone(outcome: Outcome) -> Tone:
    if outcome.error:
        return "error"
    return "warning" if outcome.wrapped or _in_doubt(outcome) else "ok"
