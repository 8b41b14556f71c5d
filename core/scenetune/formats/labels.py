"""The truth about a clip, whatever file it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scenetune.arrays import Ints, Mask, Size
from scenetune.detections import Detections, covered_shares

MAX_FRAMES = 100_000_000
MAX_SPELT_OUT = 5_000_000  # frames or boxes that a file implies and does not list; two days of footage
MAX_COORDINATE = 1e7
_MOSTLY = 0.5


@dataclass(frozen=True, eq=False)
class Labels:
    boxes: Detections  # in the order of their frames; ids are tracks
    ignored: Mask  # for each box: finding it is neither right nor wrong
    frames: Ints  # the labelled frames, rising. One with no box is empty; one not listed is unlabelled
    warnings: tuple[str, ...] = ()  # what the reader had to guess or leave out
    regions: tuple[tuple[float, ...], ...] = ()  # as xyxy: on any frame, a box mostly inside one is never false
    files: tuple[Path, ...] = ()  # that they were read from
    size_wh: Size | None = None  # of the frames that the boxes refer to, if the file states one
    numbered_by_name: bool = False  # the frames are the numbers in images' names, and not their places in a folder

    @classmethod
    def of(cls, boxes: Detections, ignored: ArrayLike = False, frames: ArrayLike | None = None) -> Self:
        """From boxes and frames in any order. Unless `frames` is given, those that have a box are labelled."""
        order = np.argsort(boxes.frames, kind="stable")
        flags = np.broadcast_to(np.asarray(ignored, bool), len(boxes))
        return cls(
            boxes[order], flags[order], np.unique(np.asarray(boxes.frames if frames is None else frames, np.int32))
        )

    def in_regions(self, detections: Detections) -> Mask:
        shares = covered_shares(detections.xyxy, np.reshape(self.regions, (-1, 4)))
        return np.asarray((shares >= _MOSTLY).any(axis=1))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Labels)
            and self.boxes == other.boxes
            and np.array_equal(self.ignored, other.ignored)
            and np.array_equal(self.frames, other.frames)
        )
