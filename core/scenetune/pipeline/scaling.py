"""The selector: a threshold for each detector, then metric scaling of the weights (the paper's equations 8 and 9)."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from scenetune.arrays import Floats, Size
from scenetune.detect.geometry import Geometry
from scenetune.detections import Detections
from scenetune.pipeline.appearance import compared_columns
from scenetune.pipeline.motion import motion_factors, stored_shares
from scenetune.pipeline.outside import strengths
from scenetune.pipeline.trace import Weighted
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene
from scenetune.scene.blocks import BoxShape
from scenetune.scene.perspective import Perspective

Role = Literal["body", "part"]


def threshold_of(scene: Scene, layout: Layout, role: Role) -> float:
    if layout.outside:
        least = scene.outside.min_score
        return least if scene.thresholds.enabled and least is not None else -np.inf
    return float(getattr(scene.thresholds, role)) if scene.thresholds.enabled else layout.floor


def geometry_of(layout: Layout, role: Role) -> Geometry:
    return layout.part if role == "part" and layout.part else layout.body


def shaped_geometry(scene: Scene, layout: Layout, role: Role) -> Geometry:
    """With the scene's box shape applied to the whole object."""
    return _shaped(geometry_of(layout, role), scene.box, role)


@lru_cache(maxsize=16)
def _shaped(geometry: Geometry, shape: BoxShape, role: Role) -> Geometry:
    left, top, right, bottom = geometry.whole_box
    x, y = (left + right) / 2 + shape.shift_x * (bottom - top), (top + bottom) / 2 + shape.shift_y * (bottom - top)
    half_width, half_height = shape.width * (right - left) / 2, shape.height * (bottom - top) / 2
    whole = (x - half_width, y - half_height, x + half_width, y + half_height)
    return replace(geometry, whole_box=whole, object_box=whole if role == "body" else geometry.object_box)


def above_threshold(scene: Scene, windows: Windows, role: Role) -> Weighted:
    raw: Detections = getattr(windows, role)
    threshold = np.float32(threshold_of(scene, windows.layout, role))
    in_use = role == "body" or scene.fusion.enabled
    outside = windows.layout.outside
    rows = np.flatnonzero((raw.scores >= threshold if outside else raw.scores > threshold) & in_use)
    boxes = Detections(
        shaped_geometry(scene, windows.layout, role).objects(raw.xyxy.take(rows, axis=0)),
        strengths(scene.outside, raw.scores[rows]) if outside else raw.scores[rows] - threshold,
        raw.frames[rows],
        descriptors=raw.descriptors.take(rows, axis=0)[:, compared_columns(scene)],
    )
    unscaled = np.ones(len(rows), np.float32)
    return Weighted(rows, unscaled, unscaled, boxes)


def scale_weights(scene: Scene, windows: Windows, kept: Weighted, role: Role) -> Weighted:
    if not (scene.scaling.enabled or scene.motion.enabled):
        return kept
    layout, raw = windows.layout, getattr(windows, role)
    geometry, untrimmed = shaped_geometry(scene, layout, role), raw.xyxy.take(kept.rows, axis=0)
    factors = scale_factors(scene, layout, kept.boxes, geometry.scales(untrimmed) * layout.upscale)
    if scene.scaling.enabled and scene.perspective and scene.scaling.size_fit:
        misfits = size_misfits(scene.perspective, layout.size_wh, geometry.place(geometry.whole_box, untrimmed))
        factors *= fit_factors(misfits) ** scene.scaling.size_fit
    motion = np.ones_like(factors)
    if scene.motion.enabled and (shares := stored_shares(raw, kept.rows)) is not None:
        motion = motion_factors(scene.motion, shares, kept.boxes.scores)
    return Weighted(kept.rows, factors, motion, kept.boxes.replace(scores=kept.boxes.scores * factors * motion))


def size_misfits(perspective: Perspective, size_wh: Size, xyxy: Floats) -> Floats:
    """By how many sigmas each whole object is taller than expected where it stands."""
    left, top, right, bottom = xyxy.T
    return perspective.misfit((left + right) / (2 * size_wh[0]), bottom / size_wh[1], (bottom - top) / size_wh[1])


def fit_factors(misfits: Floats) -> Floats:
    """Student's t with three degrees of freedom: its long tails leave weight to a child or a person on a step."""
    return np.asarray(1 / (1 + misfits * misfits / 3) ** 2)


def scale_factors(scene: Scene, layout: Layout, boxes: Detections, scales: Floats) -> Floats:
    """The ramp or grid, for trimmed boxes. `scales` are the windows' linear scales; the smallest window's is 1."""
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
