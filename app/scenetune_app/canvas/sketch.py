"""Drawing over the picture: places are in frame pixels, while widths and text keep their size on screen."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from scenetune.arrays import Floats
from scenetune_app.canvas.viewport import Projection
from scenetune_app.theme import WHITE

Colour = QColor | str

_SHADOW = QColor(0, 0, 0, 130)
_PLATE = QColor(12, 13, 16, 225)
_LONGEST_TAG = 220


def pen(colour: Colour, width: float = 1.0, dashed: bool = False) -> QPen:
    made = QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
    if dashed:
        made.setDashPattern([5 / width, 4 / width])
    return made


def polygon_of(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


class Sketch:
    def __init__(self, painter: QPainter, projection: Projection, area: QRectF) -> None:
        self.painter, self.projection, self.area = painter, projection, area

    def rectangle(self, xyxy: ArrayLike) -> QRectF:
        left, top, right, bottom = self.projection.to_screen(xyxy).tolist()
        return QRectF(left, top, right - left, bottom - top)

    def boxes(self, xyxy: ArrayLike, colour: Colour, width: int = 2, dashed: bool = False) -> None:
        """Wide lines get a dark edge, so that they show on any background."""
        corners = self.projection.to_screen(xyxy).reshape(-1, 4).round()
        rectangles = [QRectF(left, top, right - left, bottom - top) for left, top, right, bottom in corners.tolist()]
        if not rectangles:
            return
        if width > 1 and not dashed:
            self._use(pen(_SHADOW, width + 2), smooth=False)
            self.painter.drawRects(rectangles)
        self._use(pen(colour, width, dashed), smooth=False)
        self.painter.drawRects(rectangles)

    def segments(self, ends: ArrayLike, colour: Colour, width: float = 1.0, dashed: bool = False) -> None:
        """One line for each x1, y1, x2, y2."""
        if lines := [QLineF(*line) for line in self.projection.to_screen(ends).reshape(-1, 4).tolist()]:
            self._use(pen(colour, width, dashed))
            self.painter.drawLines(lines)

    def path(self, points: Floats, colour: Colour, width: float = 2.0, dashed: bool = False) -> None:
        self.segments(np.hstack([points[:-1], points[1:]]), colour, width, dashed)

    def outline(self, points: Floats, colour: Colour, width: float = 2.0, dashed: bool = False) -> None:
        self.path(np.vstack([points, points[:1]]), colour, width, dashed)

    def area_of(self, points: Floats, fill: QBrush | QColor) -> None:
        self._use(QPen(Qt.PenStyle.NoPen), fill, smooth=False)
        self.painter.drawPolygon(polygon_of(self.projection.to_screen(points)))

    def dots(self, points: Floats, colour: Colour, size: float = 2.0) -> None:
        self._use(pen(colour, size), smooth=False)
        self.painter.drawPoints(polygon_of(self.projection.to_screen(points)))

    def ellipse(self, centre: Floats, radii: Floats, colour: Colour, width: float = 1.0, dashed: bool = False) -> None:
        self._use(pen(colour, width, dashed))
        self.painter.drawEllipse(self.rectangle(np.concatenate([centre - radii, centre + radii])))

    def handle(self, point: ArrayLike, colour: Colour, active: bool = False) -> None:
        radius = 6.0 if active else 4.5
        self._use(pen(WHITE if active else _PLATE, 1.5), QColor(colour))
        self.painter.drawEllipse(QPointF(*self.projection.to_screen(point).tolist()), radius, radius)

    def tag(self, point: ArrayLike, text: str, colour: Colour, below: bool = False, shift: float = 0.0) -> None:
        """Text on a dark plate that stands on `point`, or hangs from it; it stays in sight while the point is near."""
        x, y = self.projection.to_screen(point).tolist()
        if not self.area.adjusted(-60, -60, 20, 60).contains(x, y):
            return
        text = self.painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _LONGEST_TAG)
        plate = self._plate(text)
        plate.moveTo(
            round(max(0.0, min(x + shift - 1, self.area.right() - plate.width()))),
            round(max(0.0, min(y + 2 if below else y - plate.height() - 2, self.area.bottom() - plate.height()))),
        )
        self._write(plate, text, colour)

    def badge(self, corner: QPointF, text: str, colour: Colour) -> float:
        """Text on a plate at a fixed place on screen. Returns the plate's width."""
        plate = self._plate(text).adjusted(0, 0, 8, 5)
        plate.moveTo(corner)
        self._write(plate, text, colour)
        return plate.width()

    def _plate(self, text: str) -> QRectF:
        metrics = self.painter.fontMetrics()
        return QRectF(0, 0, metrics.horizontalAdvance(text) + 6, metrics.height() + 1)

    def _write(self, plate: QRectF, text: str, colour: Colour) -> None:
        self.painter.fillRect(plate, _PLATE)
        self._use(pen(colour))
        self.painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)

    def _use(self, line: QPen, fill: QBrush | QColor | None = None, smooth: bool = True) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
        self.painter.setPen(line)
        self.painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
