"""The empty site, from frames that have people in them."""

from collections.abc import Sequence

import cv2
import numpy as np

from scenetune.analysis.staleness import LEAST_LIKENESS, MOVED, View
from scenetune.arrays import Image, Size
from scenetune.calibrate.spacing import evenly_spaced
from scenetune.detections import Detections

MOST_PICTURES = 48
LEAST_CLEAR = 3  # pictures in which a pixel must be free of people
MARGIN = np.array([-0.12, -0.06, 0.12, 0.06])  # box heights, for arms and bags


def camera_moves(pictures: Sequence[Image]) -> bool:
    """Whether a good part of the pictures show another view than the middle one."""
    middle = View(pictures[len(pictures) // 2])
    views = [View(pictures[at]) for at in evenly_spaced(len(pictures), 9).tolist()]
    if middle.is_blank:
        return False
    movements = [middle.movement_to(view) for view in views]
    moved = [
        middle.likeness(view) < LEAST_LIKENESS if movement is None else middle.distance_moved(movement) > MOVED
        for view, movement in zip(views, movements, strict=True)
    ]
    return sum(moved) > len(views) / 4


def empty_site(pictures: Sequence[Image], people: Detections, size_wh: Size) -> Image:
    """Each pixel's median over the pictures where nobody covers it. Where somebody always does, it is painted in."""
    chosen = evenly_spaced(len(pictures), MOST_PICTURES).tolist()
    stack = np.stack([pictures[at] for at in chosen]).astype(np.uint16)
    covered = np.zeros(stack.shape[:3], bool)
    zoom = np.tile(np.array(stack.shape[2:0:-1]) / size_wh, 2)
    for mask, frame in zip(covered, chosen, strict=True):
        here = people.on_frame(frame)
        for left, top, right, bottom in (
            np.rint((here.xyxy + here.heights[:, None] * MARGIN) * zoom).clip(0).astype(int)
        ):
            mask[top:bottom, left:right] = True
    stack[covered] = 256  # sorts last
    clear = len(chosen) - covered.sum(axis=0)
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(stack, 0, -1)))
    median = np.take_along_axis(ordered, (clear // 2).clip(max=len(chosen) - 1)[..., None, None], -1)[..., 0]
    hidden = clear < min(LEAST_CLEAR, len(chosen))
    return cv2.inpaint(median.clip(0, 255).astype(np.uint8), hidden.astype(np.uint8), 3, cv2.INPAINT_TELEA)
