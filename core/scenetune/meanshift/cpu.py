"""The CPU kernels: climbing the density, and finding each point's uphill neighbour. `climb.cl` mirrors the first."""

import math
from collections.abc import Callable

import numpy as np

from scenetune.arrays import Array, Floats, Ints
from scenetune.jit import inlined, kernel, subroutine
from scenetune.meanshift.forest import LEAF, Forest
from scenetune.simd import (
    LANES,
    Lanes,
    bit_count,
    floor,
    fma,
    lanes_below,
    least,
    load,
    load_one,
    lowest_bit,
    maximum,
    power_of_two,
    splat,
    store,
    total,
    where_less,
)
from scenetune.threads import map_threaded

DRIFT = 0.75  # bandwidths
LONGEST_LEAP = 0.4  # bandwidths
GREATEST_RATE = 0.95
POINTS_A_TASK = 1024


def climb(forest: Forest, seeds: Floats, groups: Ints, max_steps: int, tolerance: float, reach: float) -> Floats:
    """Move each seed uphill among those of its group's Gaussians that are within `reach` bandwidths.

    Seeds and results are rows of density, position and 1 / variance. The density is from before the last step.
    """
    ends = seeds.copy()
    _in_tasks(len(seeds), lambda rows: _climb(*forest[:4], groups[rows], max_steps, tolerance, reach, ends[rows]))
    return ends


def link_uphill(forest: Forest, points: Floats, groups: Ints, radius: float) -> tuple[Ints, Ints]:
    """Follow each of the forest's rows through ever denser rows within `radius` bandwidths.

    `points` has, for each row, its density and the place to search from. Returns the rows at which the paths end, and
    for each row the place of its end among them.
    """
    parents = np.arange(len(points))
    densities = np.where(forest.row_of >= 0, points[:, 0][forest.row_of], np.float32(-1))
    _in_tasks(len(points), lambda rows: _link(*forest, densities, points[rows], groups[rows], radius, parents[rows]))
    ends, end_of = np.empty((2, len(points)), np.int64)
    return ends[: _follow_paths(parents, ends, end_of)], end_of


@kernel
def _follow_paths(parents: Array, ends: Array, end_of: Array) -> int:
    count = 0
    for row in range(len(parents)):
        if parents[row] == row:
            ends[count], end_of[row] = row, count
            count += 1
    for row in range(len(parents)):
        end = row
        while parents[end] != end:
            parents[end] = parents[parents[end]]  # halves the path for those that follow
            end = parents[end]
        end_of[row] = end_of[end]
    return count


