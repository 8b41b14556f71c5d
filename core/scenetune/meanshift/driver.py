"""Weighted Gaussian mean shift.

1. Samples are merged into cells.
2. Every cell takes one step, which also gives its density.
3. A cell that lands beside a denser cell follows that one. The few that do not are the seeds.
4. The seeds climb to their modes, and those that meet become one.
5. Those modes climb the last stretch over the samples themselves.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from scenetune.arrays import Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.meanshift import cpu
from scenetune.meanshift.cells import Samples, merge_into_cells, samples_by_cell
from scenetune.meanshift.devices import Climb, climber
from scenetune.meanshift.forest import grow_forest
from scenetune.threads import map_threaded, thread_count

FOLLOW_RADIUS = 0.8  # bandwidths
SAME_MODE_RADIUS = 0.4
REACH = 4.0  # a Gaussian farther off than this has fallen to 0.0003
STEERING_REACH, STEERING_TOLERANCE = 3.0, 0.005  # for climbs that only choose where the last one starts

# A cell's side in bandwidths, by the number of samples. Few are cheap to keep apart; many make up for coarse cells.
SAMPLE_COUNTS, CELL_SIDES = (200, 2_000, 10_000), (0.25, 1.0, 2.0)
ROUGH_CELL_SIDE = 1.5
FULL_CELL = 8  # samples; with fewer, the order of the cells makes a poor tree of them
SAMPLES_A_THREAD = 2000
MAX_SAMPLES = 50_000_000  # about 10 GB in five dimensions
MAX_DIMENSIONS = 32


@dataclass(frozen=True)
class Modes:
    """The local maxima of the density, group by group and densest first."""

    points: Floats  # (m, d)
    density: Floats  # the sum of weight * exp(-squared distance in bandwidths / 2)
    groups: Ints
    labels: Ints  # for each sample, the mode that it leads to; -1 where it has no weight

    def __len__(self) -> int:
        return len(self.points)


def mean_shift(
    points: ArrayLike,
    weights: ArrayLike | None = None,
    bandwidth: ArrayLike = 1.0,
    device: str = "auto",
    *,
    groups: ArrayLike | None = None,
    tolerance: float = 0.001,
    max_iterations: int = 100,
    rough: bool = False,
) -> Modes:
    """Find the modes of (n, d) points with (n,) weights.

    `bandwidth` is the Gaussian's sigma: a number, (d,) or (n, d). `groups` numbers each point's own problem, in
    ascending order, so that many frames take one call. A climb ends at a step under `tolerance` bandwidths.
    `rough` stops at the modes of the cells, which is faster and typically a twentieth of a bandwidth off.
    """
    points, weights, sigmas = _checked(points, weights, bandwidth)
    numbers, starts = _group_starts(groups, len(points))
    climb = climber(device, int((starts[1:] - starts[:-1]).max()), _solve_plainly)

    def solve(cut: range) -> Modes:
        rows = slice(starts[cut.start], starts[cut.stop])
        own_starts = starts[cut.start : cut.stop + 1] - rows.start
        samples = Samples(points[rows], weights[rows], sigmas if len(sigmas) == 1 else sigmas[rows], own_starts)
        return _solve(samples, numbers[cut.start : cut.stop], climb, tolerance, max_iterations, rough)

    # On the CPU, threads take whole groups. A device takes them all in one launch.
    shares = min(len(numbers), thread_count(), len(points) // SAMPLES_A_THREAD) if climb is cpu.climb else 1
    if shares <= 1:
        return solve(range(len(numbers)))
    cuts = np.unique(np.searchsorted(starts, np.linspace(0, len(points), shares + 1))).tolist()
    parts = map_threaded(solve, [range(*cut) for cut in pairwise(cuts)])
    firsts = accumulate(map(len, parts), initial=0)
    return Modes(
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.density for part in parts]),
        np.concatenate([part.groups for part in parts]),
        np.concatenate([part.labels + first * (part.labels >= 0) for part, first in zip(parts, firsts, strict=False)]),
    )


def _solve(samples: Samples, numbers: Ints, climb: Climb, tolerance: float, max_iterations: int, rough: bool) -> Modes:
    (count, dimensions), starts = samples.points.shape, samples.starts
    if not samples.weights.any():
        return Modes(np.empty((0, dimensions)), np.empty(0), np.empty(0, np.int64), np.full(count, -1))
    sides = np.full(len(numbers), ROUGH_CELL_SIDE) if rough else np.interp(np.diff(starts), SAMPLE_COUNTS, CELL_SIDES)
    cells = merge_into_cells(samples, sides)
    cell_groups = np.arange(len(numbers)).repeat(cells.starts[1:] - cells.starts[:-1])
    forests, table, cell_of = [grow_forest(cells.table, cells.starts)], cells.table, cells.cell_of
    if not rough:
        # In the order of the tree, each climb finds in the cache what the one before has read.
        placed = forests[0].row_of >= 0
        cell_order = forests[0].row_of[placed]
        by_cell, group_starts = samples_by_cell(samples, cells, cell_order)
        well_filled = np.diff(group_starts) >= FULL_CELL * np.diff(cells.starts)
        forests.append(grow_forest(by_cell, group_starts, in_order=well_filled))
        forests[0].row_of[placed] = np.arange(len(table))
        table, cell_of = table.take(cell_order, axis=0), _places(cell_order)[cell_of]

    stepped = climb(forests[0], table, cell_groups, 1, tolerance, REACH if rough else STEERING_REACH)
    seeds, mode_of = cpu.link_uphill(forests[0], stepped, cell_groups, FOLLOW_RADIUS)
    modes, mode_groups = stepped.take(seeds, axis=0), cell_groups[seeds]
    for forest in forests:
        aim = (tolerance, REACH) if forest is forests[-1] else (max(tolerance, STEERING_TOLERANCE), STEERING_REACH)
        ends = climb(forest, modes, mode_groups, max_iterations, *aim)
        among_ends = grow_forest(ends, mode_groups.searchsorted(np.arange(len(starts))))
        peaks, peak_of = cpu.link_uphill(among_ends, ends, mode_groups, SAME_MODE_RADIUS)
        modes, mode_groups, mode_of = ends.take(peaks, axis=0), mode_groups[peaks], peak_of[mode_of]

    order = np.lexsort((-modes[:, 0], mode_groups))
    modes, mode_groups = modes.take(order, axis=0), mode_groups[order]
    units = cells.units.take(mode_groups, axis=0)
    return Modes(
        modes[:, 1 : 1 + dimensions] * units[:, 1:] + cells.origins.take(mode_groups, axis=0),
        modes[:, 0] * units[:, 0],
        numbers[mode_groups],
        np.concatenate([_places(order)[mode_of], [-1]])[cell_of],
    )


def _solve_plainly(points: Floats, climb: Climb) -> Modes:
    samples = Samples(points, np.ones(len(points)), np.ones((1, points.shape[1])), np.array([0, len(points)]))
    return _solve(samples, np.zeros(1, np.int64), climb, 0.001, 100, rough=False)


def _places(order: Ints) -> Ints:
    """Where each row comes in this order. A spare last entry maps -1 to itself."""
    places = np.empty(len(order) + 1, np.int64)
    places[order], places[-1] = np.arange(len(order)), -1
    return places


def _plain(values: ArrayLike) -> Floats:
    """Contiguous, writable float64, so that one compiled kernel serves every input."""
    array = np.asarray(values, np.float64)
    return array if array.flags.carray else array.copy()


def _checked(points: ArrayLike, weights: ArrayLike | None, bandwidth: ArrayLike) -> tuple[Floats, Floats, Floats]:
    points = np.asarray(points)
    if points.ndim and len(points) > MAX_SAMPLES:
        raise ScenetuneError(f"Mean shift takes at most {MAX_SAMPLES:,} points in one call. Split or thin them.")
    points = _plain(points)
    if points.ndim != 2 or not 1 <= points.shape[1] <= MAX_DIMENSIONS:
        raise ScenetuneError(f"points must have shape (n, d) with d from 1 to {MAX_DIMENSIONS}, not {points.shape}.")
    count, dimensions = points.shape
    weights = np.ones(count) if weights is None else _plain(weights)
    if weights.shape != (count,):
        raise ScenetuneError(f"weights must have shape ({count},), not {weights.shape}.")
    sigmas: Floats = np.asarray(bandwidth, np.float64)
    if sigmas.shape not in ((), (dimensions,), points.shape):
        raise ScenetuneError(
            f"bandwidth must be a number or have shape ({dimensions},) or {points.shape}, not {sigmas.shape}."
        )
    sigmas = _plain(sigmas if sigmas.ndim == 2 else np.full((1, dimensions), sigmas))
    if not np.isfinite(points).all():
        raise ScenetuneError("points must be finite.")
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        raise ScenetuneError("weights must be finite and not negative. Weigh by the score above its threshold.")
    if not (sigmas.min(initial=1) > 0 and sigmas.max(initial=1) < np.inf):
        raise ScenetuneError("bandwidth must be finite and above 0.")
    return points, weights, sigmas


def _group_starts(groups: ArrayLike | None, count: int) -> tuple[Ints, Ints]:
    """The numbers of the groups, and where each starts."""
    if groups is None or count == 0:
        return np.zeros(1, np.int64), np.array([0, count])
    groups = np.asarray(groups)
    if groups.shape != (count,) or (groups[1:] < groups[:-1]).any():
        raise ScenetuneError(f"groups must have shape ({count},) and ascend.")
    if groups[0] == groups[-1]:
        return groups[:1].astype(np.int64), np.array([0, count])
    starts = np.concatenate([[0], np.flatnonzero(groups[1:] != groups[:-1]) + 1, [count]])
    return groups[starts[:-1]].astype(np.int64), starts
