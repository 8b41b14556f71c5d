"""Writing a video with boxes and polygons drawn on it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.video.stream import VideoStream

from scenetune.arrays import Floats, Image, Size
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import replacing

# For each ending, the container and a codec that players expect in it.
FORMATS = {".mp4": ("mp4", "libx264"), ".mkv": ("matroska", "libx264"), ".avi": ("avi", "mpeg4")}

_CLOCK = Fraction(1, 90000)
# From Okabe and Ito's palette for colour-blind readers, in BGR.
_FOUND, _PREDICTED, _POLYGON = (233, 180, 86), (66, 228, 240), (167, 121, 204)


def annotate(image: Image, boxes: Detections, polygons: Sequence[Floats] = ()) -> Image:
    """A copy with the polygons, given in pixels, and each box with its id and score."""
    drawn = image.copy()
    weight = max(1, round(image.shape[0] / 480))
    outlines = [np.rint(polygon).astype(np.int32) for polygon in polygons]
    if outlines:
        for outline in outlines:  # one at a time, or overlaps would cancel
            cv2.fillPoly(drawn, [outline], _POLYGON)
        drawn = cv2.addWeighted(drawn, 0.25, image, 0.75, 0)
        cv2.polylines(drawn, outlines, True, _POLYGON, weight, cv2.LINE_AA)
    corners = np.rint(boxes.xyxy).astype(int).tolist()
    for (left, top, right, bottom), score, track, predicted in zip(
        corners, boxes.scores, boxes.ids, boxes.predicted, strict=True
    ):
        colour = _PREDICTED if predicted else _FOUND
        cv2.rectangle(drawn, (left, top), (right, bottom), colour, weight + (not predicted))
        text = f"{score:.2f}" if track == NO_ID else f"#{track} {score:.2f}"
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * weight, weight)
        x, y = max(left, 0), max(top, height + 4)
        cv2.rectangle(drawn, (x, y - height - 4), (x + width + 4, y), colour, cv2.FILLED)
        cv2.putText(drawn, text, (x + 2, y - 2), cv2.FONT_HERSHEY_SIMPLEX, 0.4 * weight, (0, 0, 0), weight, cv2.LINE_AA)
    return drawn


@contextmanager
def writing_video(path: Path, size_wh: Size, fps: float) -> Iterator[Callable[[Image, float], None]]:
    """Yield a function that takes an image and its time. The file appears only if the block finishes."""
    container_name, codec = FORMATS[path.suffix.lower()]
    rate = Fraction(fps).limit_denominator(1001)
    try:
        with replacing(path) as scratch, av.open(f"file:{scratch}", "w", container_name) as container:
            stream = cast(VideoStream, container.add_stream(codec, rate))
            encoder = stream.codec_context
            encoder.width, encoder.height = (side + side % 2 for side in size_wh)  # 4:2:0 colour needs even sides
            encoder.pix_fmt = "yuv420p"
            if codec == "libx264":
                encoder.time_base = _CLOCK
                # With AVX-512 and threads, x264 otherwise writes another file each time.
                encoder.options = {"crf": "21", "preset": "veryfast", "x264-params": "cpu-independent=1"}
            else:
                encoder.bit_rate = round(size_wh[0] * size_wh[1] * fps / 2)
            first_time: float | None = None
            last_tick = -1

            def write(image: Image, time: float) -> None:
                nonlocal first_time, last_tick
                first_time = time if first_time is None else first_time
                padded = cv2.copyMakeBorder(image, 0, size_wh[1] % 2, 0, size_wh[0] % 2, cv2.BORDER_REPLICATE)
                frame = av.VideoFrame.from_ndarray(padded.astype(np.uint8, copy=False), "bgr24")
                # AVI has a constant rate; the others keep the source's own times.
                frame.time_base = _CLOCK if codec == "libx264" else 1 / rate
                tick = round((time - first_time) / _CLOCK) if codec == "libx264" else 0
                frame.pts = last_tick = max(tick, last_tick + 1)
                container.mux(stream.encode(frame))

            yield write
            container.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise ScenetuneError(f"Cannot encode {path}: {error.strerror}. Try another ending.") from error
