"""Weighted Gaussian mean shift.

1. Samples are merged into cells.
2. Every cell takes one step, which also gives its density.
3. A cell that lands beside a denser cell follows that one. The few that do not are the seeds.
4. The seeds climb to their modes, and those that meet become one.
5. Those modes climb the last stretch over the samples themselves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenetune.arrays import Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.meanshift import cpu
from scenetune.meanshift.cells import Samples, merge_into_cells, samples_by_cell
from scenetune.meanshift.devices import climber
from scenetune.meanshift.forest import grow_forest

FOLLOW_RADIUS = 0.8  # bandwidths
SAME_MODE_RADIUS = 0.4

# A cell's side in bandwidths, by the number of samples. Few are cheap to keep apart; many make up for coarse cells.
SAMPLE_COUNTS, CELL_SIDES = (200, 2_000, 10_000), (0.25, 1.0, 2.0)
ROUGH_CELL_SIDE = 1.5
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
    climb = climber(device, len(points))
    if not weights.any():
        return Modes(np.empty((0, points.shape[1])), np.empty(0), np.empty(0, np.int64), np.full(len(points), -1))

    samples = Samples(points, weights, sigmas, starts)
    sides = np.interp(np.diff(starts), SAMPLE_COUNTS, CELL_SIDES)
    cells = merge_into_cells(samples, np.full_like(sides, ROUGH_CELL_SIDE) if rough else sides)
    cell_groups = np.repeat(np.arange(len(numbers)), np.diff(cells.starts))
    forests = [grow_forest(cells.table, cells.starts)]
    if not rough:
        cell_order = forests[0].row_of[forests[0].row_of >= 0]
        forests.append(grow_forest(*samples_by_cell(samples, cells, cell_order), in_order=True))

    stepped = climb(forests[0], cells.table, cell_groups, 1, tolerance)
    seeds, mode_of = _roots(cpu.link_uphill(forests[0], stepped, cell_groups, FOLLOW_RADIUS))
    modes, mode_groups = stepped[seeds], cell_groups[seeds]
    for forest in forests:
        last = forest is forests[-1]
        ends = climb(forest, modes, mode_groups, max_iterations, tolerance if last else max(tolerance, 0.02))
        among_ends = grow_forest(ends, np.searchsorted(mode_groups, np.arange(len(starts))))
        peaks, peak_of = _roots(cpu.link_uphill(among_ends, ends, mode_groups, SAME_MODE_RADIUS))
        modes, mode_groups, mode_of = ends[peaks], mode_groups[peaks], peak_of[mode_of]

    order = np.lexsort((-modes[:, 0], mode_groups))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    modes, mode_groups = modes[order], mode_groups[order]
    return Modes(
        modes[:, 1 : 1 + points.shape[1]] * cells.units[mode_groups, 1:] + cells.origins[mode_groups],
        modes[:, 0] * cells.units[mode_groups, 0],
        numbers[mode_groups],
        np.append(rank[mode_of], -1)[cells.cell_of],
    )


def _roots(root_of: Ints) -> tuple[Ints, Ints]:
    """The rows that are their own root, and for each row its root's place among them."""
    is_root = root_of == np.arange(len(root_of))
    return np.flatnonzero(is_root), (np.cumsum(is_root) - 1)[root_of]


def _checked(points: ArrayLike, weights: ArrayLike | None, bandwidth: ArrayLike) -> tuple[Floats, Floats, Floats]:
    points = np.require(points, np.float64, ("C", "W"))
    if points.ndim != 2 or not 1 <= points.shape[1] <= MAX_DIMENSIONS:
        raise ScenetuneError(f"points must have shape (n, d) with d from 1 to {MAX_DIMENSIONS}, not {points.shape}.")
    count, dimensions = points.shape
    weights = np.ones(count) if weights is None else np.require(weights, np.float64, ("C", "W"))
    if weights.shape != (count,):
        raise ScenetuneError(f"weights must have shape ({count},), not {weights.shape}.")
    sigmas = np.asarray(bandwidth, np.float64)
    if sigmas.shape not in ((), (dimensions,), points.shape):
        raise ScenetuneError(
            f"bandwidth must be a number or have shape ({dimensions},) or {points.shape}, not {sigmas.shape}."
        )
    sigmas = np.require(sigmas, requirements=("C", "W")) if sigmas.ndim == 2 else np.full((1, dimensions), sigmas)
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
    starts = np.concatenate([[0], np.flatnonzero(groups[1:] != groups[:-1]) + 1, [count]])
    return groups[starts[:-1]].astype(np.int64), starts
