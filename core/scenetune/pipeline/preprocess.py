"""Filters before the detectors. Upscaling is not here: every pyramid level is sampled straight from the frame."""

import cv2

from scenetune.arrays import Image
from scenetune.scene.scan import Preprocessing


def preprocess(image: Image, settings: Preprocessing) -> Image:
    if not settings.enabled:
        return image
    if settings.denoise:
        image = cv2.GaussianBlur(image, (0, 0), settings.denoise)
    if not settings.contrast:
        return image
    equalise = cv2.createCLAHE(settings.contrast).apply
    if image.ndim == 2:
        return equalise(image)
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return cv2.cvtColor(cv2.merge([equalise(luma), *chroma]), cv2.COLOR_YCrCb2BGR)
