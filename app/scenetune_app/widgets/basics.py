"""Labels, buttons and rows. Text given to these is never read as markup, so it may hold users' names."""

import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QHBoxLayout, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from scenetune_app.theme import set_icon


def tip(text: str) -> str:
    """A tooltip that wraps and shows `text` literally."""
    return f"<p>{html.escape(text)}</p>"


def literal(text: str) -> str:
    """Text for a menu or button, in which an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def label(text: str = "", role: str | None = None, wrap: bool = False) -> QLabel:
    """`role` is one of those in the theme's style sheet."""
    made = QLabel(textFormat=Qt.TextFormat.PlainText, text=text, wordWrap=wrap)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(60)  # a long word must not widen its dock
    return made


def note(text: str = "") -> QLabel:
    return label(text, "note", wrap=True)


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("role", "rule")
    return line


def button(text: str, glyph: str | None, explanation: str, clicked: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip(explanation))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the picture
    made.clicked.connect(lambda: clicked())
    if glyph:
        set_icon(made, glyph)
    return made


def icon_button(glyph: str, explanation: str, clicked: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setToolTip(tip(explanation))
    made.setAccessibleName(explanation)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: clicked())
    set_icon(made, glyph)
    return made


def row(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    """Widgets side by side. None is space that stretches."""
    return _boxed(QHBoxLayout(), parts, spacing)


def column(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    return _boxed(QVBoxLayout(), parts, spacing)


def fill(layout: QBoxLayout, *parts: QWidget | None) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)


def _boxed(layout: QBoxLayout, parts: tuple[QWidget | None, ...], spacing: int) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    fill(layout, *parts)
    return box


class WheelGuard(QObject):
    """Lets the wheel scroll the page instead of changing whatever setting passes under the pointer."""

    def __init__(self, widget: QWidget, focus: Qt.FocusPolicy = Qt.FocusPolicy.StrongFocus) -> None:
        super().__init__(widget)
        widget.setFocusPolicy(focus)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False
