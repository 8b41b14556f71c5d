"""Motion evidence: how much of a box differs from the picture of the empty site.

Comparing with that picture and not with earlier frames means that a person who stops keeps their evidence, and that a
frame's windows depend on that frame alone.
"""

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image, Ints, Size
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections
from scenetune.pipeline.appearance import LENGTH
from scenetune.scene.blocks import Motion
from scenetune.scene.reference import resized

LEAST_DIFFERENCE = 10.0  # grey levels that count for nothing
NOISE_MARGIN = 4.0  # times the median difference, if that is more
CORE = np.array([0.18, 0.03, 0.82, 0.97])  # of a box: left, top, right, bottom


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


def changed_shares(changed: Floats, size_wh: Size, xyxy: Floats) -> Floats:
    """The mean foreground in the middle of each trimmed box, where the object is whatever its outline."""
    sums, limits = cv2.integral(changed, sdepth=cv2.CV_64F), np.tile(changed.shape[::-1], 2)
    cores = np.tile(xyxy[:, :2], 2) + np.tile(xyxy[:, 2:] - xyxy[:, :2], 2) * CORE
    left, top, right, bottom = np.rint(cores * limits / np.tile(size_wh, 2)).clip(0, limits).astype(int).T
    inside = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    return np.asarray(inside / ((right - left) * (bottom - top)).clip(1))


def with_evidence(descriptors: Array, changed: Floats, size_wh: Size, geometry: Geometry, xyxy: Floats) -> Array:
    """The windows' stored descriptors, with the changed share as one more byte."""
    shares = changed_shares(changed, size_wh, geometry.objects(xyxy))
    return np.column_stack([descriptors[:, :LENGTH], np.rint(255 * shares).astype(np.uint8)])


def stored_shares(raw: Detections, rows: Ints) -> Floats | None:
    """None if the windows were scanned without a reference picture."""
    return raw.descriptors[rows, LENGTH] / np.float32(255) if raw.descriptors.shape[1] > LENGTH else None


def motion_factors(settings: Motion, shares: Floats, weights: Floats) -> Floats:
    """`weights` are the raw scores above the threshold."""
    stillness = (1 - shares / settings.enough).clip(0)
    return np.asarray(1 - stillness * np.minimum(1 - settings.unchanged_share, settings.most_loss / weights))
