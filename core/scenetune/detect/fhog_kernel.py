"""From source pixels to fHOG cells.

The pixels between four cell centres vote in those four cells only, and each in one direction. So a pixel's votes are
one short vector, added to the sums of its direction. Transposing the sums afterwards makes a plane of each direction.
"""

import math

import numpy as np

from scenetune.arrays import Array
from scenetune.detect.strips import Count, Sampling, columns_read, fill_strip, gradient, neighbours
from scenetune.jit import inlined, kernel, subroutine
from scenetune.simd import (
    LANES,
    Lanes,
    absolute,
    add_four,
    fma,
    load,
    load_one,
    minimum,
    splat,
    sqrt,
    store,
    store_whole,
    transpose_tile,
    where_less,
)

BINS = 18
CHANNELS = BINS + BINS // 2 + 4
CLIP = 0.2

_SUMS = 4 * BINS  # of one stride
_BORDERS = tuple(math.tan(math.radians(degrees)) for degrees in (10, 30, 50, 70))  # between directions

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def _direction(dx: Lanes, dy: Lanes) -> Lanes:
    """The nearest multiple of 20 degrees, from 0 to 17. A tie goes to the lower one."""
    across, down = absolute(dx), absolute(dy)
    steep = splat(0.0)
    for number, border in enumerate(_BORDERS):
        steep = where_less(across * border, down, number + 1.0, steep)
    upper = where_less(dx, 0.0, 9.0 - steep, steep)
    lower = where_less(0.0, dx, where_less(0.0, steep, 18.0 - steep, 0.0), 9.0 + steep)
    return where_less(dy, 0.0, lower, upper)


@subroutine
def _gradients(strip: Array, column: int, colours: Count, side: Count, starts: Array, sizes: Array, at: Array) -> None:
    """For every pixel of eight strides, its magnitude and the place of the sums that it adds to."""
    for phase in range(len(side)):
        beside = neighbours(phase, side, strip.shape[3])
        for row in range(len(side)):
            dx, dy = gradient(strip, row, column, beside, colours, side)
            out = (phase * len(side) + row) * LANES
            store(sizes, out, sqrt(fma(dx, dx, dy * dy)))
            store_whole(at, out, fma(_direction(dx, dy), 4.0, load(starts, 0)))


@subroutine
def _vote(sizes: Array, at: Array, votes: Array, sums: Array) -> None:
    for pixel in range(len(at)):
        shares = load(votes, 4 * pixel)
        for lane in range(LANES):
            add_four(sums, np.int64(at[pixel, lane]), load_one(sizes, pixel * LANES + lane), shares)


@subroutine
def _join(quarters: Array, opened: Array, closed: Array) -> None:
    """A strip closes the row of cells above it and opens its own. A cell takes from its own stride and the next."""
    width = quarters.shape[1]
    for direction in range(BINS):
        for column in range(0, width - LANES, LANES):
            at, kept = 4 * direction * width + column, direction * width + column
            above = load(quarters, at + 2 * width) + load(quarters, at + 3 * width + 1)
            store(closed, direction * closed.shape[1] + column, load(opened, kept) + above)
            store(opened, kept, load(quarters, at) + load(quarters, at + width + 1))