def _in_tasks(count: int, work: Callable[[slice], None]) -> None:
    if count <= POINTS_A_TASK:
        work(slice(None))
        return
    size = max(POINTS_A_TASK, count // 64)
    map_threaded(work, [slice(start, start + size) for start in range(0, count, size)])


@inlined
def _find_leaves(boxes: Array, leaf_count: int, root: int, points: Array, at: int, radius: float, found: Array) -> int:
    """List the leaves that reach the position at `points[at]`, from the start of `found`. Returns their number."""
    dimensions, half = boxes.shape[1] // 3, len(found) // 2
    level = 0
    while leaf_count > LANES << 3 * level:
        level += 1
    first, count = root, 1
    found[half * ((level + 1) & 1)] = 0
    while level >= 0:
        read, write = half * ((level + 1) & 1), half * (level & 1)
        end = write
        for index in range(read, read + count):
            node = found[index]
            box, distance = (first + node) * 3 * dimensions * LANES, splat(0.0)
            for axis in range(dimensions):
                position, field = load_one(points, at + axis), box + axis * LANES
                gap = maximum(load(boxes, field) - position, position - load(boxes, field + dimensions * LANES))
                gap = maximum(gap, 0.0)
                distance = fma(gap * gap, load(boxes, field + 2 * dimensions * LANES), distance)
            near = lanes_below(distance, radius * radius)
            while near:
                found[end] = node * LANES + lowest_bit(near)
                end, near = end + 1, near & (near - 1)
        if level:
            first -= ((leaf_count - 1) >> 3 * level) + 1
        count, level = end - write, level - 1
    return count


@inlined
def _distances(leaves: Array, leaf: int, points: Array, at: int) -> tuple[Lanes, Lanes]:
    """Squared, in each Gaussian's own bandwidths."""
    dimensions = leaves.shape[1] // 2
    first = second = splat(0.0)
    for axis in range(dimensions):
        position, field = load_one(points, at + axis), (leaf * leaves.shape[1] + 1 + axis) * LEAF
        gap = load(leaves, field) - position
        first = fma(gap * gap, load(leaves, field + dimensions * LEAF), first)
        gap = load(leaves, field + LANES) - position
        second = fma(gap * gap, load(leaves, field + dimensions * LEAF + LANES), second)
    return first, second


@inlined
def _gaussian(distance: Lanes) -> Lanes:
    """exp(-distance / 2), to five digits. It stops at 2 ** -40, because denormal numbers are slow."""
    exponent = maximum(distance * (-0.5 / math.log(2)), -40.0)
    whole = floor(exponent + 0.5)
    rest = (exponent - whole) * math.log(2)
    return fma(fma(fma(fma(rest, 1 / 24, 1 / 6), rest, 0.5), rest, 1.0), rest, 1.0) * power_of_two(whole)


@subroutine
def _gather(leaves: Array, found: Array, count: int, points: Array, at: int, radius: float, near: Array) -> int:
    """Copy the Gaussians that reach the position into leaves of their own. Returns the number of those leaves."""
    size = leaves.shape[1] * LEAF
    used, spare_leaf, spare_place = 0, 0, LEAF
    for index in range(count):
        leaf, distances = found[index], _distances(leaves, found[index], points, at)
        reaching = lanes_below(distances[0], radius * radius) | lanes_below(distances[1], radius * radius) << LANES
        if bit_count(reaching) > LEAF // 3:
            for offset in range(0, size, LANES):
                store(near, used * size + offset, load(leaves, leaf * size + offset))
            used += 1
            continue
        while reaching:
            if spare_place == LEAF:
                spare_leaf, spare_place, used = used, 0, used + 1
                for offset in range(0, size, LANES):
                    store(near, spare_leaf * size + offset, splat(0.0))
            for field in range(leaves.shape[1]):
                near[spare_leaf, field, spare_place] = leaves[leaf, field, lowest_bit(reaching)]
            spare_place, reaching = spare_place + 1, reaching & (reaching - 1)
    return used


@inlined
def _shift(leaves: Array, count: int, points: Array, seed: int, heights: Array, step: Array) -> None:
    """Write the mean shift vector to `step`, and the density and the local 1 / variance to the seed's row."""
    fields = leaves.shape[1]
    dimensions, at = fields // 2, seed * fields + 1
    density = splat(0.0)
    for leaf in range(count):
        distances = _distances(leaves, leaf, points, at)
        first = _gaussian(distances[0]) * load(leaves, leaf * fields * LEAF)
        second = _gaussian(distances[1]) * load(leaves, leaf * fields * LEAF + LANES)
        store(heights, leaf * LEAF, first)
        store(heights, leaf * LEAF + LANES, second)
        density = density + (first + second)
    points[seed, 0] = total(density)
    for axis in range(dimensions):
        position, pull, moment = load_one(points, at + axis), splat(0.0), splat(0.0)
        for leaf in range(count):
            field = (leaf * fields + 1 + axis) * LEAF
            first = load(heights, leaf * LEAF) * load(leaves, field + dimensions * LEAF)
            second = load(heights, leaf * LEAF + LANES) * load(leaves, field + dimensions * LEAF + LANES)
            pull = pull + (first + second)
            offsets = fma(first, load(leaves, field) - position, second * (load(leaves, field + LANES) - position))
            moment = moment + offsets
        step[axis] = 0.0
        if total(pull) > 0:
            step[axis] = total(moment) / total(pull)
            points[seed, 1 + dimensions + axis] = total(pull) / points[seed, 0]


@subroutine
def _most_leaves(leaf_starts: Array, groups: Array) -> int:
    most = 1
    for group in groups:
        most = max(most, leaf_starts[group + 1] - leaf_starts[group])
    return most


@kernel
def _climb(
    leaves: Array,
    boxes: Array,
    leaf_starts: Array,
    box_starts: Array,
    groups: Array,
    max_steps: int,
    tolerance: float,
    reach: float,
    points: Array,
) -> None:
    """The Gaussians are gathered from a little beyond their reach, and serve until the seed has drifted that far."""
    fields = leaves.shape[1]
    dimensions, most = fields // 2, _most_leaves(leaf_starts, groups)
    found, heights = np.empty(2 * most, np.int64), np.empty(most * LEAF, np.float32)
    near, radius = np.empty((most, fields, LEAF), np.float32), reach + DRIFT * (max_steps > 1)
    step, last_step, anchor = (
        np.empty(dimensions, np.float32),
        np.empty(dimensions, np.float32),
        np.empty(dimensions, np.float32),
    )
    for seed in range(len(points)):
        group, at, count, stale = groups[seed], seed * fields + 1, 0, True
        own = leaves[leaf_starts[group] : leaf_starts[group + 1]]
        for number in range(max_steps):
            if stale:
                count = _find_leaves(boxes, len(own), box_starts[group + 1] - 1, points, at, radius, found)
                count = _gather(own, found, count, points, at, radius, near)
                for axis in range(dimensions):
                    anchor[axis] = points[seed, 1 + axis]
            _shift(near, count, points, seed, heights, step)
            length = last_length = agreement = drift = 0.0
            for axis in range(dimensions):
                precision = points[seed, 1 + dimensions + axis]
                length += step[axis] * step[axis] * precision
                if number & 1:
                    last_length += last_step[axis] * last_step[axis] * precision
                    agreement += step[axis] * last_step[axis] * precision
            stretch = 1.0 if number & 1 else 1 / (1 - GREATEST_RATE)  # a step alone must be tiny to end the climb
            # Steps shrink geometrically, so two that point the same way tell where the rest would end.
            if agreement > 0.9 * math.sqrt(length * last_length):
                rate = min(agreement / last_length, GREATEST_RATE)
                stretch = max(1.0, min(1 / (1 - rate), LONGEST_LEAP / math.sqrt(length)))
            for axis in range(dimensions):
                points[seed, 1 + axis] += step[axis] * (stretch if number & 1 else 1.0)
                last_step[axis], moved = step[axis], points[seed, 1 + axis] - anchor[axis]
                drift += moved * moved * points[seed, 1 + dimensions + axis]
            if length * stretch * stretch < tolerance * tolerance:
                break
            stale = drift > DRIFT * DRIFT


@kernel
def _link(
    leaves: Array,
    boxes: Array,
    leaf_starts: Array,
    box_starts: Array,
    row_of: Array,
    densities: Array,
    points: Array,
    groups: Array,
    radius: float,
    parents: Array,
) -> None:
    """`parents` arrives as each point's own row. Of equal densities the earlier row counts as higher."""
    found = np.empty(2 * _most_leaves(leaf_starts, groups), np.int64)
    for point in range(len(points)):
        group, at, own_row = groups[point], point * points.shape[1] + 1, parents[point]
        first_leaf, density = leaf_starts[group], points[point, 0]
        count = _find_leaves(
            boxes, leaf_starts[group + 1] - first_leaf, box_starts[group + 1] - 1, points, at, radius, found
        )
        nearest = np.float32(radius * radius)
        for index in range(count):
            place = (first_leaf + found[index]) * LEAF
            for distances in _distances(leaves, first_leaf + found[index], points, at):
                others = load(densities, place)
                uphill = where_less(density, others, distances, math.inf)
                closest = least(uphill)
                if closest < nearest:
                    nearest = closest
                    parents[point] = row_of[place + lowest_bit(~lanes_below(closest, uphill))]
                level = lanes_below(distances, nearest) & ~lanes_below(others, density) & ~lanes_below(density, others)
                while level and parents[point] == own_row:
                    parents[point] = min(own_row, row_of[place + lowest_bit(level)])
                    level &= level - 1
                place += LANES
