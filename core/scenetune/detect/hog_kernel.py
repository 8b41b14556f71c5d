"""From source pixels to HOG blocks.

Each orientation is summed densely, down and then across, because vectors cannot scatter into a histogram.

A pixel of magnitude m and orientation t gives bin b the vote m * max(0, 1 - |t - b|). That is the second difference of
the ramps m * max(0, t - b), which cost half as much. So the ramps are summed, and differenced once a block.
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
    fma,
    load,
    load_one,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    where_less,
)

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def _slope(dx: Lanes, dy: Lanes) -> Lanes:
    """The tangent of the angle to the nearest diagonal, from -1 to 1."""
    across, down = absolute(dx), absolute(dy)
    return (down - across) / (down + across + 1e-20)


@inlined
def _orientation(dx: Lanes, dy: Lanes, slope: Lanes, bins: int, signed: bool) -> Lanes:
    """In bins, from 0 up to `bins`, with bin b centred on b."""
    square = slope * slope
    arctangent = fma(fma(fma(square, -0.0389929, 0.1462766), square, -0.3211819), square, 0.9992150)
    angle = fma(arctangent, slope, math.pi / 4)
    angle = where_less(dx, 0.0, math.pi - angle, angle)
    period = 2 * math.pi if signed else math.pi
    position = fma(where_less(dy, 0.0, period - angle, angle), bins / period, -0.5)
    return where_less(position, 0.0, position + bins, position)


@subroutine
def _gradients(
    strip: Array, column: int, colours: Count, phases: Count, rows: Count, bins: int, signed: bool, gradients: Array
) -> None:
    """Magnitude, and magnitude times orientation, for every pixel of eight strides."""
    for phase in range(len(phases)):
        beside = neighbours(phase, phases, strip.shape[3])
        for row in range(len(rows)):
            dx, dy = gradient(strip, row, column, beside, colours, phases)
            out = (phase * len(rows) + row) * 3 * LANES
            store(gradients, out, dx)
            store(gradients, out + LANES, dy)
    # Short loops, so that the processor can overlap the slow roots and divisions of several turns.
    for out in range(0, gradients.size, 3 * LANES):
        dx, dy = load(gradients, out), load(gradients, out + LANES)
        store(gradients, out + 2 * LANES, _slope(dx, dy))
    for out in range(0, gradients.size, 3 * LANES):
        dx, dy = load(gradients, out), load(gradients, out + LANES)
        magnitude = sqrt(fma(dx, dx, dy * dy))
        store(gradients, out, magnitude)
        store(gradients, out + LANES, magnitude * _orientation(dx, dy, load(gradients, out + 2 * LANES), bins, signed))


@inlined
def _add_weighted(sums: Four, value: Lanes, weights: Array, at: int) -> Four:
    return (
        fma(value, load_one(weights, at), sums[0]),
        fma(value, load_one(weights, at + 1), sums[1]),
        fma(value, load_one(weights, at + 2), sums[2]),
        fma(value, load_one(weights, at + 3), sums[3]),
    )


@inlined
def _resume(opened: Array, at: int) -> Four:
    return splat(0.0), splat(0.0), load(opened, at), load(opened, at + LANES)


@inlined
def _put_away(sums: Four, opened: Array, closed: Array, at: int) -> None:
    store(opened, at, sums[0])
    store(opened, at + LANES, sums[1])
    store(closed, at, sums[2])
    store(closed, at + LANES, sums[3])


@subroutine
def _sum_down(gradients: Array, votes: Array, phases: Count, rows: Count, opened: Array, closed: Array) -> None:
    """Sum each ramp down each pixel column. A strip closes the row of blocks above it and opens its own."""
    ramp_step = len(phases) * 2 * LANES
    for ramp in range(0, len(closed), 2):
        start = splat(1 - ramp)
        for phase in range(len(phases)):
            out = ramp * ramp_step + phase * 2 * LANES
            first, second = _resume(opened, out), _resume(opened, out + ramp_step)
            for row in range(len(rows)):
                at = (phase * len(rows) + row) * 3 * LANES
                magnitude = load(gradients, at)
                height = fma(magnitude, start, load(gradients, at + LANES))
                first = _add_weighted(first, maximum(height, 0.0), votes, 4 * row)
                second = _add_weighted(second, maximum(height - magnitude, 0.0), votes, 4 * row)
            _put_away(first, opened, closed, out)
            _put_away(second, opened, closed, out + ramp_step)


@subroutine
def _sum_across(closed: Array, votes: Array, phases: Count, column: int, halves: Array) -> None:
    """Sum the pixel columns of each stride, as the left half of one block and the right half of the one before."""
    ramps, width = halves.shape[3], halves.shape[4]
    for ramp in range(ramps):
        upper = lower = (splat(0.0), splat(0.0), splat(0.0), splat(0.0))
        for phase in range(len(phases)):
            at = (ramp * len(phases) + phase) * 2 * LANES
            upper = _add_weighted(upper, load(closed, at), votes, 4 * phase)
            lower = _add_weighted(lower, load(closed, at + LANES), votes, 4 * phase)
        for target in range(4):
            store(halves, (2 * target * ramps + ramp) * width + column, upper[target])
            store(halves, ((2 * target + 1) * ramps + ramp) * width + column, lower[target])


@subroutine
def _join_halves(halves: Array, count: int, histograms: Array) -> None:
    """Add each block's halves, and turn ramps into bins. Ramp r starts at orientation r - 1."""
    ramps, width = halves.shape[3], halves.shape[4]
    bins, out_width = ramps - 1, histograms.shape[1]
    to_right_half = 4 * ramps * width + 1
    for cell in range(4):
        for column in range(0, count, LANES):
            at = (cell * ramps + bins) * width + column
            last = load(halves, at) + load(halves, at + to_right_half)
            above, slope = last, last
            for number in range(bins - 1, -1, -1):
                at -= width
                ramp = load(halves, at) + load(halves, at + to_right_half)
                vote = ramp - above - slope
                above, slope = ramp, ramp - above
                # Beyond the last bin, the orientations wrap round to the first.
                store(histograms, (cell * bins + number) * out_width + column, vote if number else vote + last)


