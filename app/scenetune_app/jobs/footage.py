"""Opening footage, and decoding it for the screen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage

from scenetune.arrays import Image
from scenetune.video import Video, open_video
from scenetune_app.state.preferences import BoxFiles
from scenetune_app.state.results import Clip


def picture_of(image: Image) -> QImage:
    """In the layout that Qt draws fastest."""
    import cv2

    height, width = image.shape[:2]
    picture = QImage(width, height, QImage.Format.Format_RGB32)
    pixels = np.frombuffer(picture.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_BGR2BGRA, dst=pixels)
    return picture


def image_of(picture: QImage) -> Image:
    """The reverse of `picture_of`."""
    pixels = np.frombuffer(picture.constBits(), np.uint8).reshape(picture.height(), picture.width(), 4)
    return pixels[..., :3].copy()


class Footage:
    """An open clip, for the one thread that shows it. It keeps the last picture, since edits ask for it again."""

    def __init__(self, source: Path, detections: BoxFiles | None = None) -> None:
        self.video: Video = open_video(source)
        if detections:
            detections = replace(
                detections, body=detections.body.absolute(), part=detections.part and detections.part.absolute()
            )
        self.clip = Clip(source.absolute(), len(self.video), self.video.fps, self.video.size_wh, detections)
        self._last = 0, picture_of(self.video[0].image)

    def picture(self, frame: int) -> QImage:
        if frame != self._last[0]:
            self._last = frame, picture_of(self.video[frame].image)
        return self._last[1]
