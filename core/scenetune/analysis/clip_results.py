"""One scene's results on a clip, from its first frame: the boxes that `scenetune run` writes."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from scenetune.analysis.store import WindowStore
from scenetune.arrays import Floats, Image, Ints
from scenetune.detections import Detections
from scenetune.pipeline import run_blocks
from scenetune.pipeline.streaks import StreakState
from scenetune.pipeline.trace import BLOCKS, Trace
from scenetune.scene import Scene

BATCH_FRAMES = 128  # also the most frames that must be replayed to reach any one exactly

ImageOf = Callable[[int], Image]


@dataclass(frozen=True)
class Stretch:
    """The little that is kept of one batch's trace, so that hours of footage fit in memory."""

    frames: range
    scored: Detections
    detections: Detections
    fused_samples: Ints
    seconds: Floats
    state_after: StreakState

    @classmethod
    def of(cls, trace: Trace, state_after: StreakState) -> Self:
        frames = trace.windows.frames
        paired_frames = trace.body.boxes.frames[trace.pairs.body_rows] - frames.start
        seconds = np.tile([trace.timings.get(block, 0.0) / len(frames) for block in BLOCKS], (len(frames), 1))
        seconds[:, :2] = trace.windows.scan_seconds
        return cls(
            frames,
            trace.final.boxes.replace(descriptors=None),
            trace.detections.replace(descriptors=None),
            np.bincount(paired_frames, minlength=len(frames)),
            seconds.astype(np.float32),
            state_after,
        )


@dataclass(frozen=True, eq=False)
class ClipResults:
    """Covers the frames from 0 up to `frame_count`, which grows as the clip is scanned."""

    scene: Scene
    stretches: tuple[Stretch, ...] = ()

    @property
    def frame_count(self) -> int:
        return self.stretches[-1].frames.stop if self.stretches else 0

    def covers(self, scene: Scene, frame: int) -> bool:
        return frame < self.frame_count and scene == self.scene

    def checkpoint(self, frame: int) -> tuple[int, StreakState | None]:
        """The last place at or before `frame` where a run can resume: that frame, and the streaks that enter it."""
        done = bisect_right(self.stretches, frame, key=lambda stretch: stretch.frames.stop)
        if done == 0:
            return 0, None
        return self.stretches[done - 1].frames.stop, self.stretches[done - 1].state_after

    def extend(self, store: WindowStore, stop: int, image_of: ImageOf | None = None) -> Iterator[Self]:
        """Longer results after each batch, up to `stop` or the first batch that is not stored."""
        results = self
        for start in range(self.frame_count, stop, BATCH_FRAMES):
            windows = store.get(range(start, min(start + BATCH_FRAMES, stop)))
            if windows is None:
                return
            trace, state = run_blocks(windows, self.scene, results.checkpoint(start)[1], image_of=image_of)
            results = replace(results, stretches=(*results.stretches, Stretch.of(trace, state)))
            yield results

    @cached_property
    def detections(self) -> Detections:
        return Detections.concatenate([stretch.detections for stretch in self.stretches])

    def scored(self, frames: Ints) -> Detections:
        """The final boxes on some frames, however low their scores."""
        wanted = np.zeros(self.frame_count, bool)
        wanted[frames[frames < self.frame_count]] = True
        return Detections.concatenate([stretch.scored[wanted[stretch.scored.frames]] for stretch in self.stretches])

    @cached_property
    def box_counts(self) -> Ints:
        return np.bincount(self.detections.frames, minlength=self.frame_count)

    @cached_property
    def fused_samples(self) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *(stretch.fused_samples for stretch in self.stretches)])

    @cached_property
    def seconds(self) -> Floats:
        """Shape (frames, blocks). After the detector, each frame has an equal share of its batch's time."""
        return np.concatenate([np.empty((0, len(BLOCKS)), np.float32), *(part.seconds for part in self.stretches)])

    def timings(self, frame: int) -> dict[str, float]:
        return dict(zip(BLOCKS, self.seconds[frame].tolist(), strict=True))
