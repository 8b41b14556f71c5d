"""A search tree for each group of Gaussians, laid out for vectors and for a GPU."""

import math
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Array, Floats, Ints, Mask
from scenetune.jit import kernel, subroutine
from scenetune.simd import LANES, least, load, maximum, minimum, splat

LEAF = 2 * LANES
FAR = 1e18  # where the box of a missing child is


class Forest(NamedTuple):
    """Leaves follow a k-d order. Above them, each node bounds eight consecutive nodes of the level below."""

    leaves: Floats  # (leaves, 1 + 2d, LEAF): the table's rows, side by side; spare places have height 0
    boxes: Floats  # (nodes, 3d, LANES): each child's low corner, high corner and least 1 / variance; lowest level first
    leaf_starts: Ints  # each group's first leaf, then the end of the last
    box_starts: Ints
    row_of: Ints  # the table's row at each place in the leaves, or -1


def grow_forest(table: Floats, starts: Ints, in_order: Mask | None = None) -> Forest:
    """`table` has rows of height, centre and 1 / variance; `starts` splits them into groups.

    `in_order` says of each group that its neighbouring rows are near each other already.
    """
    leaf_starts, box_starts = np.zeros((2, len(starts)), np.int64)
    _count_nodes(starts, leaf_starts, box_starts)
    forest = Forest(
        np.empty((leaf_starts[-1], table.shape[1], LEAF), np.float32),
        np.empty((box_starts[-1], 3 * (table.shape[1] // 2), LANES), np.float32),
        leaf_starts,
        box_starts,
        np.empty(leaf_starts[-1] * LEAF, np.int64),
    )
    scratch = np.arange(len(table)), np.empty(len(table), np.float32), np.empty((64, 2), np.int64)
    _grow(table, starts, np.zeros(len(starts), bool) if in_order is None else in_order, *scratch, *forest)
    return forest


@kernel
def _count_nodes(starts: Array, leaf_starts: Array, box_starts: Array) -> None:
    for group in range(len(starts) - 1):
        count = (starts[group + 1] - starts[group] + LEAF - 1) // LEAF
        leaf_starts[group + 1], box_starts[group + 1] = leaf_starts[group] + count, box_starts[group]
        while count:
            count = (count + LANES - 1) // LANES
            box_starts[group + 1] += count
            if count == 1:
                break


@subroutine
def _widest_axis(table: Array, rows: Array) -> int:
    dimensions = table.shape[1] // 2
    widest, widest_extent = 0, np.float32(-1)
    for axis in range(dimensions):
        low, high, precision = np.float32(math.inf), np.float32(-math.inf), np.float32(math.inf)
        for at in range(0, len(rows), 1 + len(rows) // 24):  # a sample is enough to choose by
            low, high = min(low, table[rows[at], 1 + axis]), max(high, table[rows[at], 1 + axis])
            precision = min(precision, table[rows[at], 1 + dimensions + axis])
        if (high - low) ** 2 * precision > widest_extent:
            widest, widest_extent = axis, (high - low) ** 2 * precision
    return widest


@subroutine
def _partition(values: Array, rows: Array, split: int) -> None:
    """Reorder both so that no value before `split` exceeds one after it. Swaps always, as branches would mispredict."""
    low, high = 0, len(rows)
    while low < split < high:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        for take_equals in range(2):
            boundary = low
            for at in range(low, high):
                value, row = values[at], rows[at]
                values[at], rows[at] = values[boundary], rows[boundary]
                values[boundary], rows[boundary] = value, row
                boundary += (value < pivot) | ((value == pivot) & (take_equals == 1))
            if boundary > low:
                break
        if take_equals == 1 and split <= boundary:
            return
        low, high = (low, boundary) if split < boundary else (boundary, high)


@subroutine
def _sort_into_leaves(table: Array, rows: Array, values: Array, pending: Array) -> None:
    pending[0, 0], pending[0, 1] = 0, len(rows)
    depth = 1
    while depth:
        depth -= 1
        start, stop = pending[depth, 0], pending[depth, 1]
        while stop - start > LEAF:
            half = LEAF  # a power of two, so that every node above covers one branch
            while 2 * half < stop - start:
                half *= 2
            axis = _widest_axis(table, rows[start:stop])
            for at in range(start, stop):
                values[at] = table[rows[at], 1 + axis]
            _partition(values[start:stop], rows[start:stop], half)
            pending[depth, 0], pending[depth, 1] = start + half, stop
            depth, stop = depth + 1, start + half


@subroutine
def _bound(children: Array, low_at: int, high_at: int, precision_at: int, boxes: Array) -> None:
    """Fill one level of `boxes` from the leaves or nodes below, whose fields begin at the given rows."""
    dimensions, fields, width = boxes.shape[1] // 3, children.shape[1], children.shape[2]
    for child in range(len(boxes) * LANES):
        for axis in range(dimensions):
            low, high, precision = splat(FAR), splat(-FAR), splat(FAR)
            for place in range(0, width if child < len(children) else 0, LANES):
                at = (child * fields + axis) * width + place
                low = minimum(low, load(children, at + low_at * width))
                high = maximum(high, load(children, at + high_at * width))
                precision = minimum(precision, load(children, at + precision_at * width))
            node, lane = child // LANES, child % LANES
            boxes[node, axis, lane], boxes[node, dimensions + axis, lane] = least(low), -least(0.0 - high)
            boxes[node, 2 * dimensions + axis, lane] = least(precision)


@kernel
def _grow(
    table: Array,
    starts: Array,
    in_order: Array,
    order: Array,
    values: Array,
    pending: Array,
    leaves: Array,
    boxes: Array,
    leaf_starts: Array,
    box_starts: Array,
    row_of: Array,
) -> None:
    dimensions = table.shape[1] // 2
    for group in range(len(starts) - 1):
        rows = order[starts[group] : starts[group + 1]]
        if not in_order[group]:
            _sort_into_leaves(table, rows, values, pending)
        children = leaves[leaf_starts[group] : leaf_starts[group + 1]]
        for leaf in range(len(children)):
            for place in range(LEAF):
                row = rows[min(leaf * LEAF + place, len(rows) - 1)]
                for field in range(table.shape[1]):
                    children[leaf, field, place] = table[row, field]
                if leaf * LEAF + place >= len(rows):
                    children[leaf, 0, place], row = 0, -1
                row_of[(leaf_starts[group] + leaf) * LEAF + place] = row
        first, low_at, high_at, precision_at = box_starts[group], 1, 1, 1 + dimensions
        while first < box_starts[group + 1]:
            level = boxes[first : first + (len(children) + LANES - 1) // LANES]
            _bound(children, low_at, high_at, precision_at, level)
            children, first, low_at, high_at, precision_at = level, first + len(level), 0, dimensions, 2 * dimensions
