"""The last grouping, and the scores."""

import numpy as np

from scenetune.arrays import Array, Floats, Ints, Size
from scenetune.detections import Detections
from scenetune.jit import kernel
from scenetune.pipeline.grouping import Grouper
from scenetune.pipeline.trace import NONE, Final, to_scores
from scenetune.scene import Scene

CONTEXT = 1.8  # box widths that a detector looks at


def finish(
    scene: Scene, size_wh: Size, boxes: Detections, rejected_by: Ints, suppressed_frames: Ints, grouper: Grouper
) -> Final:
    """On `suppressed_frames` the detector has judged overlaps already, so only predictions are weakened by them."""
    groups = grouper.apply(boxes.replace(scores=boxes.scores * (rejected_by == NONE)), scene.final)
    grouped, settings = groups.boxes, scene.final
    covered_by, kept_share = np.full(len(grouped), NONE), np.ones(len(grouped), np.float32)
    if settings.enabled and settings.overlap_penalty:
        suppressed = suppressed_frames.searchsorted(grouped.frames) < suppressed_frames.searchsorted(grouped.frames + 1)
        exposed = grouped.predicted | ~suppressed
        # With a grouping on, each frame's boxes come strongest first.
        _weaken(
            grouped.xyxy,
            grouped.frames,
            exposed,
            settings.overlap_from,
            settings.overlap_penalty,
            covered_by,
            kept_share,
        )
    edge_share = _edge_shares(grouped, size_wh, settings.edge_penalty if settings.enabled else 0)
    scores = to_scores(grouped.scores * kept_share * edge_share, scene)
    order = np.lexsort((-scores, grouped.frames))
    place = np.full(len(order) + 1, NONE)  # the spare last entry maps NONE to itself
    place[order] = np.arange(len(order))
    scored = Detections(grouped.xyxy, scores, grouped.frames, grouped.ids, grouped.predicted)
    return Final(scored[order], place[groups.group_of], place[covered_by[order]], kept_share[order], edge_share[order])


def _edge_shares(boxes: Detections, size_wh: Size, penalty: float) -> Floats:
    """At the frame's sides the detector sees repeated pixels, and a streak may be predicted out of view."""
    x, reach = (boxes.xyxy[:, 0] + boxes.xyxy[:, 2]) / 2, boxes.widths * CONTEXT / 2
    return np.asarray((1 - penalty) ** (1 - np.minimum(x, size_wh[0] - x) / reach).clip(0, 2))


@kernel
def _weaken(
    xyxy: Array, frames: Array, exposed: Array, free_overlap: float, penalty: float, covered_by: Array, shares: Array
) -> None:
    """A limb or a ghost at another size is a mode of its own, but shares most of a stronger box."""
    first = 0
    for box in range(len(xyxy)):
        first = first if frames[box] == frames[first] else box
        area = (xyxy[box, 2] - xyxy[box, 0]) * (xyxy[box, 3] - xyxy[box, 1])
        for other in range(first if exposed[box] else box, box):
            across = min(xyxy[box, 2], xyxy[other, 2]) - max(xyxy[box, 0], xyxy[other, 0])
            down = min(xyxy[box, 3], xyxy[other, 3]) - max(xyxy[box, 1], xyxy[other, 1])
            if (across > 0) & (down > 0):
                other_area = (xyxy[other, 2] - xyxy[other, 0]) * (xyxy[other, 3] - xyxy[other, 1])
                overlap = across * down / min(area, other_area)
                excess = min(1.0, max(0.0, (overlap - free_overlap) / (1 - free_overlap)))
                share = 1 - shares[other] * (1 - (1 - penalty) ** excess)
                if share < shares[box]:
                    covered_by[box], shares[box] = other, share
