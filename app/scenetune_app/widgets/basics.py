"""Labels, buttons and rows. Text given to these is never read as markup, so it may hold users' names."""

import html
from collections.abc import Callable
from types import MethodType

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QWheelEvent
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


def action_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


def line(*parts: QWidget | None, spacing: int = 6) -> QBoxLayout:
    """Widgets side by side. None is space that stretches."""
    return _filled(QHBoxLayout(), parts, spacing)


def row(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    """A `line` that can be shown and hidden as one."""
    return _holding(line(*parts, spacing=spacing))


def column(*parts: QWidget | None, spacing: int = 6) -> QWidget:
    return _holding(_filled(QVBoxLayout(), parts, spacing))


def fill(layout: QBoxLayout, *parts: QWidget | None) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        else:
            layout.addWidget(part)


def _filled(layout: QBoxLayout, parts: tuple[QWidget | None, ...], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    fill(layout, *parts)
    return layout


def _holding(layout: QBoxLayout) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    return box


def guard_wheel(widget: QWidget, focus: Qt.FocusPolicy = Qt.FocusPolicy.StrongFocus) -> None:
    """Let the wheel scroll the page instead of changing whatever setting passes under the pointer."""
    widget.setFocusPolicy(focus)
    widget.wheelEvent = MethodType(_wheel_if_focused, widget)  # type: ignore[method-assign]


def _wheel_if_focused(widget: QWidget, event: QWheelEvent) -> None:
    if widget.hasFocus():
        type(widget).wheelEvent(widget, event)
    else:
        event.ignore()
