"""Small clips whose frames show their own number, as ten black or white bars."""

from fractions import Fraction

import av
import numpy as np

BITS = 10


def numbered_image(number, size_wh=(160, 96)):
    width, height = size_wh
    y, x = np.mgrid[:height, :width]
    waves = [np.sin((x + 2 * number) / 5 + phase) * np.cos((y - number) / 7) for phase in range(3)]
    image = (128 + 80 * np.stack(waves, axis=2)).astype(np.uint8)
    image[: height // 4] = 255 * (number >> (np.arange(width) * BITS // width) & 1)[:, None]
    return image


def number_of(image):
    height, width = image.shape[:2]
    bars = image[height // 8, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1] > 128
    return int(bars @ 2 ** np.arange(BITS))


def write_clip(
    path,
    codec="libx264",
    numbers=range(50),
    *,
    size_wh=(160, 96),
    pix_fmt="yuv420p",
    options=None,
    container=None,
    milliseconds=None,
    prepare=lambda stream: None,
    stored=lambda image: image,
    muxing=None,
):
    """At 25 frames a second, unless `milliseconds` gives each frame's time."""
    with av.open(str(path), "w", container, options=muxing) as output:
        stream = output.add_stream(codec, 25, options=options or {"g": "12"})
        encoder = stream.codec_context
        encoder.height, encoder.width = stored(numbered_image(0, size_wh)).shape[:2]
        encoder.pix_fmt, encoder.thread_count = pix_fmt, 1
        if milliseconds:
            encoder.time_base = Fraction(1, 1000)
        prepare(stream)
        for place, number in enumerate(numbers):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored(numbered_image(number, size_wh))), "bgr24")
            frame.pts = milliseconds[place] if milliseconds else place
            frame.time_base = Fraction(1, 1000 if milliseconds else 25)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path
