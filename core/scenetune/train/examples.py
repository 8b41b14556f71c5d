"""Feature vectors to train on, computed exactly as the scan computes them."""

from collections.abc import Sequence

import cv2
import numpy as np

from scenetune.arrays import Floats, Image
from scenetune.detect.geometry import Box
from scenetune.detect.model import Description, Model
from scenetune.detect.pyramid import Level, planes_of
from scenetune.detect.scan import plan
from scenetune.detect.steps import values_of


def window_example(description: Description, image: Image, window: Box) -> Floats:
    """The features of one window, given in the image's pixels. Beyond the image, its edge repeats."""
    hog, (width, height) = description.hog, description.window_wh
    around = 1 + hog.margin  # strides that the window's outermost blocks look into
    size = (width + 2 * around * hog.stride[0], height + 2 * around * hog.stride[1])
    step = np.array([(window[2] - window[0]) / width, (window[3] - window[1]) / height])
    first_centre = np.array(window[:2]) + (0.5 - around * np.array(hog.stride)) * step - 0.5
    to_image = np.column_stack([np.diag(step), first_centre])
    patch = cv2.warpAffine(image, to_image, size, None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
    rows, columns, _ = description.weight_shape
    features = hog.features(
        planes_of(patch, hog.colour),
        Level(size, size, 0),
        range(around, columns + around),
        range(around, rows + around),
    )
    return features[..., :columns].transpose(0, 2, 1).ravel()


def hardest_examples(
    model: Model,
    image: Image,
    levels: Sequence[Level],
    count: int,
    min_score: float,
    random: np.random.Generator,
    pyramid: str = "exact",
) -> list[Floats]:
    """The features of the highest peaks of the score. A model without weights gets random windows."""
    tasks = plan([model], levels, None, pyramid)
    values = values_of(image, tasks)
    rows, columns, _ = model.weights.shape
    found = []
    for task in tasks:
        features = task.features(values)
        scores = task.scores(features, min_score - 0.01)
        scores = scores + random.random(scores.shape, np.float32) * 1e-3
        peaks = np.flatnonzero((scores > min_score) & (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8))))
        for peak in peaks[np.argsort(-scores.flat[peaks])[:count]]:
            row, column = divmod(int(peak), scores.shape[1])
            found.append((scores[row, column], features[row : row + rows, :, column : column + columns]))
    found.sort(key=lambda scored: -scored[0])
    return [window.transpose(0, 2, 1).ravel() for _, window in found[:count]]


def coarsened(image: Image, factor: float) -> Image:
    """As a camera with `factor` times fewer pixels each way would show it, enlarged again."""
    size = (image.shape[1], image.shape[0])
    small = cv2.resize(image, [max(1, round(side / factor)) for side in size], interpolation=cv2.INTER_AREA)
    return cv2.resize(small, size)
