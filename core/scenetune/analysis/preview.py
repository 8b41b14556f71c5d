"""The trace of any one frame, at once: exact where the streaks that enter it are known, and provisional elsewhere."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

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
EDIT_WINDOWS = 8000  # in those frames; a crowd gets fewer frames, so that a drag keeps up
REPLAY_FRAMES = 24  # replaying this many still feels instant, and streaks have all but forgotten what came before
TRAIL_FRAMES = 40


class Effort(IntEnum):
    QUICK = 0
    EXACT = 1  # replay from a checkpoint of the scene's results, however far back
    WARM = 2  # and where there is none, give the streaks REPLAY_FRAMES to follow the scene


@dataclass(frozen=True, eq=False)
class Preview:
    frame: int
    trace: Trace  # ends with the frame, and may begin earlier
    trails: Detections  # the reported boxes of the last frames, this one included
    exact: bool  # whether it equals a run from the first frame
    warm: bool  # whether only the scene's own results could make it better

    @cached_property
    def detections(self) -> Detections:
        return self.trace.detections.on_frame(self.frame)


@dataclass(frozen=True)
class _Start:
    """A frame from which a run can go on."""

    frame: int
    scene: Scene
    since: int  # the first frame that this scene has run on
    state: StreakState | None = None
    trails: Detections = field(default_factory=Detections)

    @property
    def exact(self) -> bool:
        return self.since == 0

    @classmethod
    def at_checkpoint(cls, results: ClipResults, frame: int) -> Self:
        resume, state = results.checkpoint(frame)
        return cls(resume, results.scene, 0, state, results.detections.in_frames(range(resume - TRAIL_FRAMES, resume)))


class Previewer:
    """Remembers where its last runs ended, so that playing and editing each cost one short run. Use on one thread."""

    def __init__(self, store: WindowStore, image_of: ImageOf | None = None) -> None:
        self.store = store
        self._image_of = image_of
        self._starts: list[_Start] = []

    def preview(
        self, frame: int, scene: Scene, results: ClipResults | None, effort: Effort = Effort.QUICK
    ) -> Preview | None:
        """None if the frame is not scanned. `results` may be those of an earlier scene."""
        if (windows := self.store.get(range(frame, frame + 1))) is None:
            return None
        edit_start = frame - min(EDIT_FRAMES, EDIT_WINDOWS // max(1, len(windows.body) + len(windows.part)))
        self._starts = [start for start in self._starts if abs(frame - start.frame) <= REPLAY_FRAMES]
        earliest = frame
        while earliest > max(0, frame - REPLAY_FRAMES) and self.store.has(earliest - 1):
            earliest -= 1
        start = self._own_start(earliest, frame, scene, results, effort)
        if effort is Effort.WARM and not (start and start.since <= earliest):
            start = self._borrowed_start(earliest, frame, scene, results) or _Start(earliest, scene, earliest)
        first = max(earliest, frame - WARM_UP_FRAMES)
        start = start or self._borrowed_start(edit_start, frame, scene, None) or _Start(first, scene, first)
        # The stops on the way leave starts for the edits that may follow.
        for stop in (frame - REPLAY_FRAMES, edit_start, frame + 1):
            if start.frame < stop:
                if (reached := self._run(start, stop)) is None:
                    return None
                trace, start = reached
        exact = start.exact or not scene.streaks.enabled
        return Preview(frame, trace, start.trails, exact, exact or start.since <= earliest)

    def _own_start(
        self, earliest: int, frame: int, scene: Scene, results: ClipResults | None, effort: Effort
    ) -> _Start | None:
        own = [start for start in self._starts if earliest <= start.frame <= frame and start.scene == scene]
        if results is not None and results.covers(scene, frame):
            checkpoint = _Start.at_checkpoint(results, frame - EDIT_FRAMES)
            if effort >= Effort.EXACT or checkpoint.frame >= earliest:
                own.append(checkpoint)
        return max(own, key=lambda start: (start.exact, start.frame), default=None)

    def _borrowed_start(self, latest: int, frame: int, scene: Scene, results: ClipResults | None) -> _Start | None:
        """The streaks of the scene before an edit are a better guess than none, and keep their ids."""
        starts = list(self._starts)
        if results is not None and latest < results.frame_count and results.scene.scan == scene.scan:
            starts.append(_Start.at_checkpoint(results, latest))
        similar = [
            start
            for start in starts
            if start.frame <= latest
            and (start.scene.streaks, start.scene.outside) == (scene.streaks, scene.outside)
            and all(map(self.store.has, range(start.frame, frame)))
        ]
        nearest = max(similar, key=lambda start: start.frame, default=None)
        return nearest and replace(nearest, scene=scene, since=nearest.frame)

    def _run(self, start: _Start, stop: int) -> tuple[Trace, _Start] | None:
        windows = self.store.get(range(start.frame, stop))
        if windows is None:
            return None
        trace, state = run_blocks(windows, start.scene, start.state, image_of=self._image_of)
        trails = Detections.concatenate([start.trails, trace.detections.replace(descriptors=None)])
        end = replace(start, frame=stop, state=state, trails=trails[np.asarray(trails.frames >= stop - TRAIL_FRAMES)])
        self._starts = [*(kept for kept in self._starts if kept.frame != stop), end]
        return trace, end
