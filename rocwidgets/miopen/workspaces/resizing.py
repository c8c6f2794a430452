"""The largest batch, image or tile of a convolution that passes a test."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from rocwidgets.common.integers import ceil_div
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.shape import Sizes, crossed

IsSafe = Callable[[Convolution], bool]

DIMENSIONS = {
    "size": "image side",
    "height": "height",
    "width": "width",
    "depth": "depth",
    "batch": "batch",
    "in_channels": "input channels",
    "out_channels": "output channels",
}
_AXES = {"depth": -3, "height": -2, "width": -1}


class Tiling(NamedTuple):
    axis: str
    tiles: int
    size: int
    step: int
    """From one tile's start to the next one's. A stride larger than the filter leaves a gap between tiles."""
    overlap: int
    """Input positions that neighbouring tiles share, so that their outputs join exactly."""


def dimension_of(conv: Convolution, dimension: str) -> int:
    if dimension == "size":
        return max(conv.input_size[-2:])
    return conv.input_size[_AXES[dimension]] if dimension in _AXES else int(getattr(conv, dimension))


def with_dimension(conv: Convolution, dimension: str, value: int) -> Convolution:
    """`size` is the longer side of the image; the other keeps its proportion."""
    sizes = list(conv.input_size)
    if dimension == "size":
        longest = dimension_of(conv, "size")
        sizes[-2:] = (max(1, side * value // longest) for side in sizes[-2:])
    elif dimension in _AXES:
        sizes[_AXES[dimension]] = value
    else:
        step = conv.groups if dimension != "batch" else 1
        return conv.resized(**{dimension: ceil_div(value, step) * step})
    return conv.resized(input_size=tuple(sizes))


def largest_safe(conv: Convolution, dimension: str, is_safe: IsSafe, most: int | None = None) -> int | None:
    """The largest safe value of a dimension, up to `most` or its present value. None if 1 is unsafe."""
    low, high = 0, most or dimension_of(conv, dimension)
    while low < high:
        middle = (low + high + 1) // 2
        if is_safe(with_dimension(conv, dimension, middle)):
            low = middle
        else:
            high = middle - 1
    return low or None


def largest_safe_size(conv: Convolution, is_safe: IsSafe) -> Sizes | None:
    side = largest_safe(conv, "size", is_safe)
    return with_dimension(conv, "size", side).input_size if side else None


def tiling(conv: Convolution, is_safe: IsSafe) -> Tiling | None:
    """The fewest equal strips along the longest axis. The input is padded first, so the strips need none."""
    if conv.transposed or prod(conv.input_size) == 1:
        return None
    axis = max(list(_AXES)[-len(conv.input_size) :], key=lambda name: dimension_of(conv, name))
    index = _AXES[axis]
    stride, reach, outputs = conv.stride[index], conv.filter_reach[index], conv.output_size[index]
    padding = list(conv.padding)
    padding[index] = 0
    most = largest_safe(conv.resized(padding=tuple(padding)), axis, is_safe)
    if most is None or most < reach:
        return None
    # One tile would do if only the end that the stride skips is too much, but that would be no split.
    tiles = max(2, ceil_div(outputs, (most - reach) // stride + 1))
    if tiles > outputs:
        return None
    step = ceil_div(outputs, tiles) * stride
    return Tiling(axis, tiles, step - stride + reach, step, max(0, reach - stride))


def smaller_shapes(conv: Convolution, is_safe: IsSafe) -> list[str]:
    """Sentences that give the largest safe batch, input and tiling, where each exists."""
    remedies = []
    if conv.batch > 1 and (batch := largest_safe(conv, "batch", is_safe)):
        remedies.append(f"Keep the batch at {batch:,} or below.")
    if size := largest_safe_size(conv, is_safe):
        remedies.append(f"Keep the input at {crossed(size)} or below.")
    if strips := tiling(conv, is_safe):
        axis = f"padded {strips.axis}" if any(conv.padding) else strips.axis
        spacing = f"overlap by {strips.overlap}" if strips.overlap else f"start {strips.step:,} apart"
        remedies.append(
            f"Split the {axis} into {strips.tiles:,} tiles of {strips.size:,} that {spacing}, "
            "and join the outputs."
        )
    return remedies
