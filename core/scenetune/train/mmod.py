"""Max-margin object detection (King, 2015).

It minimises |w|^2 / 2 + C * the mean over the images of the most by which a wrong set of boxes, plus its loss,
outscores the right set. The loss is 1 for each miss and each false alarm. The sets are those that suppression allows.

Each image keeps a few such wrong sets as planes, and the dual is solved by moving weight between two of an image's
planes at a time. That needs neither a quadratic solver nor a matrix of all pairs.
"""

from collections.abc import Callable, Sequence

import numpy as np

from scenetune.arrays import Array, Floats
from scenetune.detect.model import Search
from scenetune.detect.suppression import conflicts
from scenetune.jit import kernel, subroutine
from scenetune.simd import LANES, fma, load, padded, splat, store, total
from scenetune.train.mining import FALSE_ALARM, IGNORED, Pool

PLANES = 8  # of one image; the first is the right set itself
SWEEPS = 4  # over the kept planes, between searches for new ones
TOLERANCE = 0.02  # of the duality gap, as a share of the objective
MOST_SEARCHES = 60
BIAS_FEATURE = 3.0  # a large one leaves the bias almost free


class Mmod:
    def __init__(self, pools: Sequence[Pool], search: Search) -> None:
        self._length = pools[0].features.shape[1]
        # The features' common part would slow the solver down, and the bias can stand in for it.
        truths = np.concatenate([pool.features[: pool.truths] for pool in pools])
        overall = sum(pool.features.sum(axis=0) for pool in pools) / sum(len(pool.found) for pool in pools)
        self._centre = (truths.mean(axis=0) + overall) / 2
        self._starts = np.cumsum([0, *(len(pool.found) for pool in pools)])
        self._features = np.zeros((self._starts[-1], padded(self._length + 1, 4 * LANES)), np.float32)
        self._features[:, self._length] = BIAS_FEATURE
        self._conflicts = np.zeros((self._starts[-1], np.diff(self._starts).max()), bool)
        for pool, start in zip(pools, self._starts.tolist(), strict=False):
            rows = slice(start, start + len(pool.found))
            np.subtract(pool.features, self._centre, out=self._features[rows, : self._length])
            self._conflicts[rows, : len(pool.found)] = conflicts(pool.xyxy, search)
        self._found = np.concatenate([pool.found for pool in pools])
        self._truths = np.array([pool.truths for pool in pools])

    def fit(self, chosen: Sequence[int], costs: Sequence[float], tick: Callable[[], None]) -> list[Floats]:
        """On the chosen pools, the weights and then the bias for each of the rising costs. `tick` may raise."""
        random, pools = np.random.default_rng(0), np.array(chosen)
        planes = np.zeros((len(pools) * PLANES, self._features.shape[1]), np.float32)
        losses, shares = np.zeros((len(pools), PLANES)), np.zeros((len(pools), PLANES))
        weights, solutions = np.zeros((2, planes.shape[1]), np.float32), []  # the second row is scratch
        data = self._features, self._starts, self._truths, self._found, self._conflicts
        for cost in costs:
            shares[:, 0] += cost / len(pools) - shares.sum(axis=1)
            for _ in range(MOST_SEARCHES):
                tick()
                order = np.concatenate([random.permutation(len(pools)) for _ in range(1 + SWEEPS)])
                gap, risk = _improve(data, pools, order, planes, losses, shares, weights)
                if gap <= TOLERANCE * (risk + weights[0] @ weights[0] / 2):
                    break
            own = weights[0, : self._length].copy()
            solutions.append(np.append(own, weights[0, self._length] * BIAS_FEATURE - own @ self._centre))
        return solutions


@subroutine
def _dot(first: Array, first_row: int, second: Array, second_row: int) -> float:
    length = first.shape[1]
    a = b = c = d = splat(0.0)
    for at in range(0, length, 4 * LANES):
        one, two = first_row * length + at, second_row * length + at
        a = fma(load(first, one), load(second, two), a)
        b = fma(load(first, one + LANES), load(second, two + LANES), b)
        c = fma(load(first, one + 2 * LANES), load(second, two + 2 * LANES), c)
        d = fma(load(first, one + 3 * LANES), load(second, two + 3 * LANES), d)
    return float(total(a + b + (c + d)))


@subroutine
def _blend(target: Array, row: int, keep: float, source: Array, source_row: int, add: float) -> None:
    length = target.shape[1]
    for at in range(0, length, LANES):
        kept = load(target, row * length + at) * keep
        store(target, row * length + at, fma(load(source, source_row * length + at), add, kept))


