"""Merges nearby samples into cells, each one Gaussian with the same mass, centre and spread as its samples."""

import math
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Array, Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.jit import kernel, subroutine

MAX_SPAN = 1_000_000  # bandwidths; beyond this float32 cannot place a mode

# Samples share a cell only if their bandwidths are in one class. Each class is this much wider than the last.
CLASS_RATIO = 1.5
CLASSES = 33


class Samples(NamedTuple):
    """All float64."""

    points: Floats
    weights: Floats
    sigmas: Floats  # one row, or one for each sample
    starts: Ints  # each group's first sample, then the end of the last


class Cells(NamedTuple):
    """Each group has its own origin and units, so that float32 is precise enough whatever the input's are."""

    table: Floats  # (cells, 1 + 2d) float32: height, centre, 1 / variance
    starts: Ints  # each group's first cell, then the end of the last
    origins: Floats  # (groups, d)
    units: Floats  # (groups, 1 + d): the greatest weight, and the mean bandwidths
    cell_of: Ints  # for each sample; -1 where it has no weight


def merge_into_cells(samples: Samples, sides: Floats) -> Cells:
    """`sides` is the size of each group's cells, in bandwidths."""
    (count, dimensions), groups = samples.points.shape, len(sides)
    cells = Cells(
        np.empty((count, 1 + 2 * dimensions), np.float32),
        np.zeros(groups + 1, np.int64),
        np.full((groups, dimensions), np.inf),
        np.zeros((groups, 1 + dimensions)),
        np.empty(count, np.int64),
    )
    largest = int((samples.starts[1:] - samples.starts[:-1]).max())
    sums, keys = np.empty((largest, 1 + 3 * dimensions)), np.empty(largest, np.uint64)
    _merge(*samples, sides, sums, keys, np.empty(4 * largest, np.int32), np.empty((CLASSES, 1 + dimensions)), *cells)
    table = cells.table[: cells.starts[-1]]
    if not table[:, 1 : 1 + dimensions].max() <= MAX_SPAN:
        raise ScenetuneError(f"The points span more than {MAX_SPAN:,} bandwidths. Split them, or widen the bandwidth.")
    return cells._replace(table=table)


def samples_by_cell(samples: Samples, cells: Cells, cell_order: Ints) -> tuple[Floats, Ints]:
    """The samples that have weight as a table like the cells', in the order of their cells, and its groups' starts."""
    ends = np.zeros(len(cell_order) + 1, np.int64)
    ends[1:] = np.bincount(cells.cell_of + 1)[1:][cell_order].cumsum()
    next_rows = np.empty_like(cell_order)
    next_rows[cell_order] = ends[:-1]
    table = np.empty((ends[-1], cells.table.shape[1]), np.float32)
    _tabulate(*samples, cells.origins, 1 / cells.units.clip(1e-300), cells.cell_of, next_rows, table)
    return table, ends[cells.starts]


@subroutine
def _measure(points: Array, weights: Array, sigmas: Array, origin: Array, units: Array) -> None:
    greatest = 0.0
    for sample in range(len(points)):
        greatest = max(greatest, weights[sample])
    units[0] = greatest
    for axis in range(len(origin)):
        lowest, summed = np.inf, 0.0
        for sample in range(len(points)):
            if points[sample, axis] < lowest:
                lowest = points[sample, axis]
        for row in range(len(sigmas)):
            summed += sigmas[row, axis]
        origin[axis], units[1 + axis] = lowest, summed / len(sigmas)


@subroutine
def _classify(sigmas: Array, units: Array, side: float, class_of: Array, per_cell: Array) -> None:
    """Give each row of `sigmas` a class, and each class its cells per unit length from its mean bandwidths."""
    dimensions = sigmas.shape[1]
    for kind in range(CLASSES):
        for field in range(1 + dimensions):
            per_cell[kind, field] = 0
    step, middle = CLASS_RATIO**dimensions, 1.0
    for axis in range(dimensions):
        middle *= units[1 + axis]
    floor = middle / math.sqrt(step)
    for row in range(len(sigmas)):
        volume, kind, low = 1.0, CLASSES // 2, floor
        for axis in range(dimensions):
            volume *= sigmas[row, axis]
        while volume > low * step and kind < CLASSES - 1:
            low, kind = low * step, kind + 1
        while volume < low and kind > 0:
            volume, kind = volume * step, kind - 1
        class_of[row] = kind
        per_cell[kind, 0] += 1
        for axis in range(dimensions):
            per_cell[kind, 1 + axis] += sigmas[row, axis]
    for kind in range(CLASSES):
        for axis in range(dimensions if per_cell[kind, 0] else 0):
            per_cell[kind, 1 + axis] = per_cell[kind, 0] / (per_cell[kind, 1 + axis] * side)


