"""What a pass over the sample says about the site: which streaks are people, and which never change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scenetune.arrays import Floats, Ints, Mask
from scenetune.detections import NO_ID, Detections
from scenetune.pipeline.motion import changed_shares, summed
from scenetune.pipeline.trace import NONE, Trace

CONFIDENT = 0.6  # of the strength that scores 0.5
LEAST_SIGHTINGS = 3
ALIVE = 0.2  # the share of a box that differs from the empty site
TRAVELLED = 0.5  # box heights


@dataclass(frozen=True)
class Tracks:
    """Every sighting of every streak. Arrays have one value a sighting, the same for all of one streak."""

    seen: Detections  # as measured; scores are strengths
    steady: Detections  # as the streaks smoothed them
    merged_rows: Ints  # where each is in the trace
    streak_of: Ints  # from 0
    changed: Floats  # the streak's mean; 1 where there is no picture to compare with
    usual_strength: float

    @classmethod
    def of(cls, trace: Trace, foregrounds: Sequence[Floats] | None) -> Self:
        streaked, final = trace.streaked, trace.final
        rows = np.flatnonzero((streaked.source != NONE) & (final.group_of != NONE))
        steady = streaked.boxes[rows]
        seen = trace.merged[streaked.source[rows]]
        # A limb or a ghost inside a stronger box is no evidence of its own.
        seen = seen.replace(scores=seen.scores * final.kept_share[final.group_of[rows]], ids=steady.ids)
        streak_of = np.unique(steady.ids, return_inverse=True)[1]
        changed: Floats = np.ones(len(seen))
        for frame, foreground in enumerate(foregrounds or ()):
            here = seen.rows_in(range(frame, frame + 1))
            changed[here] = changed_shares(summed(foreground), trace.windows.layout.size_wh, seen.xyxy[here])
        changed = _streak_means(streak_of, changed)
        return cls(seen, steady, streaked.source[rows], streak_of, changed, trace.scene.output.half_strength)

    @cached_property
    def sightings(self) -> Ints:
        return np.bincount(self.streak_of)[self.streak_of]

    @cached_property
    def strength(self) -> Floats:
        return _streak_means(self.streak_of, self.seen.scores)

    @cached_property
    def travel(self) -> Floats:
        """About the length of the streak's path, in its own heights."""
        offsets = [axis - _streak_means(self.streak_of, axis) for axis in self.steady.centres.T]
        variance = _streak_means(self.streak_of, offsets[0] ** 2 + offsets[1] ** 2)
        return np.asarray(np.sqrt(12 * variance) / _streak_means(self.streak_of, self.steady.heights))

    @cached_property
    def lasting(self) -> Mask:
        return self.sightings >= LEAST_SIGHTINGS

    @cached_property
    def alive(self) -> Mask:
        return (self.changed >= ALIVE) | (self.travel >= TRAVELLED)

    @cached_property
    def people(self) -> Mask:
        """The streaks that are beyond reasonable doubt."""
        return self.lasting & self.alive & (self.strength >= CONFIDENT * self.usual_strength)


def _streak_means(streak_of: Ints, values: Floats) -> Floats:
    return np.asarray((np.bincount(streak_of, values) / np.bincount(streak_of))[streak_of])


def in_full_view(boxes: Detections, size_wh: tuple[int, int]) -> Mask:
    """Boxes that no edge of the frame cuts or nearly cuts."""
    margins = 0.02 * boxes.heights[:, None]
    return np.asarray(((boxes.xyxy[:, :2] > margins) & (boxes.xyxy[:, 2:] < np.array(size_wh) - margins)).all(axis=1))


def count_people(boxes: Detections) -> int:
    """By their ids or, for labels that have none, the most on any one frame."""
    if (boxes.ids == NO_ID).any():
        return int(np.bincount(boxes.frames).max())
    return len(np.unique(boxes.ids))
