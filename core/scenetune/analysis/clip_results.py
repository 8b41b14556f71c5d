"""One scene's results on a clip, from its first frame: the boxes that `scenetune run` writes."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from scenetune.analysis.store import WindowStore
from scenetune.arrays import Floats, Image, Ints
from scenetune.detections import Detections
from scenetune.pipeline import run_blocks
from scenetune.pipeline.streaks import StreakState
from scenetune.pipeline.trace import BLOCKS, Trace
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene
from scenetune.threads import stream_threaded, thread_count

BATCH_FRAMES = 64  # also the most frames that must be replayed to reach any one exactly

ImageOf = Callable[[int], Image]


class _Batch(NamedTuple):
    windows: Windows
    entering: Future[StreakState]
    leaving: Future[StreakState]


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
        """Longer results after each batch, up to `stop` or the first batch that is not stored.

        Each thread takes a batch, and waits only for the streaks of the one before.
        """
        latest: Future[StreakState] = Future()
        latest.set_result(self.checkpoint(self.frame_count)[1] or StreakState())

        def batches() -> Iterator[_Batch]:
            nonlocal latest
            for frames in _even_batches(range(self.frame_count, stop)):
                if (windows := store.get(frames)) is None:
                    return
                entering, latest = latest, Future()
                yield _Batch(windows, entering, latest)

        results, stretches = self, stream_threaded(partial(self._run, image_of), batches(), ahead=2 * thread_count())
        try:
            for stretch in stretches:
                yield (results := replace(results, stretches=(*results.stretches, stretch)))
        finally:
            stretches.close()
            wait([latest])  # the caller may close the video next

    def _run(self, image_of: ImageOf | None, batch: _Batch) -> Stretch:
        try:
            trace, state = run_blocks(batch.windows, self.scene, batch.entering, image_of=image_of)
        except BaseException as error:
            batch.leaving.set_exception(error)
            raise
        batch.leaving.set_result(state)
        return Stretch.of(trace, state)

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


def _even_batches(frames: range) -> list[range]:
    """The same number for each thread, so that none is left idle at the end of a short clip."""
    count = min(len(frames), thread_count() * math.ceil(len(frames) / (thread_count() * BATCH_FRAMES)))
    return [frames[len(frames) * at // count : len(frames) * (at + 1) // count] for at in range(count)]
