"""Still images' files. A few bytes can unpack to gigabytes, so their size is read and checked before decoding."""

import io
from contextlib import suppress
from typing import BinaryIO

import cv2
import numpy as np
from PIL import BmpImagePlugin, ExifTags, JpegImagePlugin, PngImagePlugin, PpmImagePlugin, TiffImagePlugin
from PIL.Image import Exif
from PIL.WebPImagePlugin import WebPImageFile

from scenetune.arrays import Image, Size
from scenetune.limits import checked_size

ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")

# `Image.open` would try dozens more, and has a size limit and warnings of its own.
_HEADER_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    BmpImagePlugin.BmpImageFile,
    TiffImagePlugin.TiffImageFile,
    PpmImagePlugin.PpmImageFile,
    WebPImageFile,
)
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def stated_size(file: BinaryIO) -> Size | None:
    """Upright, from the header alone. None if that cannot be read."""
    for reader in _HEADER_READERS:
        with suppress(SyntaxError, OSError, ValueError):
            file.seek(0)
            header = reader(file)
            width, height = header.size
            return (height, width) if _is_sideways(header.info.get("exif")) else (width, height)
    return None


def _is_sideways(exif_block: bytes | None) -> bool:
    if not exif_block:
        return False
    exif = Exif()
    exif.load(exif_block)
    return exif.get(ExifTags.Base.Orientation) in _SIDEWAYS


def decoded(data: bytes, owner: object) -> Image | None:
    """Upright BGR, or None if it is damaged or no image. One beyond the limit on frames is an error."""
    if size_wh := stated_size(io.BytesIO(data)):
        checked_size(size_wh, owner)
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
