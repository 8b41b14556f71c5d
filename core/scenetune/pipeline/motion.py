"""Motion evidence: how much of a box differs from the picture of the empty site.

Comparing with that picture and not with earlier frames means that a person who stops keeps their evidence, and that a
frame's windows depend on that frame alone.
"""

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image
from scenetune.detect.geometry import Geometry
from scenetune.scene.reference import resized

LEAST_DIFFERENCE = 10.0  # grey levels that count for nothing
NOISE_MARGIN = 4.0  # times the median difference, if that is more


def foreground(image: Image, reference: Image) -> Floats:
    """From 0 to 1 at each pixel of the reference. Changes of exposure and white balance are taken out first."""
    small = resized(image, (reference.shape[1], reference.shape[0]))
    if small.ndim == 2:
        small, reference = small[..., None], cv2.cvtColor(reference, cv2.COLOR_BGR2GRAY)[..., None]
    seen, empty = (each[::6, ::6].reshape(-1, small.shape[2]).astype(np.float32) + 8 for each in (small, reference))
    gains = np.median(seen / empty, axis=0)
    table = ((np.arange(256)[:, None] + 8) * gains - 8).clip(0, 255).round().astype(np.uint8)
    difference = cv2.blur(cv2.absdiff(small, cv2.LUT(reference, table[:, None])), (2, 2))
    strongest = np.maximum.reduce(cv2.split(difference))
    least = max(LEAST_DIFFERENCE, NOISE_MARGIN * float(np.median(strongest[::6, ::6])))
    return np.asarray(cv2.LUT(strongest, (np.arange(256, dtype=np.float32) / least - 1).clip(0, 1).astype(np.float32)))


# Parts of an object's box, in fractions of it: left, top, right, bottom.
PLACES = np.array(
    [
        [0.25, 0.03, 0.75, 0.33],
        [0.15, 0.33, 0.85, 0.66],
        [0.15, 0.66, 0.85, 0.97],
        [0.2, -0.2, 0.8, -0.04],
        [0.1, 1.04, 0.9, 1.2],
        [-0.4, 0.1, 0.0, 0.9],
        [1.0, 0.1, 1.4, 0.9],
        [0.25, 0.0, 0.75, 0.15],
    ],
    np.float32,
)


def measure(changed: Floats, size_wh: tuple[int, int], xyxy: Floats) -> Array:
    """The mean foreground in each of PLACES, as uint8."""
    sums = cv2.integral(changed, sdepth=cv2.CV_64F)
    corners = np.tile(xyxy[:, None, :2], 2) + np.tile(xyxy[:, None, 2:] - xyxy[:, None, :2], 2) * PLACES
    limits = np.tile(changed.shape[::-1], 2)
    left, top, right, bottom = np.rint(corners * limits / np.tile(size_wh, 2)).clip(0, limits).astype(int).T
    inside = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    return np.rint(255 * inside / ((right - left) * (bottom - top)).clip(1)).T.astype(np.uint8)


def with_evidence(
    descriptors: Array, changed: Floats, size_wh: tuple[int, int], geometry: Geometry, xyxy: Floats
) -> Array:
    return np.hstack([descriptors, measure(changed, size_wh, geometry.objects(xyxy))])