@subroutine
def _worst_set(
    features: Array, truths: int, found: Array, conflicting: Array, scores: Array, weights: Array
) -> tuple[float, float]:
    """Greedily, the boxes with the most score plus loss. Their plane goes to scratch. Gives their loss and excess."""
    loss, excess = float(truths), float(truths)
    _blend(weights, 1, 0.0, weights, 0, 0.0)
    for row in range(len(features)):
        scores[row] = _dot(features, row, weights, 0)
        if row < truths:
            _blend(weights, 1, 1.0, features, row, 1.0)
            excess -= scores[row]
        # Finding an object saves a miss, so it must score above 1. A false alarm pays from -1.
        if found[row] == IGNORED or scores[row] <= (-1 if found[row] == FALSE_ALARM else 1):
            scores[row] = -np.inf
    while True:
        best, best_score = -1, -np.inf
        for row in range(len(features)):
            if scores[row] > best_score:
                best, best_score = row, scores[row]
        if best < 0:
            return loss, excess
        change = 1 if found[best] == FALSE_ALARM else -1
        loss, excess = loss + change, excess + best_score + change
        _blend(weights, 1, 1.0, features, best, -1.0)
        for row in range(len(features)):
            if row == best or conflicting[best, row] or (change < 0 and found[row] == found[best]):
                scores[row] = -np.inf


@subroutine
def _free_plane(planes: Array, losses: Array, shares: Array) -> int:
    """If all are in use, the two with the least weight become their mean, which is a valid plane too."""
    least, second = (1, 2) if shares[1] <= shares[2] else (2, 1)
    for plane in range(3, PLANES):
        if shares[plane] < shares[least]:
            least, second = plane, least
        elif shares[plane] < shares[second]:
            second = plane
    if shares[least] > 0:
        part = shares[least] / (shares[least] + shares[second])
        _blend(planes, second, 1 - part, planes, least, part)
        losses[second] += (losses[least] - losses[second]) * part
        shares[second], shares[least] = shares[second] + shares[least], 0.0
    return least


@subroutine
def _shift_weight(planes: Array, losses: Array, shares: Array, weights: Array) -> None:
    """From the plane in use that is least violated to the one that is most, as far as raises the dual."""
    most, least, highest, lowest = 0, 0, 0.0, 0.0 if shares[0] > 0 else np.inf
    for plane in range(1, PLANES):
        excess = losses[plane] - _dot(planes, plane, weights, 0)
        if excess > highest:
            most, highest = plane, excess
        if shares[plane] > 0 and excess < lowest:
            least, lowest = plane, excess
    if highest - lowest > 1e-4:
        _blend(weights, 1, 0.0, planes, most, 1.0)
        _blend(weights, 1, 1.0, planes, least, -1.0)
        step = min(shares[least], (highest - lowest) / (_dot(weights, 1, weights, 1) + 1e-12))
        shares[most], shares[least] = shares[most] + step, shares[least] - step
        _blend(weights, 0, 1.0, weights, 1, step)


@kernel
def _improve(
    data: tuple[Array, Array, Array, Array, Array],
    pools: Array,
    order: Array,
    planes: Array,
    losses: Array,
    shares: Array,
    weights: Array,
) -> tuple[float, float]:
    """The first turn of each pool looks for a new plane. Gives the duality gap and the weighted excess."""
    features, starts, truths, found, conflicting = data
    scores = np.empty(conflicting.shape[1])
    gap = risk = 0.0
    for turn in range(len(order)):
        number = order[turn]
        own = planes[number * PLANES : (number + 1) * PLANES]
        if turn < len(pools):
            first, last = starts[pools[number]], starts[pools[number] + 1]
            loss, excess = _worst_set(
                features[first:last], truths[pools[number]], found[first:last], conflicting[first:last], scores, weights
            )
            cost = dual = known = 0.0
            for plane in range(PLANES):
                its_excess = losses[number, plane] - _dot(own, plane, weights, 0)
                cost, dual = cost + shares[number, plane], dual + shares[number, plane] * its_excess
                known = max(known, its_excess)
            gap, risk = gap + cost * max(excess, known) - dual, risk + cost * max(excess, known)
            if excess > known + 1e-3:
                free = _free_plane(own, losses[number], shares[number])
                _blend(own, free, 0.0, weights, 1, 1.0)
                losses[number, free] = loss
        _shift_weight(own, losses[number], shares[number], weights)
    return gap, risk
