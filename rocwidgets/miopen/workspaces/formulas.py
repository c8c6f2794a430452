"""The workspace formulas. Each takes a plain, one-direction problem and gives a size with its working.

N batch, C and K input and output channels, e bytes an element; I, O and F the input, output and filter
volumes; W the number of weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import gcd, prod

from rocwidgets.common.integers import ceil_div, round_up
from rocwidgets.hip.releases import Release
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.shape import ELEMENT_BYTES

_BUFFER_ALIGNMENT = 256
_THREE_PACKED = "align256({x}) + align256({w}) + align256({y})"
_FFT_TILES = {7: 84, 14: 180}


@dataclass(slots=True)  # A frozen dataclass is slower to make.
class Size:
    """A workspace's size, with the formula that gave it."""

    bytes: int
    expression: str = "0"
    """With each symbol in braces, so that it prints with names or with numbers."""
    extra: dict[str, int] | None = None

    def working(self, problem: Convolution) -> str:
        """`e·C·F·O = 2·128·9·3,090,564 = 7,120,659,456`."""
        values = {
            "e": problem.element_bytes,
            "N": problem.batch,
            "C": problem.in_channels,
            "K": problem.out_channels,
            "g": problem.groups,
            "I": prod(problem.input_size),
            "O": prod(problem.output_size),
            "F": prod(problem.filter_size),
            "W": problem.weight_elements,
            **(self.extra or {}),
        }
        named = self.expression.format_map({name: name for name in values})
        filled = self.expression.format_map({name: f"{value:,}" for name, value in values.items()})
        return " = ".join(dict.fromkeys([named, filled, f"{self.bytes:,}"]))


Formula = Callable[[Convolution, Release], Size | None]
ZERO = Size(0)


def zero(p: Convolution, release: Release) -> Size:
    return ZERO


def column_buffer(p: Convolution, release: Release) -> Size:
    return Size(p.element_bytes * p.column_elements, "{e}·{C}·{F}·{O}")


def forward_column_buffer(p: Convolution, release: Release) -> Size:
    size = column_buffer(p, release)
    return Size(2 * size.bytes, f"2·{size.expression}") if p.dtype == "INT8" else size


def int8_transpose(p: Convolution, release: Release) -> Size:
    return Size(p.in_channels * prod(p.output_size), "{C}·{O}")


def stride2_transposes(p: Convolution, release: Release) -> Size:
    positions = p.batch * prod(p.output_size)
    if p.dtype == "INT8" and p.directions == "F":
        wide = ELEMENT_BYTES[p.other_dtypes[1]] if p.other_dtypes else 1
        size = positions * (2 * p.in_channels + p.out_channels * wide)
        return Size(size, "{N}·{O}·(2·{C} + {K}·{e_out})", {"e_out": wide})
    return Size(p.element_bytes * positions * (p.in_channels + p.out_channels), "{e}·{N}·({C} + {K})·{O}")


def subsampled_input(p: Convolution, release: Release) -> Size:
    if max(p.stride) == 1:
        return ZERO
    return Size(p.element_bytes * p.batch * p.in_channels * prod(p.output_size), "{e}·{N}·{C}·{O}")


def ocl_subsampled_input(p: Convolution, release: Release) -> Size:
    aligned = max(p.padding) == 0 and p.in_channels % 16 == 0 and p.out_channels % 16 == 0
    subsamples = aligned and (p.batch >= 16 or 2 * p.in_channels > p.out_channels)
    return subsampled_input(p, release) if subsamples else ZERO


def weights_in_fp32(p: Convolution, release: Release) -> Size:
    return ZERO if p.dtype == "FP32" else Size(4 * p.weight_elements, "4·{W}")


def ungrouped_weights_in_fp32(p: Convolution, release: Release) -> Size:
    return ZERO if p.dtype == "FP32" else Size(4 * p.weight_elements * p.groups, "4·{K}·{C}·{F}")


def input_in_fp32(p: Convolution, release: Release) -> Size:
    return ZERO if p.dtype == "FP32" else Size(4 * p.input_elements, "4·{N}·{C}·{I}")


def overlapping_input_in_fp32(p: Convolution, release: Release) -> Size:
    apart = all(stride >= reach for stride, reach in zip(p.stride, p.filter_reach, strict=True))
    return ZERO if apart else input_in_fp32(p, release)


def mlir_weights(p: Convolution, release: Release) -> Size | None:
    """For other types the MLIR compiler decides between 0 and 4·W."""
    return ZERO if p.dtype == "FP32" else None


def batched_weights(p: Convolution, images_per_loop: int) -> Size:
    copies = ceil_div(p.batch, images_per_loop)
    if copies == 1:
        return ZERO
    return Size(p.element_bytes * p.weight_elements * copies, "{e}·{W}·⌈{N}/{L}⌉", {"L": images_per_loop})


