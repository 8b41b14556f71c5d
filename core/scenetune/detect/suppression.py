"""Non-maximum suppression, for still images. A scene groups by mean shift instead."""

import numpy as np

from scenetune.arrays import Floats, Mask
from scenetune.detect.model import Search
from scenetune.detections import Detections, overlaps

MOST_WINDOWS = 3000  # the best of one image; a model that fires everywhere would take quadratic time
VOTING_OVERLAP = 0.5
VOTING_SOFTNESS = 0.3  # a window that scores this much less has 1/e of the say


def covered_shares(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """The share of each first box that lies inside each second one, shape (n, m)."""
    first, second = first_xyxy[:, None], second_xyxy[None]
    sides = (np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])).clip(0)
    areas = (first[..., 2] - first[..., 0]) * (first[..., 3] - first[..., 1])
    return np.asarray(sides[..., 0] * sides[..., 1] / np.maximum(areas, 1e-12))


def conflicts(first_xyxy: Floats, second_xyxy: Floats, search: Search) -> Mask:
    """Which pairs of boxes cannot both be reported, shape (n, m)."""
    covered = np.maximum(covered_shares(first_xyxy, second_xyxy), covered_shares(second_xyxy, first_xyxy).T)
    return np.asarray((overlaps(first_xyxy, second_xyxy) > search.max_overlap) | (covered > search.max_covered))


def suppress(boxes: Detections, search: Search) -> Detections:
    """The best box, then the best that does not conflict with it, and so on. Each moves to the mean of its like."""
    best = np.argsort(-boxes.scores, kind="stable")[:MOST_WINDOWS]
    xyxy, scores = boxes.xyxy[best], boxes.scores[best]
    kept_xyxy, kept_scores = [], []
    while len(xyxy):
        alike = overlaps(xyxy[:1], xyxy)[0] >= VOTING_OVERLAP
        say = np.exp((scores[alike] - scores[0]) / VOTING_SOFTNESS)
        kept_xyxy.append(say @ xyxy[alike] / say.sum())
        kept_scores.append(scores[0])
        free = ~conflicts(xyxy[:1], xyxy[1:], search)[0]
        xyxy, scores = xyxy[1:][free], scores[1:][free]
    return Detections(kept_xyxy, kept_scores)
