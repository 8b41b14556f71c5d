"""ROI fusion: body and part windows that fit together become 5-D samples."""

import math

import numpy as np

from scenetune.arrays import Array, Floats
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.jit import kernel, subroutine
from scenetune.pipeline.grouping import Grouper, Partners
from scenetune.pipeline.scaling import geometry_of, shaped_geometry
from scenetune.pipeline.trace import NONE, Groups, Pairs, Weighted
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import FusionWindow, Scene

MAX_PAIRS = 30_000_000  # in one call; about 6 GB of samples

# How far a part may stray from where the models' geometry puts it: in body heights, and as a ratio.
PLACE_TOLERANCE = 0.07
SCALE_TOLERANCE = 1.13
CLASSES_PER_LOG = 6.0  # a size class spans a ratio of 1.18
ROUNDING = 1e-5  # keeps the ranges closed in float32


def fusion_window(scene: Scene, layout: Layout) -> FusionWindow:
    """The scene's, or else the one that follows from where both models place the whole object."""
    if scene.fusion.window:
        return scene.fusion.window
    body, part = layout.body, geometry_of(layout, "part")
    body_height = body.object_box[3] - body.object_box[1]
    ratio = body_height / (part.whole_box[3] - part.whole_box[1])
    ranges = []
    for axis, side in enumerate(body.window_wh):
        middle = (body.object_box[axis] + body.object_box[axis + 2]) / 2
        corner = middle - ratio * (part.whole_box[axis] + part.whole_box[axis + 2]) / 2
        reach = PLACE_TOLERANCE * body_height
        ranges.append((round((corner - reach) / side, 3), round((corner + reach) / side, 3)))
    scales = (round(ratio / SCALE_TOLERANCE, 3), round(ratio * SCALE_TOLERANCE, 3))
    return FusionWindow(x=ranges[0], y=ranges[1], scale=scales)


def offsets(layout: Layout, body_xyxy: Floats, part_xyxy: Floats) -> Floats:
    """For each pair of untrimmed windows, the x, y and scale ratio that a fusion window limits."""
    corners = (part_xyxy[:, :2] - body_xyxy[:, :2]) / (body_xyxy[:, 2:] - body_xyxy[:, :2])
    return np.column_stack([corners, geometry_of(layout, "part").scales(part_xyxy) / layout.body.scales(body_xyxy)])


def find_pairs(layout: Layout, window: FusionWindow, bodies: Detections, parts: Detections) -> Pairs:
    """Every pair of untrimmed windows on one frame that fits, by body. The work follows the pairs, not the product."""
    if not (len(bodies) and len(parts)):
        return Pairs(np.empty(0, np.int64), np.empty(0, np.int64))
    frames = range(int(bodies.frames[0]), int(bodies.frames[-1]) + 1)
    height_ratio = geometry_of(layout, "part").window_wh[1] / layout.body.window_wh[1]
    limits = np.array([window.x, window.y, np.multiply(window.scale, height_ratio)]) + np.array([-ROUNDING, ROUNDING])
    # Sorted by frame, then by size class, then by left edge, each body's candidates are a few short runs.
    # One integer key sorts far faster than three; a float's bits order like the float, but for the sign.
    classes = np.floor(np.log(parts.heights.astype(np.float64)) * CLASSES_PER_LOG).astype(np.int64)
    lowest, span = int(classes.min()), int(np.ptp(classes)) + 1
    buckets = (parts.frames.astype(np.int64) - frames.start) * span + classes - lowest
    bits = parts.xyxy[:, 0].view(np.int32).astype(np.int64)
    order = np.argsort((buckets << 32) + np.where(bits < 0, -(bits & 0x7FFFFFFF), bits), stable=True)
    starts = np.searchsorted(buckets[order], np.arange(len(frames) * span + 1))
    search = (bodies.xyxy, bodies.frames - frames.start, parts.xyxy.take(order, axis=0), starts, lowest, span, limits)
    rows = np.empty((2, 16 * len(bodies)), np.int64)
    count = _pair(*search, rows)
    if count > MAX_PAIRS:
        raise ScenetuneError(
            f"Fusion would make {count:,} pairs, and the limit is {MAX_PAIRS:,}. "
            "Raise the thresholds or narrow the fusion window."
        )
    if count >= rows.shape[1]:
        rows = np.empty((2, count + 1), np.int64)
        _pair(*search, rows)
    return Pairs(rows[0, :count], order[rows[1, :count]])


