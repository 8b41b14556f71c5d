"""A scene over a clip, from start to finish, scanning only what is not stored."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import NamedTuple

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
from scenetune.threads import stream_threaded, thread_count
from scenetune.video import Video

_BATCH_FRAMES = 16
_LONGEST_WAIT = 0.5  # seconds
_MEMORY_LIMIT = 16 << 20  # a run never comes back to a frame


@dataclass(frozen=True)
class Step:
    frame: int
    time: float
    detections: Detections
    image: Image | None  # if images were asked for


class _Stretch(NamedTuple):
    """A stored run of frames, or one frame."""

    frames: range
    stored: bool
    windows: Windows | None
    image: Image | None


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

    def steps(self, frames: range, with_images: bool = False) -> Generator[Step]:
        """Streaks start empty at the first frame. Close it if you stop early, so that its scans are kept."""
        keep_images = with_images or self._scene.streaks.descriptor == "colour-256"
        ahead = 2 * thread_count() + (0 if keep_images else _BATCH_FRAMES // 2)
        scan = partial(self._scanned, keep_image=keep_images)
        state = None
        try:
            with closing(stream_threaded(scan, self._stretches(frames, keep_images), ahead)) as stretches:
                for batch in _batches(stretches, 1 if keep_images else _BATCH_FRAMES):
                    windows, image = self._gathered(batch), batch[0].image
                    image_of = None if image is None else {windows.frames.start: image}.__getitem__
                    trace, state = run_blocks(windows, self._scene, state, self._device, image_of)
                    for block in BLOCKS[2:]:
                        self.timings[block] += trace.timings[block]
                    for number in windows.frames:
                        yield Step(number, float(self._video.times[number]), trace.detections.on_frame(number), image)
        finally:
            if self._store:
                self._store.flush()

    def _stretches(self, frames: range, keep_images: bool) -> Iterator[_Stretch]:
        for chunk in chunks_of(frames).values():
            if self._store and not keep_images and (windows := self._store.get(chunk)):
                yield _Stretch(chunk, True, windows, None)
                continue
            for number in chunk:
                single = range(number, number + 1)
                windows = self._store.get(single) if self._store else None
                image = self._video[number].image if keep_images or not windows else None
                yield _Stretch(single, windows is not None, windows, image)

    def _scanned(self, stretch: _Stretch, keep_image: bool) -> _Stretch:
        if stretch.stored or stretch.image is None:
            return stretch
        number = stretch.frames.start
        windows = self._scanner.scan(stretch.image, number, self._video.known_time(number))
        return stretch._replace(windows=windows, image=stretch.image if keep_image else None)

    def _gathered(self, batch: list[_Stretch]) -> Windows:
        """Counts and stores what is new."""
        windows = Windows.concatenate([stretch.windows for stretch in batch if stretch.windows])
        new = [stretch.frames.start - windows.frames.start for stretch in batch if not stretch.stored]
        self.scanned += len(new)
        for block, seconds in zip(BLOCKS, windows.scan_seconds[new].sum(axis=0).tolist(), strict=False):
            self.timings[block] += seconds
        if self._store and new:
            self._store.add(windows)
        return windows


def _batches(stretches: Iterator[_Stretch], most_frames: int) -> Iterator[list[_Stretch]]:
    """The blocks are faster on many frames at once. The first frame goes alone, and none is held back for long."""
    batch: list[_Stretch] = []
    due = 0.0
    for stretch in stretches:
        batch.append(stretch)
        if stretch.frames.stop - batch[0].frames.start >= most_frames or monotonic() >= due:
            yield batch
            batch, due = [], monotonic() + _LONGEST_WAIT
    if batch:
        yield batch