@kernel
def block_histograms(
    planes: Array,
    taps: Sampling,
    votes_x: Array,
    votes_y: Array,
    colours: Count,
    phases: Count,
    rows: Count,
    signed: bool,
    gamma: bool,
    histograms: Array,
) -> None:
    """Fill (block rows, 4 * bins, columns) for blocks of two by two strides and two by two cells.

    Votes are (pixel of a stride, half of the block, cell).
    """
    width, bins, read = taps[0].shape[1], histograms.shape[1] // 4, columns_read(taps[0])
    blended = np.zeros(planes.shape[2] + 1, np.uint16)
    strip = np.empty((len(rows) + 2, len(colours), len(phases), width), np.float32)
    gradients = np.empty(len(phases) * len(rows) * 3 * LANES, np.float32)
    closed = np.empty((bins // 2 * 2 + 2, len(phases), 2 * LANES), np.float32)
    opened = np.zeros((width // LANES, closed.size), np.float32)
    halves = np.zeros((2, 2, 2, bins + 1, width), np.float32)

    for number in range(len(histograms) + 1):
        fill_strip(planes, taps, read, number, gamma, blended, strip)
        for column in range(0, width - LANES, LANES):
            _gradients(strip, column, colours, phases, rows, bins, signed, gradients)
            _sum_down(gradients, votes_y, phases, rows, opened[column // LANES], closed)
            _sum_across(closed, votes_x, phases, column, halves)
        if number:
            _join_halves(halves, width - LANES, histograms[number - 1])


@kernel
def normalise(histograms: Array, count: int, clip: float) -> None:
    """L2-Hys in place on `count` columns, with OpenCV's two regularisers. The spare columns become zero."""
    rows, channels, width = histograms.shape
    for row in range(rows):
        for column in range(0, width, LANES):
            places = range(row * channels * width + column, (row + 1) * channels * width, width)
            if column >= count:
                for at in places:
                    store(histograms, at, splat(0.0))
                continue
            energy = splat(0.0)
            for at in places:
                energy = energy + load(histograms, at) * load(histograms, at)
            scale = 1.0 / (sqrt(energy) + 0.1 * channels)
            energy = splat(0.0)
            for at in places:
                clipped = minimum(load(histograms, at) * scale, clip)
                store(histograms, at, clipped)
                energy = energy + clipped * clipped
            scale = 1.0 / (sqrt(energy) + 1e-3)
            for at in places:
                store(histograms, at, load(histograms, at) * scale)
