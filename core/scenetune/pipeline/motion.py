"""Motion evidence: how much of a box differs from the picture of the empty site.

Comparing with that picture and not with earlier frames means that a person who stops keeps their evidence, and that a
frame's windows depend on that frame alone.
"""

from functools import reduce

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image, Ints, Size
from scenetune.detections import Detections
from scenetune.jit import inlined, kernel
from scenetune.pipeline.appearance import LENGTH
from scenetune.scene.blocks import Motion
from scenetune.scene.reference import resized

LEAST_DIFFERENCE = 10.0  # grey levels that count for nothing
NOISE_MARGIN = 4.0  # times the median difference, if that is more
CORE_MARGINS = (0.18, 0.03)  # of a box's width and height


def foreground(image: Image, reference: Image) -> Floats:
    """From 0 to 1 at each pixel of the reference. Changes of exposure and white balance are taken out first."""
    small = resized(image, (reference.shape[1], reference.shape[0]))
    if small.ndim == 2:
        small, reference = small[..., None], cv2.cvtColor(reference, cv2.COLOR_BGR2GRAY)[..., None]
    seen, empty = (each[::6, ::6].reshape(-1, small.shape[2]).astype(np.float32) + 8 for each in (small, reference))
    gains = _middle(np.ascontiguousarray((seen / empty).T))
    table = ((np.arange(256)[:, None] + 8) * gains - 8).clip(0, 255).round().astype(np.uint8)
    difference = cv2.blur(cv2.absdiff(small, cv2.LUT(reference, table[:, None])), (2, 2))
    strongest = reduce(cv2.max, cv2.split(difference))
    least = max(LEAST_DIFFERENCE, NOISE_MARGIN * float(_middle(strongest[::6, ::6].ravel())))
    return np.asarray(cv2.LUT(strongest, (np.arange(256, dtype=np.float32) / least - 1).clip(0, 1).astype(np.float32)))


def _middle(values: Array) -> Array:
    """The upper median along the last axis, at a third of the cost of `np.median`."""
    return np.partition(values, values.shape[-1] // 2)[..., values.shape[-1] // 2]


def summed(changed: Floats) -> Floats:
    return np.asarray(cv2.integral(changed, sdepth=cv2.CV_64F))


@kernel
def changed_shares(sums: Floats, size_wh: Size, xyxy: Floats) -> Floats:
    """The mean foreground in the middle of each trimmed box, where the object is whatever its outline."""
    shares, limits = np.empty(len(xyxy)), (sums.shape[1] - 1, sums.shape[0] - 1)
    for box in range(len(xyxy)):
        left, right = _core(xyxy[box, 0], xyxy[box, 2], CORE_MARGINS[0], limits[0] / size_wh[0], limits[0])
        top, bottom = _core(xyxy[box, 1], xyxy[box, 3], CORE_MARGINS[1], limits[1] / size_wh[1], limits[1])
        inside = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        shares[box] = inside / max((right - left) * (bottom - top), 1)
    return shares


@inlined
def _core(start: float, stop: float, margin: float, zoom: float, limit: int) -> tuple[int, int]:
    first, last = (start + (stop - start) * margin) * zoom, (stop - (stop - start) * margin) * zoom
    return min(max(round(first), 0), limit), min(max(round(last), 0), limit)


def with_evidence(descriptors: Array, sums: Floats, size_wh: Size, xyxy: Floats) -> Array:
    """The stored descriptors, with each trimmed box's changed share as one more byte."""
    shares = changed_shares(sums, size_wh, xyxy)
    return np.column_stack([descriptors[:, :LENGTH], np.rint(255 * shares).astype(np.uint8)])


def stored_shares(raw: Detections, rows: Ints) -> Floats | None:
    """None if the windows were scanned without a reference picture."""
    return raw.descriptors[rows, LENGTH] / np.float32(255) if raw.descriptors.shape[1] > LENGTH else None


def motion_factors(settings: Motion, shares: Floats, weights: Floats) -> Floats:
    """`weights` are the raw scores above the threshold."""
    stillness = (1 - shares / settings.enough).clip(0)
    return np.asarray(1 - stillness * np.minimum(1 - settings.unchanged_share, settings.most_loss / weights))
