"""Waves per SIMD against one resource, with the kernel's own point marked."""

import io
import threading
from dataclasses import replace
from functools import cache
from typing import Any, cast

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imsave

from rocwidgets.hip.launching.occupancy import MAX_VGPRS, Occupancy
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.hip.targets import processor
from rocwidgets.render.figures import COLOURS, CSS_PIXELS_PER_INCH, Picture, canvas

RESOURCE_NAMES = {"workgroup_size": "block size", "vgprs": "VGPRs", "lds_bytes": "LDS bytes"}

_INCHES = (3.3, 2.2)


def plot_occupancy(estimate: Occupancy, resource: str) -> Picture:
    chip, name = processor(estimate.arch), RESOURCE_NAMES[resource]
    most, step = {
        "workgroup_size": (MAX_WORKGROUP_SIZE, 32),
        "vgprs": (MAX_VGPRS, 4),
        "lds_bytes": (chip.max_lds_bytes, chip.max_lds_bytes // 128),
    }[resource]
    present: int = getattr(estimate, resource)
    point = min(present, most), estimate.waves_per_simd
    values = sorted({1, point[0], *range(step, most + 1, step)})
    changes: list[dict[str, Any]] = [{resource: value} for value in values]
    waves = [replace(estimate, **change).waves_per_simd for change in changes]
    return Picture(
        _frame(name, most, chip.max_waves).png(values, waves, point),
        round(_INCHES[0] * CSS_PIXELS_PER_INCH),
        f"Waves per SIMD against {name}: {point[1]} at {present:,}; overall {min(waves)} to {max(waves)}.",
    )


class _Frame:
    """Axes that are drawn once and reused, since ticks and labels take far longer to draw than a curve."""

    def __init__(self, name: str, most: int, max_waves: int) -> None:
        self._lock = threading.Lock()
        with canvas(*_INCHES) as figure:
            self._axes = axes = figure.add_axes((0.16, 0.2, 0.76, 0.74))
            axes.set(xlim=(0, most), ylim=(0, max_waves * 1.06), xlabel=name, ylabel="waves per SIMD")
            ticks = range(0, most + 1, most // 4)
            axes.set_xticks(ticks, [f"{tick // 1024} Ki" if tick > 1024 else str(tick) for tick in ticks])
            axes.set_yticks(range(0, max_waves + 1, 2 if max_waves <= 10 else 4))
            axes.grid(visible=True)
            # A limit holds up to and including its boundary, so each step ends at its sample.
            (self._curve,) = axes.step([], [], where="pre", color=COLOURS["info"], linewidth=1.6)
            (self._point,) = axes.plot([], [], "o", color=COLOURS["warning"], clip_on=False)
            self._canvas = cast(Any, FigureCanvasAgg(figure))  # its drawing methods are untyped
            self._canvas.draw()
            self._empty = self._canvas.copy_from_bbox(figure.bbox)

    def png(self, values: list[int], waves: list[int], point: tuple[int, int]) -> bytes:
        buffer = io.BytesIO()
        with self._lock:
            self._curve.set_data(values, waves)
            self._point.set_data(point[:1], point[1:])
            self._canvas.restore_region(self._empty)
            self._axes.draw_artist(self._curve)
            self._axes.draw_artist(self._point)
            imsave(buffer, self._canvas.buffer_rgba(), format="png", pil_kwargs={"compress_level": 3})
        return buffer.getvalue()


_frame = cache(_Frame)
