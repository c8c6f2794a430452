"""GEMM's workspace against one dimension, with the overflow limit, the cap and the card's memory."""

import math

from matplotlib.axes import Axes

from rocwidgets.common.units import UNITS, format_bytes
from rocwidgets.miopen.convolution import DIRECTIONS
from rocwidgets.miopen.growth import Growth, growth_of
from rocwidgets.miopen.resizing import DIMENSIONS
from rocwidgets.miopen.sizing import Sizing
from rocwidgets.render.figures import COLOURS, INK, Picture, canvas

_TICKS = 6


def plot_workspace(sizing: Sizing, dimension: str = "size") -> Picture:
    growth = growth_of(sizing, dimension)
    name = DIMENSIONS[dimension]
    with canvas(6.6, 3.3) as figure:
        axes = figure.add_axes((0.11, 0.14, 0.86, 0.68))
        _curves(axes, growth)
        _limits(axes, growth)
        axes.set_xlabel(name)
        figure.legend(loc="upper left", ncols=3, columnspacing=1.2, handlelength=1.6, fontsize=8.5)
        return Picture.of(figure, _caption(growth, name))


def _curves(axes: Axes, growth: Growth) -> None:
    # Plotting logarithms on plain axes draws in half the time of matplotlib's log scale.
    across, here = _logs(growth.values), growth.values.index(growth.present)
    curves = [(growth.total_bytes, "tensors + workspace", INK, 1.2)]
    if any(growth.workspace_bytes):
        curves.insert(0, (growth.workspace_bytes, f"{growth.solver} workspace", COLOURS["info"], 2))
    for sizes, label, colour, width in curves:
        axes.plot(
            across, _logs(sizes), color=colour, linewidth=width, label=label, marker="o", markevery=[here]
        )
    heights = _logs(
        [
            *(size for sizes, *_ in curves for size in sizes),
            *filter(None, [growth.cap_bytes, growth.memory_bytes]),
        ]
    )
    low, high = min(heights) - 1, max(heights) + 1
    axes.set(xlim=(across[0], max(across[-1], across[0] + 1)), ylim=(low, high))
    powers = _powers(across[0], across[-1])
    axes.set_xticks(powers, [f"{2**power:,}" if power < 24 else f"2^{power}" for power in powers])
    powers = _powers(low, high)
    axes.set_yticks(powers, list(map(_round_size, powers)))
    axes.grid(visible=True)


def _limits(axes: Axes, growth: Growth) -> None:
    if growth.overflows_from:
        start = math.log2(growth.overflows_from)
        axes.axvline(
            start, color=COLOURS["error"], linewidth=1.2, label=f"overflow from {growth.overflows_from:,}"
        )
        end = math.log2(growth.over_cap_from or growth.values[-1])
        if start < end:
            axes.axvspan(start, end, color=COLOURS["error"], alpha=0.14, linewidth=0)
    for size, label, colour in [
        (growth.cap_bytes, "cap", COLOURS["warning"]),
        (growth.memory_bytes, "card's memory", COLOURS["ok"]),
    ]:
        if size:
            named = f"{label}, {format_bytes(size)}"
            axes.axhline(math.log2(size), color=colour, linewidth=1.2, linestyle="--", label=named)


def _logs(numbers: list[int]) -> list[float]:
    return list(map(math.log2, numbers))


def _powers(low: float, high: float) -> list[int]:
    step = max(1, math.ceil((high - low) / _TICKS))
    return list(range(math.ceil(max(low, 0) / step) * step, math.floor(high) + 1, step))


def _round_size(power: int) -> str:
    if power >= 70:
        return f"2^{power} B"
    return next(
        (f"{2**power // scale} {unit}" for unit, scale in UNITS.items() if 2**power >= scale), f"{2**power} B"
    )


def _caption(growth: Growth, name: str) -> str:
    size = growth.workspace_bytes[growth.values.index(growth.present)]
    sentences = [
        f"The {DIRECTIONS[growth.direction]} pass needs a GEMM workspace of {format_bytes(size)} "
        f"at {name} {growth.present:,}."
    ]
    if growth.overflows_from:
        reached = not growth.over_cap_from or growth.overflows_from < growth.over_cap_from
        verb = "overflows" if reached else "would overflow, but for the cap,"
        sentences.append(f"A 32-bit index {verb} from {growth.overflows_from:,}.")
    if growth.over_cap_from:
        sentences.append(f"It is over the cap from {growth.over_cap_from:,}.")
    if growth.too_big_from:
        sentences.append(f"With the tensors it exceeds the card from {growth.too_big_from:,}.")
    return " ".join(sentences)
