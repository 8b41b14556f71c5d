"""Non-maximum suppression, for still images. A scene groups by mean shift instead."""

import math

import numpy as np

from scenetune.arrays import Array, Floats, Mask
from scenetune.detect.model import Search
from scenetune.detections import Detections
from scenetune.jit import inlined, kernel

MOST_WINDOWS = 3000  # the best of one image; a model that fires everywhere would take quadratic time
VOTING_OVERLAP = 0.5
VOTING_SOFTNESS = 0.3  # a window that scores this much less has 1/e of the say


def conflicts(xyxy: Floats, search: Search) -> Mask:
    """Which pairs of the boxes cannot both be reported, shape (n, n)."""
    pairs = np.empty((len(xyxy), len(xyxy)), bool)
    _conflicts(xyxy.astype(np.float32), (search.max_overlap, search.max_covered), pairs)
    return pairs


def suppress(xyxy: Floats, scores: Floats, search: Search, min_score: float) -> Detections:
    """The best box, then the best that does not conflict with it, and so on. Each moves to the mean of its like.

    Boxes at or below `min_score` are not reported, but have their say in that mean.
    """
    best = np.argsort(-scores, kind="stable")[:MOST_WINDOWS]
    xyxy, scores = xyxy[best].astype(np.float32), scores[best].astype(np.float32)
    kept, limits = np.ones(len(best), bool), (search.max_overlap, search.max_covered)
    _suppress(xyxy, scores, limits, float(min_score), kept)
    return Detections(xyxy[kept], scores[kept])


@inlined
def _compare(xyxy: Array, one: int, two: int, limits: tuple[float, float]) -> tuple[float, bool]:
    """The intersection over union, and whether the two conflict."""
    across = min(xyxy[one, 2], xyxy[two, 2]) - max(xyxy[one, 0], xyxy[two, 0])
    down = min(xyxy[one, 3], xyxy[two, 3]) - max(xyxy[one, 1], xyxy[two, 1])
    shared = max(across, 0) * max(down, 0)
    first = (xyxy[one, 2] - xyxy[one, 0]) * (xyxy[one, 3] - xyxy[one, 1])
    second = (xyxy[two, 2] - xyxy[two, 0]) * (xyxy[two, 3] - xyxy[two, 1])
    overlap = shared / (first + second - shared)
    return overlap, (overlap > limits[0]) | (shared > limits[1] * min(first, second))


@kernel
def _conflicts(xyxy: Array, limits: tuple[float, float], pairs: Array) -> None:
    for one in range(len(xyxy)):
        for two in range(len(xyxy)):
            pairs[one, two] = _compare(xyxy, one, two, limits)[1]


@kernel
def _suppress(xyxy: Array, scores: Array, limits: tuple[float, float], min_score: float, kept: Array) -> None:
    for best in range(len(xyxy)):
        kept[best] &= scores[best] > min_score
        if not kept[best]:
            continue
        left = top = right = bottom = says = 0.0
        for other in range(best, len(xyxy)):
            overlap, conflicting = _compare(xyxy, best, other, limits)
            if kept[other] and overlap >= VOTING_OVERLAP:
                say = math.exp((scores[other] - scores[best]) / VOTING_SOFTNESS)
                left, top = left + say * xyxy[other, 0], top + say * xyxy[other, 1]
                right, bottom, says = right + say * xyxy[other, 2], bottom + say * xyxy[other, 3], says + say
            kept[other] &= other == best or not conflicting
        xyxy[best, 0], xyxy[best, 1], xyxy[best, 2], xyxy[best, 3] = (
            left / says,
            top / says,
            right / says,
            bottom / says,
        )
