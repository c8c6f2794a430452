"""Waves per SIMD against one resource, with the kernel's own point marked."""

from dataclasses import replace
from typing import Any

from rocwidgets.hip.kernels import MAX_WORKGROUP_SIZE
from rocwidgets.hip.occupancy import MAX_VGPRS, Occupancy
from rocwidgets.hip.targets import processor
from rocwidgets.render.figures import COLOURS, Picture, canvas

RESOURCE_NAMES = {"workgroup_size": "block size", "vgprs": "VGPRs", "lds_bytes": "LDS bytes"}


def plot_occupancy(estimate: Occupancy, resource: str) -> Picture:
    chip = processor(estimate.arch)
    most, step = {
        "workgroup_size": (MAX_WORKGROUP_SIZE, 32),
        "vgprs": (MAX_VGPRS, 4),
        "lds_bytes": (chip.max_lds_bytes, chip.max_lds_bytes // 128),
    }[resource]
    present: int = getattr(estimate, resource)
    values = sorted({1, min(present, most), *range(step, most + 1, step)})
    changes: list[dict[str, Any]] = [{resource: value} for value in values]
    waves = [replace(estimate, **change).waves_per_simd for change in changes]
    name = RESOURCE_NAMES[resource]
    with canvas(3.3, 2.2) as figure:
        axes = figure.add_axes((0.16, 0.2, 0.76, 0.74))
        # A limit holds up to and including its boundary, so each step ends at its sample.
        axes.step(values, waves, where="pre", color=COLOURS["info"], linewidth=1.6)
        axes.plot(
            min(present, most),
            estimate.waves_per_simd,
            "o",
            color=COLOURS["warning"],
            clip_on=False,
            zorder=3,
        )
        axes.set(xlim=(0, most), ylim=(0, chip.max_waves * 1.06), xlabel=name, ylabel="waves per SIMD")
        ticks = range(0, most + 1, most // 4)
        axes.set_xticks(ticks, [f"{tick // 1024} Ki" if tick > 1024 else str(tick) for tick in ticks])
        axes.set_yticks(range(0, chip.max_waves + 1, 2 if chip.max_waves <= 10 else 4))
        axes.grid(visible=True)
        span = f"from {min(waves)} to {max(waves)}"
        return Picture.of(
            figure, f"Waves per SIMD against {name}: {estimate.waves_per_simd} at {present:,}, {span} in all."
        )
