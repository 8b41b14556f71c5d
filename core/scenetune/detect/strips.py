"""What the kernels of HOG and fHOG share: a level's pixels, a strip at a time, and their gradients.

The level is never stored. Each strip is one stride high, so the work stays in the cache. Its columns are ordered by
their place within a stride, so that a vector holds the same pixel of eight strides and no step has to shuffle lanes.
"""

from functools import lru_cache

import numpy as np

from scenetune.arrays import Array, Size
from scenetune.detect.pyramid import WEIGHT_ONE, Level
from scenetune.jit import inlined, subroutine
from scenetune.simd import (
    LANES,
    Lanes,
    floor,
    fma,
    gather_neighbours,
    load,
    maximum,
    padded,
    splat,
    sqrt,
    store,
    where_less,
)

Count = tuple[int, ...]  # stands for its length, which is known when compiling, so loops over it unroll
Sampling = tuple[Array, Array, Array, Array]  # the first source pixel and the second one's weight, across and down


def row_length(columns: int) -> int:
    """Of a map with spare columns for kernels to read into."""
    return padded(columns) + 2 * LANES


@lru_cache(maxsize=2048)
def sampling(stride: Size, level: Level, columns: range, rows: range, early: int = 0) -> Sampling:
    """Where to read the source for blocks of two strides that start `early` pixels before their own stride."""
    strides = np.arange(padded(len(columns) + 1) + LANES) + columns.start
    # One more pixel all round, for the gradients.
    source_x, weight_x = level.taps(0, strides * stride[0] + np.arange(-1, stride[0] - 1)[:, None] - early)
    source_y, weight_y = level.taps(1, np.arange(rows.start * stride[1] - 1, (rows.stop + 1) * stride[1] + 1) - early)
    return source_x, (weight_x / WEIGHT_ONE).astype(np.float32), source_y, weight_y.astype(np.uint16)


@subroutine
def columns_read(source_x: Array) -> tuple[int, int]:
    first, last = 1 << 40, 0
    for phase in range(source_x.shape[0]):
        for column in range(source_x.shape[1]):
            first = min(first, int(np.int64(source_x[phase, column])))
            last = max(last, int(np.int64(source_x[phase, column])) + 2)
    return first, last


@subroutine
def _blend_rows(upper: Array, lower: Array, weight: int, blended: Array) -> None:
    upper_weight, lower_weight = np.uint16(256 - weight), np.uint16(weight)
    for x in range(len(upper)):
        blended[x] = np.uint16(upper[x]) * upper_weight + np.uint16(lower[x]) * lower_weight


@subroutine
def _resample_row(blended: Array, source_x: Array, weight_x: Array, gamma: bool, row: Array) -> None:
    for at in range(0, source_x.size, LANES):
        left, right = gather_neighbours(blended, source_x, at)
        pixel = floor(fma(fma(right - left, load(weight_x, at), left), 1 / 256, 0.5))
        store(row, at, sqrt(pixel) if gamma else pixel)


@subroutine
def fill_strip(
    planes: Array, taps: Sampling, read: tuple[int, int], number: int, gamma: bool, blended: Array, strip: Array
) -> None:
    """`strip` is (stride + 2, colours, stride, strides), and holds the strip before."""
    source_x, weight_x, source_y, weight_y = taps
    height, row_size = len(strip) - 2, strip[0].size
    if number:  # the last two rows of one strip are the first two of the next
        for at in range(0, 2 * row_size, LANES):
            store(strip, at, load(strip, height * row_size + at))
    for row in range(2 if number else 0, height + 2):
        y = number * height + row
        upper = int(np.int64(source_y[y]))
        lower = min(upper + 1, planes.shape[1] - 1)
        for colour in range(len(planes)):
            above, below = planes[colour, upper, read[0] : read[1]], planes[colour, lower, read[0] : read[1]]
            _blend_rows(above, below, weight_y[y], blended[read[0] : read[1]])
            _resample_row(blended, source_x, weight_x, gamma, strip[row, colour])


@inlined
def _pixel_at(phase: int, phases: int, width: int) -> int:
    """The offset in a strip's row of the pixel `phase` places into a stride. The row starts one pixel early."""
    return (phase + 1) % phases * width + (phase + 1) // phases


@inlined
def neighbours(phase: int, phases: Count, width: int) -> tuple[int, int, int]:
    """The offsets of a pixel's left neighbour, itself and its right neighbour."""
    count = len(phases)
    return _pixel_at(phase - 1, count, width), _pixel_at(phase, count, width), _pixel_at(phase + 1, count, width)


@inlined
def gradient(
    strip: Array, row: int, column: int, beside: tuple[int, int, int], colours: Count, phases: Count
) -> tuple[Lanes, Lanes]:
    """Across and down, in the colour where it is strongest."""
    left, here, right = beside
    colour_step = len(phases) * strip.shape[3]
    row_step = len(colours) * colour_step
    dx = dy = energy = splat(0.0)
    for colour in range(len(colours)):
        at = (row + 1) * row_step + colour * colour_step + column
        new_dx = load(strip, at + right) - load(strip, at + left)
        new_dy = load(strip, at + here + row_step) - load(strip, at + here - row_step)
        new_energy = fma(new_dx, new_dx, new_dy * new_dy)
        if colour:
            dx, dy = where_less(energy, new_energy, new_dx, dx), where_less(energy, new_energy, new_dy, dy)
            energy = maximum(energy, new_energy)
        else:
            dx, dy, energy = new_dx, new_dy, new_energy
    return dx, dy