@kernel
def cell_histograms(
    planes: Array, taps: Sampling, votes: Array, colours: Count, side: Count, gamma: bool, shape: tuple[int, int, int]
) -> Array:
    """(cell rows, 18, columns). Votes are (x, y, own row or the one above, own column or the one before)."""
    histograms = np.empty(shape, np.float32)
    width, read = taps[0].shape[1], columns_read(taps[0])
    blended = np.zeros(planes.shape[2] + 1, np.uint16)
    strip = np.empty((len(side) + 2, len(colours), len(side), width), np.float32)
    sizes, at = np.empty(len(side) ** 2 * LANES, np.float32), np.empty((len(side) ** 2, LANES), np.uint32)
    starts, sums = np.empty(LANES, np.float32), np.zeros(LANES * _SUMS, np.float32)
    quarters, opened = np.zeros((_SUMS, width), np.float32), np.zeros((BINS, width), np.float32)
    for lane in range(LANES):
        starts[lane] = lane * _SUMS

    for number in range(len(histograms) + 1):
        fill_strip(planes, taps, read, number, gamma, blended, strip)
        for column in range(0, width - LANES, LANES):
            _gradients(strip, column, colours, side, starts, sizes, at)
            _vote(sizes, at, votes, sums)
            for first in range(0, _SUMS, LANES):
                transpose_tile(sums, first, _SUMS, quarters, first * width + column, width)
            for first in range(0, LANES * _SUMS, LANES):
                store(sums, first, splat(0.0))
        _join(quarters, opened, histograms[max(0, number - 1)])  # the first strip closes nothing, and is overwritten
    return histograms


@subroutine
def _block_gains(histograms: Array, columns: int, floor: float, gains: Array) -> None:
    """One over the length of the unsigned histograms of each two by two cells."""
    width = histograms.shape[2]
    for row in range(len(histograms)):
        for column in range(0, columns + 2, LANES):
            energy = splat(0.0)
            for direction in range(BINS // 2):
                at = (row * BINS + direction) * width + column
                both = load(histograms, at) + load(histograms, at + BINS // 2 * width)
                energy = fma(both, both, energy)
            store(gains, row * width + column, energy)
    for row in range(len(histograms) - 1):
        for at in range(row * width, row * width + columns + 1, LANES):
            energy = load(gains, at) + load(gains, at + 1) + load(gains, at + width) + load(gains, at + width + 1)
            store(gains, at, 1.0 / sqrt(energy + floor))


@inlined
def _clipped(value: Lanes, gains: Four) -> Four:
    return (
        minimum(value * gains[0], CLIP),
        minimum(value * gains[1], CLIP),
        minimum(value * gains[2], CLIP),
        minimum(value * gains[3], CLIP),
    )


@inlined
def _put(features: Array, at: int, clipped: Four, totals: Four) -> Four:
    store(features, at, (clipped[0] + clipped[1] + (clipped[2] + clipped[3])) * 0.5)
    return totals[0] + clipped[0], totals[1] + clipped[1], totals[2] + clipped[2], totals[3] + clipped[3]


@kernel
def normalised(histograms: Array, columns: int, floor: float, out_width: int) -> Array:
    """Each cell against the four blocks that it belongs to. The spare columns become zero."""
    width, half = histograms.shape[2], BINS // 2
    features = np.empty((len(histograms) - 2, CHANNELS, out_width), np.float32)
    block_gains = np.zeros((len(histograms), width), np.float32)
    _block_gains(histograms, columns, floor, block_gains)
    for row in range(len(features)):
        for column in range(0, out_width, LANES):
            out = row * CHANNELS * out_width + column
            if column >= columns:
                for channel in range(CHANNELS):
                    store(features, out + channel * out_width, splat(0.0))
                continue
            above, below = row * width + column, (row + 1) * width + column
            gains = (
                load(block_gains, below + 1),
                load(block_gains, above + 1),
                load(block_gains, below),
                load(block_gains, above),
            )
            totals = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
            for direction in range(half):
                at = ((row + 1) * BINS + direction) * width + column + 1
                one, opposite = load(histograms, at), load(histograms, at + half * width)
                totals = _put(features, out + direction * out_width, _clipped(one, gains), totals)
                totals = _put(features, out + (half + direction) * out_width, _clipped(opposite, gains), totals)
                _put(features, out + (BINS + direction) * out_width, _clipped(one + opposite, gains), totals)
            for block, total in enumerate(totals):
                store(features, out + (BINS + half + block) * out_width, total * (1 / math.sqrt(BINS)))
    return features
