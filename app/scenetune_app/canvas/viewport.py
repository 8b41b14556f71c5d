"""Zoom and pan: how frame pixels map to the screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QPointF, QSize, Signal

from scenetune.arrays import Floats

Point = Sequence[float] | Floats

_MARGIN = 14  # screen pixels around a fitted frame, so that points on its edge can be reached
_SMALLEST_SHARE = 0.04  # of the fitted scale: far enough out for the farthest vertex that a scene allows
_LARGEST_SCALE = 64.0


@dataclass(frozen=True)
class Projection:
    scale: float
    offset: tuple[float, float]

    def to_screen(self, points: ArrayLike) -> Floats:
        """Any array of x, y pairs, such as points or xyxy boxes."""
        given = np.asarray(points, np.float64)
        return np.asarray((given.reshape(-1, 2) * self.scale + self.offset).reshape(given.shape))

    def place(self, point: Point) -> tuple[float, float]:
        """`to_screen` for one point, without the cost of an array."""
        return float(point[0]) * self.scale + self.offset[0], float(point[1]) * self.scale + self.offset[1]

    def to_frame(self, position: QPointF) -> Floats:
        return np.asarray(np.subtract((position.x(), position.y()), self.offset) / self.scale)


class Viewport(QObject):
    """Shared by the pictures of a comparison. It stays fitted through resizes until the user zooms or pans."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._bounds: Floats = np.array([[0.0, 0.0], [1.0, 1.0]])
        self._centre = self._bounds.mean(axis=0)
        self._scale: float | None = None

    def fit(self, points: Floats) -> None:
        self._bounds = np.array([points.min(axis=0), points.max(axis=0)])
        self._centre, self._scale = self._bounds.mean(axis=0), None
        self.changed.emit()

    @property
    def is_fitted(self) -> bool:
        return self._scale is None

    def projection(self, size: QSize) -> Projection:
        scale = self._scale or self._fitted_scale(size)
        x, y = self._centre.tolist()
        return Projection(scale, (size.width() / 2 - x * scale, size.height() / 2 - y * scale))

    def zoom(self, factor: float, position: QPointF, size: QSize) -> None:
        """Keep what is under `position` there."""
        before = self.projection(size)
        anchor = before.to_frame(position)
        self._scale = float(np.clip(before.scale * factor, self._fitted_scale(size) * _SMALLEST_SHARE, _LARGEST_SCALE))
        self._centre = anchor + (self._centre - anchor) * before.scale / self._scale
        self.changed.emit()

    def pan(self, shift: QPointF, size: QSize) -> None:
        self._scale = self.projection(size).scale
        self._centre = self._centre - np.array([shift.x(), shift.y()]) / self._scale
        self.changed.emit()

    def _fitted_scale(self, size: QSize) -> float:
        (left, top), (right, bottom) = self._bounds.tolist()
        across, down = (max(side - 2 * _MARGIN, 1) for side in (size.width(), size.height()))
        return float(min(across / (right - left), down / (bottom - top)))
