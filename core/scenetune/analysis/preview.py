"""The trace of any one frame, at once: exact where the streaks that enter it are known, and provisional elsewhere."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenetune.analysis.clip_results import ClipResults, ImageOf
from scenetune.analysis.store import WindowStore
from scenetune.detections import Detections
from scenetune.pipeline import run_blocks
from scenetune.pipeline.streaks import StreakState
from scenetune.pipeline.trace import Trace
from scenetune.scene import Scene

WARM_UP_FRAMES = 2  # when nothing is known of the streaks
EDIT_FRAMES = 3  # when they are known for the scene before an edit
REPLAY_FRAMES = 24  # replaying this many from a known state still feels instant
TRAIL_FRAMES = 40


@dataclass(frozen=True, eq=False)
class Preview:
    frame: int
    trace: Trace  # ends with the frame, and may begin earlier
    trails: Detections  # the reported boxes of the last frames, this one included
    exact: bool  # whether it equals a run from the first frame

    @cached_property
    def detections(self) -> Detections:
        return self.trace.detections.on_frame(self.frame)


@dataclass(frozen=True)
class _Start:
    """A frame from which a run can go on."""

    frame: int
    scene: Scene
    state: StreakState | None
    exact: bool
    trails: Detections = field(default_factory=Detections)


class Previewer:
    """Remembers where its last runs ended, so that playing and editing each cost one short run. Use on one thread."""

    def __init__(self, store: WindowStore, image_of: ImageOf | None = None) -> None:
        self.store = store
        self._image_of = image_of
        self._starts: list[_Start] = []

    def preview(self, frame: int, scene: Scene, results: ClipResults | None, settle: bool = False) -> Preview | None:
        """None if the frame is not scanned. `settle` replays from a checkpoint of `results`, however far back."""
        if not self.store.has(frame):
            return None
        self._starts = [start for start in self._starts if abs(frame - start.frame) <= REPLAY_FRAMES]
        start = self._choose_start(frame, scene, results, settle)
        anchor = frame - EDIT_FRAMES
        if start.frame < anchor:  # stop on the way, to leave a start for the edits that may follow
            reached = self._run(start, anchor, scene)
            start = reached[1] if reached else start
        reached = self._run(start, frame + 1, scene)
        if reached is None:
            return None
        trace, end = reached
        return Preview(frame, trace, end.trails, end.exact or not scene.streaks.enabled)

    def _choose_start(self, frame: int, scene: Scene, results: ClipResults | None, settle: bool) -> _Start:
        earliest = frame
        while earliest > max(0, frame - REPLAY_FRAMES) and self.store.has(earliest - 1):
            earliest -= 1
        behind = [start for start in self._starts if earliest <= start.frame <= frame]
        own = [start for start in behind if start.scene == scene]
        if results is not None and results.covers(scene, frame):
            resume, state = results.checkpoint(frame - EDIT_FRAMES)
            if settle or resume >= earliest:
                own.append(
                    _Start(
                        resume, scene, state, True, results.detections.in_frames(range(resume - TRAIL_FRAMES, resume))
                    )
                )
        if own:
            return max(own, key=lambda start: (start.exact, start.frame))
        # The streaks of the scene before an edit are a better guess than none, and keep their ids.
        similar = [
            start for start in behind if start.frame <= frame - EDIT_FRAMES and start.scene.streaks == scene.streaks
        ]
        if similar:
            nearest = max(similar, key=lambda start: (start.frame, start.exact))
            return _Start(nearest.frame, scene, nearest.state, False, nearest.trails)
        first = max(earliest, frame - WARM_UP_FRAMES)
        return _Start(first, scene, None, first == 0)

    def _run(self, start: _Start, stop: int, scene: Scene) -> tuple[Trace, _Start] | None:
        windows = self.store.get(range(start.frame, stop))
        if windows is None:
            return None
        trace, state = run_blocks(windows, scene, start.state, image_of=self._image_of)
        trails = Detections.concatenate([start.trails, trace.detections.replace(descriptors=None)])
        end = _Start(stop, scene, state, start.exact, trails[np.asarray(trails.frames >= stop - TRAIL_FRAMES)])
        self._starts = [*(kept for kept in self._starts if kept.frame != stop), end]
        return trace, end
