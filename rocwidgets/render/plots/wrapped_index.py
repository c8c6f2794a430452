"""Where Im2Col writes, channel by channel, with a 64-bit index and with a 32-bit one."""

import numpy as np
from numpy.typing import NDArray

from rocwidgets.render.figures import COLOURS, Picture, canvas

_UNIT = 10**9


def plot_wrapped_index(
    channels: NDArray[np.float64], wide: NDArray[np.int64], narrow: NDArray[np.int64], elements: int
) -> Picture:
    wrong = narrow != wide
    with canvas(8, 3.2) as figure:
        axes = figure.add_axes(
            (0.08, 0.15, 0.9, 0.75), xlabel="input channel", ylabel="index, in billions of elements"
        )
        axes.set_title("Where each channel is written (executed here, in NumPy)")
        axes.axhspan(0, elements / _UNIT, color=COLOURS["ok"], alpha=0.1, linewidth=0, label="the buffer")
        axes.plot(
            channels,
            wide / _UNIT,
            color=COLOURS["info"],
            linewidth=2,
            label="int64, and int32 until it wraps",
        )
        if wrong.any():
            axes.plot(channels[wrong], narrow[wrong] / _UNIT, ".", color=COLOURS["error"], markersize=2.5)
            axes.plot([], [], color=COLOURS["error"], linewidth=2, label="int32 after it wraps")
            axes.axhline(2**31 / _UNIT, color=COLOURS["error"], linestyle="--", linewidth=1, label="2^31")
        axes.margins(x=0)
        axes.legend(loc="lower left" if wrong.any() else "upper left")
        outcome = "The 32-bit index wraps at 2^31." if wrong.any() else "The two indices agree."
        return Picture.of(figure, f"The buffer holds {elements:,} elements. {outcome}")
