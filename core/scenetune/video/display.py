"""From a decoded picture to the image that a player would show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from scenetune.arrays import Image, Ints, Size


def display_matrix(frame: av.VideoFrame) -> Ints | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return None if matrix is None else np.frombuffer(bytes(matrix), np.int32)


@dataclass(frozen=True)
class Display:
    """Set by the first frame. Later frames of another size are scaled to it, so that a scene keeps fitting."""

    scaled_wh: Size  # with square pixels, before turning
    transpose: bool
    flip_x: bool
    flip_y: bool

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: VideoStream, matrix: Ints | None) -> Self:
        scaled_wh = max(1, round(frame.width * (stream.sample_aspect_ratio or 1))), frame.height
        x_to_x, x_to_y, _, y_to_x, y_to_y = (1, 0, 0, 0, 1) if matrix is None else matrix[:5].tolist()
        if abs(x_to_y) > abs(x_to_x):
            return cls(scaled_wh, True, y_to_x < 0, x_to_y < 0)
        return cls(scaled_wh, False, x_to_x < 0, y_to_y < 0)

    @property
    def size_wh(self) -> Size:
        return self.scaled_wh[::-1] if self.transpose else self.scaled_wh

    def converter(self, luma: bool = False) -> Callable[[av.VideoFrame], Image]:
        """A function for one thread. Each image that it gives is the caller's to change."""
        reformatter = VideoReformatter()

        def convert(frame: av.VideoFrame) -> Image:
            converted = reformatter.reformat(frame, *self.scaled_wh, "gray" if luma else "bgr24", threads=1)
            image: Image = converted.to_ndarray()
            if self.transpose:
                image = cv2.transpose(image)
            if self.flip_x:
                image = cv2.flip(image, 1)
            if self.flip_y:
                image = cv2.flip(image, 0)
            return image.copy() if converted is frame else np.ascontiguousarray(image)

        return convert
