"""Small pictures of how something is drawn, for legends."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from scenetune_app.canvas.sketch import pen
from scenetune_app.widgets.basics import label, row

_SIDE = 16
_SHARPNESS = 3


def swatch(colour: str, width: int = 2, dashed: bool = False) -> QIcon:
    """A box on a dark ground, as on footage, so that it reads in either theme."""
    pixmap = QPixmap(_SIDE * _SHARPNESS, _SIDE * _SHARPNESS)
    pixmap.setDevicePixelRatio(_SHARPNESS)
    pixmap.fill(QColor("#15171a"))
    with QPainter(pixmap) as painter:
        painter.setPen(pen(colour, width, 3 * dashed))
        painter.drawRect(QRect(3, 3, _SIDE - 6, _SIDE - 6))
    return QIcon(pixmap)


def legend(*entries: tuple[str, str]) -> QWidget:
    """A row of colours with their names."""
    parts: list[QWidget] = []
    for colour, name in entries:
        dot = QLabel()
        dot.setFixedSize(9, 9)
        dot.setStyleSheet(f"background: {colour}; border-radius: 4px;")
        parts += [dot, label(f"{name}  ", "unit")]
    return row(None, *parts, None, spacing=4)
