"""The small picture of the empty site that a calibrated scene keeps."""

import base64
from functools import lru_cache

import numpy as np

from scenetune.arrays import Image
from scenetune.errors import ScenetuneError

PIXELS = 448 * 336
MAX_PIXELS = 4 * PIXELS
QUALITY = 88


def shrunk(image: Image) -> Image:
    """A frame at the size of a reference picture, in colour."""
    import cv2

    zoom = min(1.0, (PIXELS / (image.shape[0] * image.shape[1])) ** 0.5)
    size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
    return resized(image, (size[0], size[1])) if image.ndim == 3 else shrunk(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))


def resized(image: Image, size_wh: tuple[int, int]) -> Image:
    """Averaging, as `INTER_AREA` does, but several times faster on large frames."""
    import cv2

    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size_wh else cv2.resize(image, size_wh)


def encode(image: Image) -> str:
    """As JPEG in base64."""
    import cv2

    return base64.b64encode(
        cv2.imencode(".jpg", shrunk(image), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
    ).decode()


@lru_cache(maxsize=8)
def decode(text: str) -> Image:
    import cv2

    try:
        data = np.frombuffer(base64.b64decode(text, validate=True), np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data[:2].tobytes() == b"\xff\xd8" else None
    except (ValueError, cv2.error):
        image = None
    if image is None or image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise ScenetuneError("it is not a small JPEG picture in base64; set it to null or calibrate again")
    image.flags.writeable = False
    return image
