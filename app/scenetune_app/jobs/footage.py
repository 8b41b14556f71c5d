"""Opening footage, and decoding it for the screen."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage

from scenetune.formats.detection_files import DetectionFiles
from scenetune.video import Video, open_video
from scenetune_app.pictures import picture_of
from scenetune_app.state.results import Clip

_HELD_BYTES = 64 << 20
_HELD_PICTURES = (4, 12)  # at least and at most, on each side of the playhead


class Footage:
    """An open clip, decoded on a thread of its own. One other thread at a time may ask for pictures."""

    def __init__(self, source: Path, detections: DetectionFiles | None = None) -> None:
        self.video: Video = open_video(source)
        if detections:
            detections = replace(
                detections, body=detections.body.absolute(), part=detections.part and detections.part.absolute()
            )
        self.clip = Clip(source.absolute(), len(self.video), self.video.fps, self.video.size_wh, detections)
        self._depth = int(np.clip(_HELD_BYTES // (4 * np.prod(self.video.size_wh)), *_HELD_PICTURES))
        self._decoder = ThreadPoolExecutor(1, thread_name_prefix="decoding")
        self._pictures: dict[int, Future[QImage]] = {}
        self._last = 0
        self.picture(0).result()

    def picture(self, frame: int, playing: range | None = None) -> Future[QImage]:
        """While the frames of `playing` are played, the next ones are decoded ahead, which hides the slow key frames.

        A step back decodes from a key frame, so it keeps the pictures that the next steps will want.
        """
        wanted = [frame]
        if playing:
            wanted += [playing[(frame + step - playing.start) % len(playing)] for step in range(1, self._depth)]
        elif frame == self._last - 1 and frame not in self._pictures:
            wanted = list(range(max(0, frame - self._depth + 1), frame + 1))
        for number in self._pictures.keys() - wanted:
            if self._pictures[number].cancel() or playing or abs(number - frame) >= self._depth:
                del self._pictures[number]
        for number in wanted:
            if number not in self._pictures:
                self._pictures[number] = self._decoder.submit(self._decode, number)
        self._last = frame
        return self._pictures[frame]

    def close(self) -> None:
        self._decoder.shutdown(cancel_futures=True)
        self.video.close()

    def _decode(self, frame: int) -> QImage:
        return picture_of(self.video[frame].image)