def ocl_wrw53(p: Convolution, release: Release) -> Size:
    if p.in_channels * p.out_channels <= 8192:
        return batched_weights(p, 1)
    return batched_weights(p, p.batch if p.batch <= 16 or p.output_size[-1] <= 32 else 4)


def split_weights(p: Convolution, release: Release) -> Size:
    columns = p.in_channels * prod(p.filter_size)
    tile = 16 if p.out_channels % 128 == 0 and columns % 128 == 0 else 4
    splits = 2 if prod(p.output_size) % tile else gcd(p.batch, 32)
    if splits == 1:
        return ZERO
    return Size(
        p.element_bytes * p.out_channels * columns * splits, "{e}·{K}·{C}·{F}·{splits}", {"splits": splits}
    )


def fft(p: Convolution, release: Release) -> Size:
    tile = _FFT_TILES.get(p.input_size[-1], 544)
    u, v = p.batch * p.in_channels, p.batch * p.out_channels
    if p.directions != "F":
        u, v = v, u
    size = 16 * tile * max(u + p.out_channels * p.in_channels + 128, v + 64)
    return Size(size, "16·{T}·max({u} + {K}·{C} + 128, {v} + 64)", {"T": tile, "u": u, "v": v})


def multipass_winograd(p: Convolution, data_tiles: tuple[int, int], filter_tiles: tuple[int, int]) -> Size:
    """The tiles have their height first, as in the solver's name.

    The sampled records of the 7-tap solvers are all square, so they do not confirm that order.
    """
    area = tiles = 1
    for data, taps, stride, size in zip(
        data_tiles, filter_tiles, p.stride[-2:], p.output_size[-2:], strict=True
    ):
        area *= data + (taps - 1) * (2 if data == 7 else stride)
        tiles *= ceil_div(size, taps)
    elements = p.batch * tiles * (p.in_channels + p.out_channels) + p.in_channels * p.out_channels
    return Size(
        p.element_bytes * area * elements, "{e}·{X}·({N}·{T}·({C} + {K}) + {C}·{K})", {"X": area, "T": tiles}
    )


def bidirectional_winograd(p: Convolution, tile: int) -> Size:
    tiles = prod(ceil_div(size, tile) for size in (p.output_size if p.directions == "F" else p.input_size))
    elements = p.batch * tiles * (p.in_channels + p.out_channels) + p.out_channels * p.in_channels // p.groups
    expression = "4·({D} + 2)²·({N}·{T}·({C} + {K}) + {K}·{C}/{g})"
    return Size(4 * (tile + 2) ** 2 * elements, expression, {"D": tile, "T": tiles})


def nhwc_transposes(p: Convolution, release: Release) -> Size | None:
    """A copy of each tensor that is not channels-last already, and an FP32 copy of the result."""
    if release < (4, 5):
        return None
    if release < (5, 0):
        return weights_in_fp32(p, release) if p.directions == "W" else ZERO
    image, taps, positions = prod(p.input_size), prod(p.filter_size), prod(p.output_size)
    inputs, outputs = p.batch * p.in_channels * image, p.batch * p.out_channels * positions
    weights = p.weight_elements
    result = {"F": outputs, "B": inputs, "W": weights}[p.directions]
    copied = 0 if p.is_channels_last else p.element_bytes
    # With one channel or one position, the two layouts are the same bytes.
    x = copied * inputs if p.in_channels > 1 and image > 1 else 0
    w = copied * weights if p.in_channels > p.groups and taps > 1 else 0
    y = copied * outputs if p.out_channels > 1 and positions > 1 else 0
    cast = 0 if p.dtype == "FP32" else 4 * result
    buffers = {"x": x, "w": w, "y": y, "cast": cast}
    if release < (5, 1):
        return Size(round_up(x + w + y, 4) + cast, "align4({x} + {w} + {y}) + {cast}", buffers)
    if (5, 2) <= release < (6, 2):
        return Size(_packed(x, w, y) + cast, _THREE_PACKED + " + {cast}", buffers)
    return Size(_packed(x, w, y, cast), _THREE_PACKED + " + align256({cast})", buffers)


def composable_kernel_transposes(p: Convolution, release: Release) -> Size:
    odd = (p.in_channels // p.groups) % 2 or (p.out_channels // p.groups) % 2
    z = 4 * p.input_elements if p.directions == "W" and p.dtype == "FP16" and odd else 0
    if p.is_channels_last:
        return Size(z, "4·{N}·{C}·{I}") if z else ZERO
    x, w, y = (p.element_bytes * count for count in (p.input_elements, p.weight_elements, p.output_elements))
    expression = _THREE_PACKED + (" + align256({z})" if z else "")
    return Size(_packed(x, w, y, z), expression, {"x": x, "w": w, "y": y, "z": z})


def _packed(*buffers: int) -> int:
    total = 0
    for size in buffers:
        total = round_up(total + size, _BUFFER_ALIGNMENT)
    return total