@subroutine
def _assign(
    points: Array,
    weights: Array,
    origin: Array,
    per_cell: Array,
    shared: bool,
    keys: Array,
    slots: Array,
    cell_of: Array,
) -> int:
    """Turn each sample's class in `cell_of` into its cell, through a hash table. Returns the number of cells."""
    for slot in range(len(slots)):
        slots[slot] = -1
    used, first_kind = 0, cell_of[0]
    for sample in range(len(points)):
        kind = first_kind if shared else cell_of[sample]
        if weights[sample] <= 0:
            cell_of[sample] = -1
            continue
        key = np.uint64(kind << 56)
        for axis in range(len(origin)):
            place = int((points[sample, axis] - origin[axis]) * per_cell[kind, 1 + axis])
            key = (key ^ np.uint64(place)) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(29)
        slot = int(np.int64(key >> np.uint64(20))) & (len(slots) - 1)
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], keys[used] = used, key
            used += 1
        cell_of[sample] = slots[slot]
    return used


@subroutine
def _add_up(points: Array, weights: Array, sigmas: Array, origin: Array, cell_of: Array, sums: Array) -> None:
    for cell in range(len(sums)):
        for field in range(sums.shape[1]):
            sums[cell, field] = 0
    for sample in range(len(points)):
        cell, row, weight = cell_of[sample], min(sample, len(sigmas) - 1), weights[sample]
        if cell >= 0:
            sums[cell, 0] += weight
            for axis in range(len(origin)):
                place, pull = points[sample, axis] - origin[axis], weight / (sigmas[row, axis] * sigmas[row, axis])
                sums[cell, 1 + 3 * axis] += pull
                sums[cell, 2 + 3 * axis] += pull * place
                sums[cell, 3 + 3 * axis] += pull * place * place


@subroutine
def _match_moments(sums: Array, units: Array, table: Array) -> None:
    dimensions = len(units) - 1
    for cell in range(len(sums)):
        narrowing = 1.0
        for axis in range(dimensions):
            per_pull, unit = 1 / sums[cell, 1 + 3 * axis], units[1 + axis]
            centre, variance = sums[cell, 2 + 3 * axis] * per_pull, sums[cell, 0] * per_pull
            precision = 1 / (variance + max(0.0, sums[cell, 3 + 3 * axis] * per_pull - centre * centre))
            narrowing *= variance * precision
            table[cell, 1 + axis], table[cell, 1 + dimensions + axis] = centre / unit, precision * unit * unit
        table[cell, 0] = sums[cell, 0] * math.sqrt(narrowing) / units[0]


@kernel
def _merge(
    all_points: Array,
    all_weights: Array,
    all_sigmas: Array,
    starts: Array,
    sides: Array,
    sums: Array,
    keys: Array,
    slots: Array,
    per_cell: Array,
    table: Array,
    cell_starts: Array,
    origins: Array,
    units: Array,
    all_cells: Array,
) -> None:
    shared = len(all_sigmas) == 1
    for group in range(len(sides)):
        start, stop, first_cell, origin = starts[group], starts[group + 1], cell_starts[group], origins[group]
        points, weights, cell_of = all_points[start:stop], all_weights[start:stop], all_cells[start:stop]
        sigmas = all_sigmas if shared else all_sigmas[start:stop]
        _measure(points, weights, sigmas, origin, units[group])
        _classify(sigmas, units[group], sides[group], cell_of, per_cell)
        size = 2
        while size < 2 * len(points):
            size *= 2
        used = _assign(points, weights, origin, per_cell, shared, keys, slots[:size], cell_of)
        _add_up(points, weights, sigmas, origin, cell_of, sums[:used])
        _match_moments(sums[:used], units[group], table[first_cell:])
        for sample in range(len(points)):
            cell_of[sample] += first_cell if cell_of[sample] >= 0 else 0
        cell_starts[group + 1] = first_cell + used


@kernel
def _tabulate(
    points: Array,
    weights: Array,
    sigmas: Array,
    starts: Array,
    origins: Array,
    per_unit: Array,
    cell_of: Array,
    next_rows: Array,
    table: Array,
) -> None:
    dimensions = points.shape[1]
    for group in range(len(starts) - 1):
        for sample in range(starts[group], starts[group + 1]):
            if cell_of[sample] < 0:
                continue
            row = next_rows[cell_of[sample]]
            next_rows[cell_of[sample]] += 1
            table[row, 0] = weights[sample] * per_unit[group, 0]
            for axis in range(dimensions):
                table[row, 1 + axis] = (points[sample, axis] - origins[group, axis]) * per_unit[group, 1 + axis]
                sigma = np.float32(sigmas[min(sample, len(sigmas) - 1), axis] * per_unit[group, 1 + axis])
                table[row, 1 + dimensions + axis] = np.float32(1) / (sigma * sigma)
