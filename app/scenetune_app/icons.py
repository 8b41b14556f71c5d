"""Material Design icons, drawn from qtawesome's font. Importing that package would hold up the launch."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPainter, QPixmap

_SIDES = (16, 22)


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    """Its family, and each glyph's code in hexadecimal."""
    package = find_spec("qtawesome")
    assert package
    assert package.origin
    folder = Path(package.origin).with_name("fonts")
    font, codes = (next(folder.glob(f"materialdesignicons6-*.{ending}")) for ending in ("ttf", "json"))
    (family,) = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return family, json.loads(codes.read_bytes())


@cache
def drawn_icon(glyph: str, colour: str, disabled_colour: str) -> QIcon:
    family, codes = _icon_font()
    made, font = QIcon(), QFont(family)
    for side in {round(side * screen.devicePixelRatio()) for side in _SIDES for screen in QGuiApplication.screens()}:
        font.setPixelSize(side)
        for mode, ink in ((QIcon.Mode.Normal, colour), (QIcon.Mode.Disabled, disabled_colour)):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setFont(font)
                painter.setPen(QColor(ink))
                painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[glyph], 16)))
            made.addPixmap(pixmap, mode)
    return made
