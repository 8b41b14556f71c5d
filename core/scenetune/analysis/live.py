"""A scene over a live source, with an eye on whether the camera still shows its view."""

from dataclasses import replace

import numpy as np

from scenetune.analysis.staleness import Staleness, check_scene
from scenetune.pipeline import Pipeline, Result, warm_up
from scenetune.scene import Scene, reference
from scenetune.video.live import LiveFrame

LOOK_EVERY = 10.0  # seconds; a look takes about as long as scanning one frame
LOOK_AGAIN_AFTER = 1.0
LOOKS_TO_BE_SURE = 3  # a lorry or a crowd can hide the view for a moment


class ViewWatch:
    """Gives one warning each time that the view stops matching the scene."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._due = 0.0
        self._doubts = 0
        self._own_picture = False

    def look(self, frame: LiveFrame) -> Staleness | None:
        if frame.time < self._due:
            return None
        scene = self._scene
        if scene.reference_picture is None and (scene.zones or scene.perspective):
            # With no picture of the site, the view at the start is the best that is known.
            self._scene, self._own_picture = scene.edit({"reference_picture": reference.encode(frame.image)}), True
        stale = check_scene(self._scene, (frame.image.shape[1], frame.image.shape[0]), [frame.image])
        self._doubts = self._doubts + 1 if stale else 0
        self._due = frame.time + (LOOK_AGAIN_AFTER if 0 < self._doubts < LOOKS_TO_BE_SURE else LOOK_EVERY)
        if stale is None or self._doubts != LOOKS_TO_BE_SURE:
            return None
        if self._own_picture and stale.movement is not None:
            return replace(stale, message=stale.message.replace("the scene was made", "this run began"))
        return stale


class LiveRun:
    """Give it each frame of a `LiveStream`. Make it first: it loads the models and kernels, which takes a while."""

    def __init__(self, scene: Scene, device: str = "auto") -> None:
        self._pipeline, self._watch = Pipeline(scene, device), ViewWatch(scene)
        width, height = scene.reference_size or (64, 64)
        self._pipeline.process(np.zeros((height, width, 3), np.uint8))
        self._pipeline.reset()
        warm_up()

    def process(self, frame: LiveFrame) -> tuple[Result, Staleness | None]:
        """The detections carry the stream's frame number."""
        if frame.after_gap:
            self._pipeline.end_streaks()
        result = self._pipeline.process(frame.image, frame.time)
        return replace(result, detections=result.detections.replace(frames=frame.index)), self._watch.look(frame)
