"""A scene over a clip, from start to finish, scanning only what is not stored."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from scenetune.analysis.chunk import chunks_of
from scenetune.analysis.store import WindowStore
from scenetune.arrays import Image
from scenetune.detections import Detections
from scenetune.meanshift import check_device
from scenetune.pipeline import run_blocks, without_unused_part
from scenetune.pipeline.outside import BoxSource
from scenetune.pipeline.sources import model_source, scanner_for
from scenetune.pipeline.trace import BLOCKS
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene
from scenetune.video import Frame, Video

_FRAMES_AHEAD = 4
_MEMORY_LIMIT = 16 << 20  # a run never comes back to a frame


@dataclass(frozen=True)
class Step:
    frame: int
    time: float
    detections: Detections
    image: Image | None  # if images were asked for


class _ReadAhead:
    """Decodes in a thread of its own, guessing that the frames asked for follow one another."""

    def __init__(self, video: Video, stop: int) -> None:
        self._video, self._stop = video, stop
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="scenetune-decode")
        self._coming: deque[tuple[int, Future[Frame]]] = deque()

    def image(self, number: int) -> Image:
        while self._coming and self._coming[0][0] != number:
            self._coming.popleft()[1].cancel()
        for later in range(number + len(self._coming), min(number + 1 + _FRAMES_AHEAD, self._stop)):
            self._coming.append((later, self._thread.submit(self._video.__getitem__, later)))
        return self._coming[0][1].result().image

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


class ClipRun:
    """Making one checks the models and the device. `steps` does the work."""

    def __init__(
        self, video: Video, scene: Scene, device: str = "auto", use_store: bool = True, source: BoxSource | None = None
    ) -> None:
        check_device(device)
        self.timings = dict.fromkeys(BLOCKS, 0.0)  # seconds spent so far, by block
        self.scanned = 0  # frames that were not in the store
        self._video, self._scene, self._device = video, without_unused_part(scene), device
        self._scanner = scanner_for(self._scene, video.size_wh, source or model_source(scene))
        self.key = f"{video.fingerprint} {self._scanner.key}"  # with the scene, it decides the results
        self._store = WindowStore(video, self._scanner, memory_limit=_MEMORY_LIMIT) if use_store else None

    def steps(self, frames: range, with_images: bool = False) -> Generator[Step, None, None]:
        """Streaks start empty at the first frame. Close it if you stop early, so that its scans are kept."""
        images = _ReadAhead(self._video, frames.stop)
        state = None
        try:
            for batch in chunks_of(frames).values():
                for windows in self._windows(batch, images, singly=with_images):
                    trace, state = run_blocks(windows, self._scene, state, self._device, images.image)
                    for block in BLOCKS[2:]:
                        self.timings[block] += trace.timings[block]
                    for number in windows.frames:
                        image = images.image(number) if with_images else None
                        yield Step(number, float(self._video.times[number]), trace.detections.on_frame(number), image)
        finally:
            images.close()
            if self._store:
                self._store.flush()

    def _windows(self, batch: range, images: _ReadAhead, singly: bool) -> Generator[Windows, None, None]:
        """A stored batch at once, since the blocks are faster on many frames, or else frame by frame."""
        if self._store and not singly and (stored := self._store.get(batch)):
            yield stored
            return
        for number in batch:
            windows = self._store.get(range(number, number + 1)) if self._store else None
            if windows is None:
                windows = self._scanner.scan(images.image(number), number, float(self._video.times[number]))
                self.scanned += 1
                for block, seconds in zip(BLOCKS, windows.scan_seconds[0].tolist(), strict=False):
                    self.timings[block] += seconds
                if self._store:
                    self._store.add(windows)
            yield windows
