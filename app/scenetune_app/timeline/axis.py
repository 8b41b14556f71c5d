"""Where frames lie along the timeline."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from scenetune.arrays import Array, Floats

GUTTER = 178  # pixels at the left, for the lanes' titles and values
_RIGHT_MARGIN = 10


@dataclass(frozen=True)
class TimeAxis:
    frames: range  # those in sight
    width: int

    @property
    def pixels(self) -> int:
        return max(1, self.width - GUTTER - _RIGHT_MARGIN)

    def x(self, frame: float) -> float:
        """The left edge of a frame's stretch."""
        return GUTTER + (frame - self.frames.start) * self.pixels / len(self.frames)

    def frame_at(self, x: float) -> int:
        share = (x - GUTTER) / self.pixels
        return self.frames[max(0, min(int(share * len(self.frames)), len(self.frames) - 1))]

    def columns(self, values: Array) -> tuple[Floats, Floats]:
        """The edges and heights of at most one column a pixel. Each shows its highest frame, to keep peaks."""
        seen = np.asarray(values[self.frames.start : self.frames.stop], np.float32)
        count = min(len(seen), round(self.pixels * len(seen) / len(self.frames)) + 1)
        starts = np.linspace(0, len(seen), count + 1).astype(int)
        heights = np.fmax.reduceat(seen, starts[:-1]) if len(seen) else seen
        return GUTTER + starts * self.pixels / len(self.frames), np.nan_to_num(heights)

    def ticks(self, spacing: int) -> range:
        """Round frame numbers at least `spacing` pixels apart."""
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(step for step in steps if step * self.pixels >= spacing * len(self.frames))
        return range(-(-self.frames.start // step) * step, self.frames.stop, step)
