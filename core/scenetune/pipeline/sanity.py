"""The sanity checks: polygons, and size against the perspective."""

from typing import Any

import numpy as np
import shapely

from scenetune.arrays import Floats, Ints, Mask, Size
from scenetune.detections import Detections
from scenetune.pipeline.scaling import size_misfits
from scenetune.pipeline.trace import NONE, to_scores
from scenetune.scene import Check, Scene, Zone
from scenetune.scene.perspective import Region

EDGE = 0.004  # of the frame


def size_shares(scene: Scene, size_wh: Size, boxes: Detections) -> Floats:
    """The share of its strength that each box keeps for its size."""
    check = scene.size_check
    if not (check.enabled and scene.perspective and len(boxes)):
        return np.ones(len(boxes), np.float32)
    excess = (abs(size_misfits(scene.perspective, size_wh, boxes.xyxy)) - check.tolerance).clip(0)
    return np.asarray(check.least_share + (1 - check.least_share) * np.exp(-excess * excess / 2))


def rejections(scene: Scene, size_wh: Size, boxes: Detections, check: Check) -> Ints:
    """For each box, the first of `scene.zones` that drops it at this check, or NONE. Scores are strengths."""
    rejected_by = np.full(len(boxes), NONE)
    if not (scene.sanity.enabled and len(boxes)):
        return rejected_by
    zones = [(number, zone) for number, zone in enumerate(scene.zones) if zone.enabled and check in zone.checks]
    if allowed := [(number, zone) for number, zone in zones if zone.kind == "keep-only"]:
        rejected_by[~np.any([lie_in(zone, size_wh, boxes) for _, zone in allowed], axis=0)] = allowed[0][0]
    for number, zone in reversed(zones):
        if zone.kind != "keep-only":
            dropped = lie_in(zone, size_wh, boxes)
            if zone.kind == "raise-threshold":
                dropped &= to_scores(boxes.scores, scene) < zone.min_score
            rejected_by[dropped] = number
    return rejected_by


def allowed_ground(scene: Scene) -> Any:
    """The hull of the keep-only polygons, or None unless they drop boxes by their feet for good."""
    allowed = [zone for zone in scene.zones if zone.enabled and zone.kind == "keep-only"]
    if scene.sanity.enabled and allowed and all(zone.anchor == "foot" and "final" in zone.checks for zone in allowed):
        return shapely.MultiPoint([point for zone in allowed for point in zone.points]).convex_hull
    return None


def region_in_use(scene: Scene) -> Region | None:
    """Without its floor once boxes are allowed beyond that, or a changed polygon would leave a blind area."""
    region = scene.scan.region
    if region and region.floor:
        ground = allowed_ground(scene)
        if ground is None or not shapely.Polygon(region.floor).covers(ground & shapely.box(0, 0, 1, 1)):
            return region.edit({"floor": None})
    return region


def lie_in(zone: Zone, size_wh: Size, boxes: Detections) -> Mask:
    """The edge counts as inside. What is beyond the frame also counts as on the frame's edge."""
    left, top, right, bottom = (boxes.xyxy / np.array(size_wh * 2)).T
    corners = np.array(zone.points)
    if zone.anchor == "covered":
        return _covered_shares(shapely.polygons(corners), np.stack([left, top, right, bottom])) >= zone.covered - 1e-9
    x, y = (left + right) / 2, {"foot": bottom, "centre": (top + bottom) / 2, "head": top}[zone.anchor]
    inside: Mask = _hold(corners, x, y)
    if (beyond := (x < 0) | (x > 1) | (y < 0) | (y > 1)).any():
        # A polygon drawn by hand up to the edge rarely lies exactly on it.
        inside[beyond] |= _hold(corners, x[beyond].clip(EDGE, 1 - EDGE), y[beyond].clip(EDGE, 1 - EDGE))
    return inside


def _hold(corners: Floats, x: Floats, y: Floats) -> Mask:
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    inside: Mask = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    if inside.any():
        polygon = shapely.polygons(corners)  # not cached: threads cannot share a prepared geometry
        shapely.prepare(polygon)
        inside[inside] = shapely.intersects_xy(polygon, x[inside], y[inside])
    return inside


def _covered_shares(polygon: Any, edges: Floats) -> Floats:
    """Of the part of each box that is in the frame."""
    left, top, right, bottom = polygon.bounds
    edges = edges.clip(0, 1)
    areas = (edges[2] - edges[0]) * (edges[3] - edges[1])
    near = (edges[0] < right) & (edges[2] > left) & (edges[1] < bottom) & (edges[3] > top) & (areas > 0)
    shares = np.zeros(len(areas))
    shares[near] = shapely.area(shapely.intersection(polygon, shapely.box(*edges[:, near]))) / areas[near]
    return shares
