"""The plots of a batch summary."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.ticker import MaxNLocator

from rocwidgets.render.figures import COLOURS, INK, Picture, canvas

_SERIES = [
    COLOURS["info"],
    COLOURS["warning"],
    COLOURS["ok"],
    "#9a63d4",
    COLOURS["error"],
    "#1fa5b0",
    "#b5838d",
]


def stacked_counts(
    rows: Sequence[str], columns: Sequence[str], counts: Sequence[Sequence[int]], *, muted: str
) -> Picture:
    """One bar a row, split by column. The column called `muted` is grey."""
    totals = [sum(row) for row in counts]
    with canvas(9.5, 0.75 + 0.27 * len(rows)) as figure:
        figure.set_layout_engine("constrained")
        axes = figure.subplots()
        for (index, column), colour in zip(enumerate(columns), cycle(_SERIES)):
            bars = axes.barh(
                range(len(rows)),
                [row[index] for row in counts],
                left=[sum(row[:index]) for row in counts],
                height=0.68,
                color=(COLOURS["neutral"], 0.45) if column == muted else colour,
                label=column,
            )
        axes.bar_label(bars, [f"{total:,}" for total in totals], padding=4, color=INK)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlim=(0, max(totals) * 1.08), ylim=(len(rows) - 0.4, -0.6), xlabel="incidents")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.tick_params(axis="y", length=0)
        figure.legend(loc="outside right upper")
        return Picture.of(figure, ", ".join(f"{row}: {n:,}" for row, n in zip(rows, totals, strict=True)))
