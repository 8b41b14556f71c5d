"""Drawing over the picture: places are in frame pixels, while widths and text keep their size on screen.

An edit must be on screen within a frame, so pens and the plates of text are made once and kept.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QImage, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from scenetune.arrays import Floats
from scenetune_app.canvas.viewport import Point, Projection
from scenetune_app.theme import WHITE, translucent

_SHADOW = translucent("#000000", 130)
_PLATE = translucent("#0c0d10", 225)
_TEXT_PIXELS = 11
_LONGEST_TAG = 220
_CLEAR_OF_HANDLES = 24  # those on a fitted frame's edge
_NO_PEN, _NO_BRUSH = QPen(Qt.PenStyle.NoPen), QBrush()
_SMOOTH = QPainter.RenderHint.Antialiasing


@lru_cache(256)
def pen(colour: str, width: float = 1.0, dash: int = 0) -> QPen:
    """`dash` is the length of a dash in pixels, or 0 for a solid line. The pen is shared, so leave it as it is."""
    made = QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.MiterJoin)
    if dash:
        made.setDashPattern([dash / (width or 1), 0.8 * dash / (width or 1)])
    return made


@lru_cache(512)
def _plate(text: str, colour: str, padding: int, ratio: float) -> QImage:
    font = QFont()
    font.setPixelSize(_TEXT_PIXELS)
    metrics = QFontMetrics(font)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, _LONGEST_TAG)
    area = QRectF(0, 0, metrics.horizontalAdvance(text) + 6 + 2 * padding, metrics.height() + 1 + padding)
    image = QImage((area.size() * ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(QColor(_PLATE))
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(pen(colour))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return image


def polygon_of(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def corners_of(xyxy: ArrayLike) -> Floats:
    return np.asarray(xyxy, np.float64).take([[0, 1], [2, 1], [2, 3], [0, 3]])


class _Tag(NamedTuple):
    plate: QImage
    place: QRectF
    step: float  # to the next place, away from what it names
    spare: bool


class Sketch:
    def __init__(self, painter: QPainter, projection: Projection, widget: QWidget) -> None:
        self.painter, self.projection = painter, projection
        self._ratio, self._right, self._bottom = widget.devicePixelRatioF(), widget.width(), widget.height()
        self._tags: list[_Tag] = []
        self._taken: list[QRectF] = []  # by badges and tags
        self._handles: list[tuple[QPointF, str, bool]] = []

    def rectangles(self, xyxy: ArrayLike, whole_pixels: bool = False) -> list[QRectF]:
        corners = self.projection.to_screen(xyxy).reshape(-1, 4)
        rows = (corners.round() if whole_pixels else corners).tolist()
        return [QRectF(left, top, right - left, bottom - top) for left, top, right, bottom in rows]

    def picture(self, image: QImage, xyxy: ArrayLike, opacity: float = 1.0) -> None:
        self.painter.save()
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.painter.setOpacity(opacity)
        self.painter.drawImage(self.rectangles(xyxy)[0], image)
        self.painter.restore()

    def boxes(self, xyxy: ArrayLike, colour: str, width: int = 2, dashed: bool = False) -> None:
        """Wide lines get a dark edge, so that they show on any background."""
        if rectangles := self.rectangles(xyxy, whole_pixels=True):
            edge = [pen(_SHADOW, width + 2)] if width > 1 and not dashed else []
            for line in (*edge, pen(colour, width, 5 * dashed)):
                self._use(line, smooth=False)
                self.painter.drawRects(rectangles)

    def segments(self, ends: ArrayLike, colour: str, width: float = 1.0, dashed: bool = False) -> None:
        """One line for each x1, y1, x2, y2."""
        from pyqtgraph import arrayToQPath

        if len(points := self.projection.to_screen(ends).reshape(-1, 2)):
            self._stroke(arrayToQPath(*points.T, connect="pairs", finiteCheck=False), colour, width, dashed)

    def path(self, points: Floats, colour: str, width: float = 2.0, dashed: bool = False) -> None:
        lines = QPainterPath()
        lines.addPolygon(polygon_of(self.projection.to_screen(points)))
        self._stroke(lines, colour, width, dashed)

    def outline(self, points: Floats, colour: str, width: float = 2.0, dashed: bool = False) -> None:
        self.path(np.vstack([points, points[:1]]), colour, width, dashed)

    def area_of(self, points: Floats, colour: str, pattern: Qt.BrushStyle = Qt.BrushStyle.SolidPattern) -> None:
        self._use(_NO_PEN, QBrush(QColor(colour), pattern), smooth=False)
        self.painter.drawPolygon(polygon_of(self.projection.to_screen(points)))

    def dots(self, points: Floats, colour: str, size: float = 2.0) -> None:
        self._use(pen(colour, size), smooth=False)
        self.painter.drawPointsNp(*np.ascontiguousarray(self.projection.to_screen(points).T))

    def ellipses(self, centres: Floats, radii: Floats, colour: str, width: float = 1.0) -> None:
        self._use(pen(colour, width))
        for rectangle in self.rectangles(np.hstack([centres - radii, centres + radii])):
            self.painter.drawEllipse(rectangle)

    def handle(self, point: Point, colour: str, active: bool = False) -> None:
        self._handles.append((QPointF(*self.projection.place(point)), colour, active))

    def tag(
        self, point: Point, text: str, colour: str, below: bool = False, shift: float = 0.0, spare: bool = False
    ) -> None:
        """Text on a dark plate that stands on `point`, or hangs from it. It keeps in sight and clear of other tags.

        A `spare` tag gives way to the others, and is left out where there is no room.
        """
        x, y = self.projection.place(point)
        if -60 < x < self._right + 20 and -60 < y < self._bottom + 60:
            plate = _plate(text, colour, 0, self._ratio)
            width, height = plate.width() / self._ratio, plate.height() / self._ratio
            left = max(0.0, min(x + shift - 1, self._right - width))
            top = max(0.0, min(y + 2 if below else y - height - 2, self._bottom - height))
            self._tags.append(_Tag(plate, QRectF(left, top, width, height), height if below else -height, spare))

    def finish(self) -> None:
        """Draw the tags and then the handles, so that no line crosses them."""
        for tag in sorted(self._tags, key=lambda tag: tag.spare):
            places = (tag.place.translated(0, steps * tag.step) for steps in (0, 1, -1))
            free = next((place for place in places if not any(map(place.intersects, self._taken))), None)
            if free or not tag.spare:
                self._taken.append(free or tag.place)
                self.painter.drawImage(self._taken[-1].topLeft().toPoint(), tag.plate)
        for centre, colour, active in self._handles:
            radius = 6.5 if active else 5.0
            self._use(pen(WHITE if active else _PLATE), QBrush(QColor(colour)))
            self.painter.drawEllipse(centre, radius, radius)

    def badges(self, texts: list[tuple[str, str]], at_bottom: bool = False) -> None:
        """A row of texts with their colours, in a left corner of the screen."""
        left = 6.0
        for text, colour in texts:
            plate = _plate(text, colour, 5, self._ratio)
            top = self._bottom - _CLEAR_OF_HANDLES - plate.height() / self._ratio if at_bottom else 6
            self.painter.drawImage(round(left), round(top), plate)
            self._taken.append(QRectF(QPointF(left, top), plate.deviceIndependentSize()))
            left += plate.width() / self._ratio + 4

    def _stroke(self, lines: QPainterPath, colour: str, width: float, dashed: bool) -> None:
        """Qt draws hairlines side by side far faster than one wide line."""
        self._use(pen(colour, 0, round(5 * dashed * self._ratio)))
        count = round(width * self._ratio)
        for step in ((index - (count - 1) / 2) / self._ratio for index in range(count)):
            for x, y in {(step, step), (step, -step)}:
                self.painter.drawPath(lines.translated(x, y))

    def _use(self, line: QPen, fill: QBrush = _NO_BRUSH, smooth: bool = True) -> None:
        self.painter.setRenderHint(_SMOOTH, smooth)
        self.painter.setPen(line)
        self.painter.setBrush(fill)
