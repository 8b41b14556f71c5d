"""The selector: a threshold for each detector, then metric scaling of the weights (the paper's equations 8 and 9)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from scenetune.arrays import Floats
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections
from scenetune.pipeline.appearance import compared_columns
from scenetune.pipeline.trace import Weighted
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene

Role = Literal["body", "part"]


def threshold_of(scene: Scene, layout: Layout, role: Role) -> float:
    return float(getattr(scene.thresholds, role)) if scene.thresholds.enabled else layout.floor


def geometry_of(layout: Layout, role: Role) -> Geometry:
    return layout.part if role == "part" and layout.part else layout.body


def above_threshold(scene: Scene, windows: Windows, role: Role) -> Weighted:
    raw: Detections = getattr(windows, role)
    threshold = np.float32(threshold_of(scene, windows.layout, role))
    in_use = role == "body" or scene.fusion.enabled
    rows = np.flatnonzero((raw.scores > threshold) & in_use)
    boxes = Detections(
        geometry_of(windows.layout, role).objects(raw.xyxy.take(rows, axis=0)),
        raw.scores[rows] - threshold,
        raw.frames[rows],
        descriptors=raw.descriptors.take(rows, axis=0)[:, compared_columns(scene)],
    )
    return Weighted(rows, np.ones(len(rows), np.float32), boxes)


def scale_weights(scene: Scene, layout: Layout, kept: Weighted, role: Role) -> Weighted:
    if not scene.scaling.enabled:
        return kept
    _, top, _, bottom = geometry_of(layout, role).object_box
    factors = scale_factors(scene, layout, kept.boxes, kept.boxes.heights * (layout.upscale / (bottom - top)))
    return replace(kept, factors=factors, boxes=kept.boxes.replace(scores=kept.boxes.scores * factors))


def scale_factors(scene: Scene, layout: Layout, boxes: Detections, scales: Floats) -> Floats:
    """For trimmed boxes. `scales` are the windows' linear scales, where the smallest window has scale 1."""
    settings = scene.scaling
    if not settings.enabled:
        return np.ones(len(boxes), np.float32)
    x, y = ((boxes.xyxy[:, axis] + boxes.xyxy[:, axis + 2]) / (2 * layout.size_wh[axis]) for axis in (0, 1))
    by_place: Floats
    if settings.form == "ramp":
        by_place = settings.tau - settings.theta * (1 - y)
    else:
        by_place = _interpolate(np.array(settings.grid, np.float32), x, y)
    factors = by_place.clip(0) * np.asarray(scales, np.float32) ** settings.size_power
    # Level sizes are whole pixels, so the smallest window's scale is 1 only to a rounding.
    return np.where(scales >= settings.min_scale * 0.998, factors, 1).astype(np.float32)


def _interpolate(grid: Floats, x: Floats, y: Floats) -> Floats:
    """Bilinear, with the grid's corners on the frame's."""
    rows, columns = grid.shape
    across, down = x.clip(0, 1) * (columns - 1), y.clip(0, 1) * (rows - 1)
    left, top = np.floor(across).clip(max=columns - 2), np.floor(down).clip(max=rows - 2)
    corner = (top * columns + left).astype(np.intp)
    upper, lower = (
        grid.take(corner + offset) * (1 + left - across) + grid.take(corner + offset + 1) * (across - left)
        for offset in (0, columns)
    )
    return np.asarray(upper * (1 + top - down) + lower * (down - top))
