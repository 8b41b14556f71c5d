"""Labels that were drawn on a larger or smaller copy of the footage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenetune.arrays import Size
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.labels import Labels

_ROUNDING = 0.01  # of the shape; scalers round a side to an even number of pixels
_MOST_STRAY = 0.05  # of boxes, with their centre beyond the frame
ENOUGH_BOXES = 50  # to tell anything from where they lie or how they score
_SMALL_REACH = 0.7  # of the width and the height; 720 lines are 0.67 of 1080


def at_size(labels: Labels, stated: Sequence[Size | None], size_wh: Size | None, path: StrPath) -> Labels:
    """Scaled to the clip's `size_wh`, if that is known. `stated` has the file's size for each labelled frame."""
    known = set(filter(None, stated))
    if size_wh is None or known <= {size_wh}:
        return replace(labels, size_wh=known.pop() if len(known) == 1 else None)
    for width, height in sorted(known):
        if abs(width * size_wh[1] / (height * size_wh[0]) - 1) > _ROUNDING:
            raise ScenetuneError(
                f"{path} was drawn on frames of {width}x{height}, and {size_wh[0]}x{size_wh[1]} has another "
                "shape. Choose the footage, or the size, that was labelled."
            )
    zooms = np.divide(size_wh, [each or size_wh for each in stated])
    xyxy = labels.boxes.xyxy * np.tile(zooms[np.searchsorted(labels.frames, labels.boxes.frames)], 2)
    return replace(labels, boxes=labels.boxes.replace(xyxy=xyxy), size_wh=size_wh)


def seem_of_another_size(found: Detections, labels: Labels) -> bool:
    """Results state no size. Those of a larger frame leave the labels', and those of a smaller keep to its top left."""
    if labels.size_wh is None or not len(found) or not len(labels.boxes):
        return False
    if (found.centres > labels.size_wh).any(axis=1).mean() > _MOST_STRAY:
        return True
    reach = found.xyxy[:, 2:].max(axis=0)
    unreached = (labels.boxes.centres > reach).any(axis=1).mean()
    return keep_to_top_left(found, labels.size_wh) and bool(unreached > _MOST_STRAY)


def keep_to_top_left(boxes: Detections, size_wh: Size) -> bool:
    return len(boxes) >= ENOUGH_BOXES and bool((boxes.xyxy[:, 2:] < _SMALL_REACH * np.array(size_wh)).all())
