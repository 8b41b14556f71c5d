"""Raw windows: what the scan hands to the blocks, and what is worth storing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenetune.arrays import Floats, Size
from scenetune.cadence import EVERY_FRAME, Cadence
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections


@dataclass(frozen=True)
class Layout:
    """What the blocks need to know about a scan. It is the same for every frame of one size."""

    size_wh: Size
    upscale: float
    scale_step: float
    floor: float  # windows at or below this raw score are not stored
    body: Geometry
    part: Geometry | None
    outside: bool = False  # the boxes are another detector's, with scores of any range
    cadence: Cadence = EVERY_FRAME


@dataclass(frozen=True)
class Windows:
    """Every window above the floor on a run of frames: untrimmed, with raw scores and uint8 descriptors."""

    layout: Layout
    frames: range
    times: Floats  # seconds, one a frame; NaN where unknown
    scan_seconds: Floats  # (frames, 2): how long preprocessing and detection took
    body: Detections
    part: Detections

    def in_frames(self, frames: range) -> Self:
        """A stretch of the frames held."""
        rows = slice(frames.start - self.frames.start, frames.stop - self.frames.start)
        return replace(
            self,
            frames=frames,
            times=self.times[rows],
            scan_seconds=self.scan_seconds[rows],
            body=self.body.in_frames(frames),
            part=self.part.in_frames(frames),
        )

    @classmethod
    def concatenate(cls, runs: Sequence[Self]) -> Self:
        """Join runs of frames that follow one another."""
        return cls(
            runs[0].layout,
            range(runs[0].frames.start, runs[-1].frames.stop),
            np.concatenate([run.times for run in runs]),
            np.concatenate([run.scan_seconds for run in runs]),
            Detections.concatenate([run.body for run in runs]),
            Detections.concatenate([run.part for run in runs]),
        )
