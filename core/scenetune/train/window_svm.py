"""The first paper's protocol: a linear SVM that tells the objects' windows from hard negatives."""

from collections.abc import Callable, Sequence

import numpy as np

from scenetune.arrays import Floats
from scenetune.detect.model import Search
from scenetune.train.mining import FALSE_ALARM, Pool
from scenetune.train.svm import fit_svm

NEGATIVE_OVERLAP = 0.35  # a window that overlaps an object more is too like it to count against it


class WindowSvm:
    """It has the methods of `Mmod`."""

    def __init__(self, pools: Sequence[Pool], _: Search) -> None:
        self._pools = pools

    def fit(self, chosen: Sequence[int], costs: Sequence[float], tick: Callable[[], None]) -> list[Floats]:
        pools = [self._pools[number] for number in chosen]
        positives = np.concatenate([pool.features[: pool.truths] for pool in pools])
        negatives = np.concatenate(
            [pool.features[(pool.found == FALSE_ALARM) & (pool.overlap < NEGATIVE_OVERLAP)] for pool in pools]
        )
        if not len(negatives):  # tight crops; a blank window is the one background that is certain
            negatives = np.zeros_like(positives[:1])
        solutions: list[Floats] = []
        for cost in costs:
            tick()
            solutions.append(fit_svm(positives, negatives, cost, solutions[-1] if solutions else None))
        return solutions
