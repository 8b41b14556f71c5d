"""How a model's window relates to the object that it finds."""

from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Floats, Size

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Geometry:
    """Boxes in the model's own pixels, measured from the window's top-left corner."""

    window_wh: Size
    object_box: Box  # what the model finds, without the window's padding
    whole_box: Box  # for a part model, the object that the part belongs to; otherwise the object box

    def scales(self, window_xyxy: Floats) -> Floats:
        """Frame pixels for each model pixel."""
        return (window_xyxy[:, 3] - window_xyxy[:, 1]) / self.window_wh[1]

    def objects(self, window_xyxy: Floats) -> Floats:
        """The windows with their padding trimmed."""
        return self.place(self.object_box, window_xyxy)

    def place(self, box: Box, window_xyxy: Floats) -> Floats:
        """Where a box in model pixels lies on the frame, for each window."""
        if not len(window_xyxy) or box == (0, 0, *self.window_wh):
            return window_xyxy.copy()
        placed = np.empty_like(window_xyxy)
        for axis, side in enumerate(self.window_wh):
            start, length = window_xyxy[:, axis], window_xyxy[:, axis + 2] - window_xyxy[:, axis]
            placed[:, axis] = start + length * (box[axis] / side)
            placed[:, axis + 2] = start + length * (box[axis + 2] / side)
        return placed
