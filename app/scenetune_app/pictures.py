"""Between the core's images and Qt's pictures."""

import numpy as np
from PySide6.QtGui import QImage

from scenetune.arrays import Image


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
