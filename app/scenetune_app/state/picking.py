"""What lies under the pointer, and where a point snaps. Everything is in frame pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPolygonF

from scenetune.arrays import Floats, Ints, Size


@dataclass(frozen=True)
class Hit:
    zone: int
    part: Literal["vertex", "edge", "body"]
    index: int = 0  # the vertex, or the one at which the edge begins


def nearest(points: Floats, point: Floats, reach: float) -> int | None:
    distances = np.linalg.norm(points.reshape(-1, 2) - point, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) <= reach else None


def onto_edges(outline: Floats, point: Floats) -> Floats:
    """The nearest point of each edge."""
    along = np.roll(outline, -1, axis=0) - outline
    shares = ((point - outline) * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
    return np.asarray(outline + along * shares.clip(0, 1)[:, None])


def pick_outline(outlines: Sequence[Floats], point: Floats, reach: float, preferred: int | None) -> Hit | None:
    """A vertex, else an edge, else a body. The preferred outline wins ties, and then the one drawn on top."""
    order = sorted(range(len(outlines)), key=lambda zone: (zone != preferred, -zone))
    for zone in order:
        if (index := nearest(outlines[zone], point, reach)) is not None:
            return Hit(zone, "vertex", index)
    for zone in order:
        if (index := nearest(onto_edges(outlines[zone], point), point, reach * 0.7)) is not None:
            return Hit(zone, "edge", index)
    for zone in order:
        if QPolygonF([QPointF(x, y) for x, y in outlines[zone].tolist()]).containsPoint(
            QPointF(*point.tolist()), Qt.FillRule.OddEvenFill
        ):
            return Hit(zone, "body")
    return None


def boxes_at(xyxy: Floats, point: Floats, reach: float = 0.0) -> Ints:
    return np.flatnonzero(((xyxy[:, :2] - reach <= point) & (point <= xyxy[:, 2:] + reach)).all(axis=1))


def pick_box(xyxy: Floats, point: Floats, reach: float = 0.0) -> int | None:
    """The smallest box that holds the point."""
    inside = boxes_at(xyxy, point, reach)
    areas = (xyxy[inside, 2:] - xyxy[inside, :2]).prod(axis=1)
    return int(inside[areas.argmin()]) if len(inside) else None


def pick_sides(xyxy: Floats, point: Floats, reach: float) -> list[int]:
    """Which of a box's four coordinates a drag from `point` changes: one at an edge, two at a corner, all inside."""
    if pick_box(xyxy[None], point, reach) is None:
        return []
    sides = []
    for axis in (0, 1):
        inward = min(reach, (xyxy[axis + 2] - xyxy[axis]) / 4)  # a small box keeps a middle to move it by
        if point[axis] <= xyxy[axis] + inward:
            sides.append(axis)
        elif point[axis] >= xyxy[axis + 2] - inward:
            sides.append(axis + 2)
    return sides or [0, 1, 2, 3]


def snap(point: Floats, neighbours: Sequence[Floats], size_wh: Size, reach: float) -> Floats:
    """To a neighbour's vertex, else to the frame's edges, else to a neighbour's edge."""
    corners = np.vstack([np.empty((0, 2)), *neighbours])
    if (index := nearest(corners, point, reach)) is not None:
        return np.asarray(corners[index])
    on_frame = np.where(abs(point) <= reach, 0.0, np.where(abs(point - size_wh) <= reach, size_wh, point))
    if (on_frame != point).any():
        return np.asarray(on_frame)
    edges = np.vstack([np.empty((0, 2)), *(onto_edges(outline, point) for outline in neighbours)])
    index = nearest(edges, point, reach)
    return point if index is None else edges[index]
