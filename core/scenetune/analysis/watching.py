"""Watching a live source with a scene, and recording samples of it, on one connection and in a thread of its own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from scenetune.arrays import Image
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.scene import Scene
from scenetune.video.addresses import shown
from scenetune.video.live import LiveFrame, LiveStream
from scenetune.video.writer import writing_video

if TYPE_CHECKING:
    from scenetune.analysis.live import LiveRun


@dataclass(frozen=True, eq=False)
class Sight:
    image: Image
    scene: Scene | None = None  # that the boxes are for
    boxes: Detections | None = None


@dataclass
class Recording:
    path: Path
    seconds: float  # lower it to finish early
    recorded: float = 0.0


class Watch:
    """Poll its attributes from any thread. Making one does not wait for the camera."""

    def __init__(self, source: str, scene: Scene | None) -> None:
        self.name = shown(source)
        self.scene = scene  # may be changed at any time; None gives no boxes
        self.recording: Recording | None = None  # set it to begin; the detector rests meanwhile, to lose no frame
        self.stream: LiveStream | None = None
        self.sight: Sight | None = None
        self.scene_fault: ScenetuneError | None = None  # why there are no boxes
        self._news: SimpleQueue[str | Path] = SimpleQueue()
        self._stop = threading.Event()
        self._run: LiveRun | None = None
        self._run_scene: Scene | None = None
        self._thread = threading.Thread(target=self._watch, args=(source,), name="scenetune-watch", daemon=True)
        self._thread.start()

    @property
    def ended(self) -> bool:
        return not self._thread.is_alive()

    def news(self) -> Iterator[str | Path]:
        """Faults, warnings and finished samples, each once."""
        with suppress(Empty):
            while True:
                yield self._news.get_nowait()

    def stop(self) -> None:
        """A recording keeps what it has."""
        self._stop.set()

    def close(self) -> None:
        """A camera that has not answered yet is not waited for."""
        self.stop()
        if self.stream:
            self._thread.join()

    def _watch(self, source: str) -> None:
        try:
            with LiveStream(source) as stream:
                self.stream = stream
                frames = stream.frames(self._stop)
                for frame in frames:
                    if self.recording:
                        self._record(self.recording, stream, frame, frames)
                    else:
                        self.sight = self._look(frame)
            if stream.fault:
                self._news.put(stream.fault)
        except ScenetuneError as error:
            self._news.put(str(error))
        except Exception as error:  # its own text could hold the address
            self._news.put(f"Something went wrong while watching {self.name}: {type(error).__name__}.")

    def _record(self, recording: Recording, stream: LiveStream, first: LiveFrame, rest: Iterator[LiveFrame]) -> None:
        write: Callable[[Image, float], None]
        try:
            with writing_video(recording.path, stream.size_wh, stream.fps) as write:
                for frame in chain([first], rest):
                    write(frame.image, frame.time)
                    self.sight, recording.recorded = Sight(frame.image), frame.time - first.time
                    if recording.recorded >= recording.seconds:
                        break
            self._news.put(recording.path)
        except ScenetuneError as error:
            self._news.put(str(error))
        finally:
            self.recording = self._run_scene = None

    def _look(self, frame: LiveFrame) -> Sight:
        if (scene := self.scene) is None:
            return Sight(frame.image)
        from scenetune.analysis.live import LiveRun

        try:
            if scene != self._run_scene:
                self._run_scene, self._run, self.scene_fault = scene, None, None
                self.sight = self.sight or Sight(frame.image)  # loading the models takes a while
                self._run = LiveRun(scene)
            if self._run:
                result, stale = self._run.process(frame)
                if stale:
                    self._news.put(stale.message)
                return Sight(frame.image, scene, result.detections)
        except ScenetuneError as error:
            self._run, self.scene_fault = None, error
        return Sight(frame.image)
