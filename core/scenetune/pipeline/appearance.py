"""What a box looks like, as a short vector of unit length. Streaks compare these."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image
from scenetune.detections import Detections
from scenetune.jit import kernel, subroutine
from scenetune.scene import Scene

COLOUR_BINS = 8  # a channel
BANDS, DIRECTIONS = 4, 4  # gradients are summed in bands from head to foot
COLOUR_END = 3 * COLOUR_BINS
LENGTH = COLOUR_END + BANDS * DIRECTIONS
COLUMNS, ROWS = 5, 12  # the pixels sampled in a box


def describe(image: Image, xyxy: Floats) -> Array:
    """Both compact descriptors of each box, side by side as uint8, so that changing between them needs no scan."""
    descriptors = np.empty((len(xyxy), LENGTH), np.uint8)
    pixels = image.reshape(*image.shape[:2], -1).view()
    pixels.flags.writeable = False  # one compiled kernel then serves both kinds of image
    _describe(pixels, xyxy, np.empty(LENGTH, np.float32), np.empty((ROWS, COLUMNS), np.float32), descriptors)
    return descriptors


def compared_columns(scene: Scene) -> slice:
    """The part of the stored descriptors that this scene's streaks need."""
    columns = {"colour": slice(COLOUR_END), "gradients": slice(COLOUR_END, LENGTH), "colour-256": slice(0)}
    return columns[scene.streaks.descriptor] if scene.streaks.enabled else slice(0)


def full_histograms(boxes: Detections, image_of: Callable[[int], Image]) -> Floats:
    """The paper's descriptor: 256 bins for each colour channel."""
    counts = np.zeros((len(boxes), 3, 256), np.float32)
    for frame in np.unique(boxes.frames).tolist():
        image, rows = image_of(frame), boxes.rows_in(range(frame, frame + 1))
        for histogram, (left, top, right, bottom) in zip(
            counts[rows], np.rint(boxes.xyxy[rows]).clip(0).astype(int), strict=True
        ):
            if (patch := np.atleast_3d(image[top:bottom, left:right])).size:
                for channel in range(3):
                    histogram[channel] = cv2.calcHist(
                        [patch], [channel % patch.shape[2]], None, [256], [0, 256]
                    ).ravel()
    return np.sqrt(counts.reshape(len(boxes), 3 * 256))


@subroutine
def _pack(sums: Array, packed: Array) -> None:
    """Roots of shares have unit length, and their distance is Hellinger's."""
    total = np.float32(1e-9)
    for value in sums:
        total += value
    for at in range(len(sums)):
        packed[at] = np.uint8(255 * math.sqrt(sums[at] / total) + 0.5)


@kernel
def _describe(image: Array, xyxy: Array, sums: Array, brightness: Array, descriptors: Array) -> None:
    height, width, channels = image.shape
    for box in range(len(xyxy)):
        left, top, right, bottom = xyxy[box, 0], xyxy[box, 1], xyxy[box, 2], xyxy[box, 3]
        for at in range(LENGTH):
            sums[at] = 0
        for row in range(ROWS):
            y = min(max(int(top + (bottom - top) * ((row + 0.5) / ROWS)), 0), height - 1)
            for column in range(COLUMNS):
                x = min(max(int(left + (right - left) * ((column + 1) / (COLUMNS + 1))), 0), width - 1)
                total = np.int64(0)
                for channel in range(3):
                    value = np.int64(image[y, x, min(channel, channels - 1)])
                    place = value * (COLOUR_BINS - 1)  # shared between two bins, so that noise moves little
                    sums[channel * COLOUR_BINS + (place >> 8)] += 256 - (place & 255)
                    sums[channel * COLOUR_BINS + (place >> 8) + 1] += place & 255
                    total += value
                brightness[row, column] = total
        for row in range(ROWS - 1):
            at = COLOUR_END + row * BANDS // (ROWS - 1) * DIRECTIONS
            for column in range(COLUMNS - 1):
                here, beside = brightness[row, column], brightness[row, column + 1]
                below, opposite = brightness[row + 1, column], brightness[row + 1, column + 1]
                sums[at] += abs(beside - here) + 1  # the 1 gives a flat patch a descriptor too
                sums[at + 1] += abs(below - here) + 1
                sums[at + 2] += abs(opposite - here) + 1
                sums[at + 3] += abs(below - beside) + 1
        _pack(sums[:COLOUR_END], descriptors[box, :COLOUR_END])
        _pack(sums[COLOUR_END:], descriptors[box, COLOUR_END:])
