"""Im2Col's index arithmetic, executed in NumPy's real integers."""

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocwidgets.miopen.convolution import Convolution


def column_index(p: Convolution, place: Sequence[ArrayLike], kind: type) -> NDArray[np.int64]:
    """At a plane (one channel under one filter tap), row and column. All of it is computed in `kind`."""
    operands: list[NDArray[np.int64]] = [
        np.atleast_1d(part).astype(kind) for part in (*place, *p.output_size)
    ]
    planes, rows, columns, height, width = operands
    index: NDArray[np.int64] = planes * height * width + rows * width + columns
    return index


def first_difference(p: Convolution) -> tuple[int, int, int] | None:
    """Narrow down by plane, then by row, then by column, each time testing the last write of each."""
    sizes = [p.in_channels * prod(p.filter_size), *p.output_size]
    place = [size - 1 for size in sizes]
    for axis, size in enumerate(sizes):
        operands = [np.arange(size) if other == axis else np.array(at) for other, at in enumerate(place)]
        differs = column_index(p, operands, np.int32) != column_index(p, operands, np.int64)
        if not differs.any():
            return None
        place[axis] = int(differs.argmax())
    return place[0], place[1], place[2]
