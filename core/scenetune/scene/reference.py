"""The small picture of the empty site that a calibrated scene keeps."""

import base64
import io
import math
from contextlib import suppress
from functools import lru_cache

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
    from scenetune.image_files import decoded, stated_size

    image = None
    with suppress(ValueError):
        data = base64.b64decode(text, validate=True)
        size_wh = stated_size(io.BytesIO(data))
        if size_wh and math.prod(size_wh) <= MAX_PIXELS:
            image = decoded(data, "the reference picture")
    if image is None:
        raise ScenetuneError("it is not a small JPEG picture in base64; set it to null or calibrate again")
    image.flags.writeable = False
    return image
