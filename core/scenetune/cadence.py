"""The frames that a detector looks at. Streaks carry its boxes over the others."""

from typing import NamedTuple, Self

import numpy as np

from scenetune.arrays import Ints

_ENOUGH_FRAMES = 10  # fewer may be evenly spaced by chance
_SPARSEST = 50


class Cadence(NamedTuple):
    every: int = 1
    first: int = 0  # under `every`

    @classmethod
    def of(cls, frames_with_boxes: Ints) -> Self:
        frames = np.unique(frames_with_boxes)
        every = int(np.gcd.reduce(np.diff(frames))) if len(frames) >= _ENOUGH_FRAMES else 1
        return cls(every, int(frames[0]) % every) if 1 < every <= _SPARSEST else cls()

    def among(self, frames: range) -> range:
        return frames[(self.first - frames.start) % self.every :: self.every]


EVERY_FRAME = Cadence()
