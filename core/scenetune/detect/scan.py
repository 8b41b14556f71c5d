"""Slides any number of models over one shared pyramid."""

from collections.abc import Sequence

import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.detect import pyramid
from scenetune.detect.correlate import correlate
from scenetune.detect.model import Model
from scenetune.detect.pyramid import Level
from scenetune.detections import Detections
from scenetune.threads import map_threaded


def levels_for(models: Sequence[Model], size_wh: Size, upscale: float, scale_step: float, border: int) -> list[Level]:
    each = (pyramid.levels(size_wh, upscale, scale_step, border, model.geometry.window_wh) for model in models)
    return max(each, key=len)


def scan(image: Image, models: Sequence[Model], levels: Sequence[Level], min_score: float) -> list[Detections]:
    """Each model's windows that score above `min_score`, by level, then row, then column."""
    if not levels:
        return [Detections() for _ in models]
    planes = {colour: pyramid.planes_of(image, colour) for colour in {model.description.hog.colour for model in models}}
    found = map_threaded(lambda level: _scan_level(planes, models, level, min_score), levels)
    tables = (np.concatenate(by_level) for by_level in zip(*found, strict=True))
    return [Detections(table[:, :4], table[:, 4]) for table in tables]


def level_features(planes: Image, model: Model, level: Level) -> Floats:
    hog = model.description.hog
    columns, rows = (range(level.positions(axis, hog.block[axis], hog.stride[axis])) for axis in (0, 1))
    return hog.features(planes, level, columns, rows)


def score_map(features: Floats, model: Model, level: Level) -> Floats:
    return correlate(features, model.tiles, model.description.bias, *_places(model, level))


def _places(model: Model, level: Level) -> Size:
    window, stride = model.description.window_wh, model.description.hog.stride
    return level.positions(0, window[0], stride[0]), level.positions(1, window[1], stride[1])


def _scan_level(planes: dict[bool, Image], models: Sequence[Model], level: Level, min_score: float) -> list[Floats]:
    """For each model, rows of left, top, right, bottom and score."""
    features = {}
    tables = []
    for model in models:
        hog, window = model.description.hog, model.description.window_wh
        if not level.holds(window):
            tables.append(np.empty((0, 5), np.float32))
            continue
        if hog not in features:
            features[hog] = level_features(planes[hog.colour], model, level)
        scores = score_map(features[hog], model, level)
        rows, columns = np.divmod(np.flatnonzero(scores > min_score), scores.shape[1])
        table = np.empty((len(rows), 5), np.float32)
        for axis, places in enumerate((columns, rows)):
            table[:, axis:4:2] = level.to_source(axis, places[:, None] * hog.stride[axis] + (0, window[axis]))
        table[:, 4] = scores[rows, columns]
        tables.append(table)
    return tables