@subroutine
def _first_from(parts: Array, start: int, stop: int, left: float) -> int:
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if parts[middle, 0] < left else (start, middle)
    return start


@kernel
def _pair(
    bodies: Array, frames: Array, parts: Array, starts: Array, lowest: int, span: int, limits: Array, rows: Array
) -> int:
    """Counts every pair, and writes those that fit in `rows` but for its last place."""
    count, spare = 0, rows.shape[1] - 1
    last_height, first_class, last_class = -1.0, 0, 0
    for body in range(len(bodies)):
        left, top = bodies[body, 0], bodies[body, 1]
        width, height = bodies[body, 2] - left, bodies[body, 3] - top
        if height != last_height:
            first_class = max(math.floor(math.log(height * limits[2, 0]) * CLASSES_PER_LOG) - lowest, 0)
            last_class = min(math.floor(math.log(height * limits[2, 1]) * CLASSES_PER_LOG) - lowest, span - 1)
            last_height = height
        for bucket in range(frames[body] * span + first_class, frames[body] * span + last_class + 1):
            part = _first_from(parts, starts[bucket], starts[bucket + 1], left + limits[0, 0] * width)
            while part < starts[bucket + 1] and parts[part, 0] <= left + limits[0, 1] * width:
                down, size = parts[part, 1] - top, parts[part, 3] - parts[part, 1]
                rows[0, min(count, spare)], rows[1, min(count, spare)] = body, part
                fits = (limits[1, 0] * height <= down) & (down <= limits[1, 1] * height)
                count += fits & (limits[2, 0] * height <= size) & (size <= limits[2, 1] * height)
                part += 1
    return count


def fuse(scene: Scene, windows: Windows, body: Weighted, part: Weighted, grouper: Grouper) -> tuple[Pairs, Groups]:
    """A group's strength is the root of its density, which puts a product of weights on the scale of one."""
    if not len(part.rows):
        return Pairs(part.rows, part.rows), Groups(body.boxes[:0], part.rows)
    bodies, parts = (
        Detections(raw.xyxy.take(kept.rows, axis=0), frames=kept.boxes.frames)
        for raw, kept in ((windows.body, body), (windows.part, part))
    )
    pairs = find_pairs(windows.layout, fusion_window(scene, windows.layout), bodies, parts)
    partners = Partners(part.boxes, pairs.body_rows, pairs.part_rows, (scene.fusion.part_x, scene.fusion.part_y))
    groups = grouper.group(body.boxes, scene.fusion.bandwidth, partners)
    return pairs, Groups(groups.boxes.replace(scores=np.sqrt(groups.boxes.scores)), groups.group_of)


def stand_in(scene: Scene, windows: Windows, part: Weighted, grouper: Grouper) -> Groups:
    """Whole boxes for confident parts in full view whose body leaves the frame, and so escapes its detector."""
    confident = np.flatnonzero((windows.part.scores[part.rows] > scene.fusion.stand_in_score) & scene.fusion.stand_ins)
    group_of = np.full(len(part.boxes), NONE)
    if not len(confident):
        return Groups(part.boxes[:0], group_of)
    geometry = shaped_geometry(scene, windows.layout, "part")
    wholes = geometry.place(geometry.whole_box, windows.part.xyxy[part.rows[confident]])
    whole_leaves, part_leaves = (
        ((xyxy[:, :2] < 0) | (xyxy[:, 2:] > windows.layout.size_wh)).any(axis=1)
        for xyxy in (wholes, part.boxes.xyxy[confident])
    )
    cut_off = whole_leaves & ~part_leaves
    groups = grouper.group(part.boxes[confident[cut_off]].replace(xyxy=wholes[cut_off]), scene.fusion.bandwidth)
    group_of[confident[cut_off]] = groups.group_of
    return Groups(groups.boxes, group_of)
