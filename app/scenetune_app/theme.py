"""Colours and icons. Overlays use the Okabe-Ito hues, which stay apart under the common colour blindnesses."""

from dataclasses import dataclass

from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from scenetune_app.icons import drawn_icon
from scenetune_resources import ROOT

APPLICATION_ICON = ROOT / "icons" / "scenetune.svg"

ORANGE = "#e69f00"
SKY = "#56b4e9"
GREEN = "#14d39c"
YELLOW = "#f0e442"
BLUE = "#2f8fd8"
VERMILION = "#f0661a"
PURPLE = "#d98ab8"
WHITE = "#ffffff"
GREY = "#a8adb5"


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    button: str
    line: str
    text: str
    dim: str
    accent: str
    stage: str  # around the picture
    dark: bool


THEMES = {
    "dark": Theme("#23262b", "#1a1c20", "#32363d", "#3b4048", "#e3e6ea", "#959ca7", "#3186d1", "#101114", True),
    "light": Theme("#f1f2f4", "#ffffff", "#fbfbfc", "#c9cdd3", "#1d2126", "#5f6773", "#1c6fba", "#cfd2d7", False),
}

_STYLE = """
QMainWindow::separator {{ background: {line}; width: 1px; height: 1px; }}
QToolBar {{ border: none; spacing: 2px; padding: 2px 4px; }}
QToolBar#pages {{ background: {base}; border-right: 1px solid {line}; padding: 4px 3px; }}
QToolBar#pages QToolButton {{ min-width: 58px; padding: 4px 0; font-size: 11px; }}
QToolButton {{ border: none; border-radius: 4px; padding: 3px; }}
QToolButton:hover {{ background: {button}; }}
QToolButton:checked {{ background: {line}; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QStatusBar::item {{ border: none; }}
QDockWidget::title {{ background: {base}; padding: 5px 10px; }}
QMenuBar::item {{ padding: 6px 9px; }}
QMenuBar::item:selected {{ background: {line}; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ width: 9px; background: transparent; }}
QScrollBar::handle:vertical {{ background: {line}; border-radius: 3px; margin: 1px; min-height: 30px; }}
QScrollBar::handle:vertical:hover {{ background: {dim}; }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: none; }}
QCheckBox::indicator, QListWidget::indicator {{
    width: 13px; height: 13px; border: 1px solid {dim}; border-radius: 3px; background: {base};
}}
QCheckBox::indicator:checked, QListWidget::indicator:checked {{
    background: {accent}; border-color: {accent}; image: url("{check}");
}}
QCheckBox::indicator:disabled {{ background: {line}; border-color: {line}; }}
QCheckBox::indicator:focus {{ border-color: {text}; }}
QPushButton {{ background: {button}; border: 1px solid {line}; border-radius: 4px; padding: 4px 9px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:pressed {{ background: {line}; }}
QPushButton:flat {{ background: none; border-color: transparent; }}
QPushButton:flat:hover {{ background: {button}; }}
QMainWindow > QTabBar::tab {{ padding: 5px 11px; color: {dim}; border-bottom: 2px solid transparent; }}
QMainWindow > QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QSlider::groove:horizontal {{ height: 3px; background: {line}; border-radius: 1px; }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 1px; }}
QSlider::sub-page:horizontal:disabled {{ background: {line}; }}
QSlider::handle:horizontal {{ width: 11px; margin: -4px 0; border-radius: 5px; background: {dim}; }}
QSlider::handle:horizontal:hover {{ background: {text}; }}
QProgressBar {{ border: none; background: {line}; border-radius: 2px; max-height: 5px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 2px; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-size: 22px; font-weight: 600; }}
QLabel[role="note"] {{ color: {dim}; }}
QLabel[role="unit"] {{ color: {dim}; font-size: 11px; }}
QFrame[role="rule"] {{ background: {line}; max-height: 1px; min-height: 1px; }}
QFrame#banner {{ background: {base}; border-left: 4px solid {warning}; }}
"""

_current = THEMES["dark"]


def current() -> Theme:
    return _current


def choose_theme(name: str) -> None:
    """Colour the application, and the icons that are made from now on."""
    global _current
    _current = theme = THEMES[name]
    palette = QPalette(QColor(theme.button), QColor(theme.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.base),
        ((role.AlternateBase,), theme.window),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), theme.text),
        ((role.PlaceholderText,), theme.dim),
        ((role.Highlight, role.Accent, role.Link), theme.accent),
        ((role.HighlightedText,), WHITE),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(translucent(theme.dim, 150)))
    QApplication.setPalette(palette)


def dress(window: QWidget) -> None:
    """Style a finished window in the chosen theme. Building one under a style sheet takes far longer."""
    window.setWindowIcon(QIcon(str(APPLICATION_ICON)))
    window.setStyleSheet(
        _STYLE.format(warning=ORANGE, check=(ROOT / "icons" / "check.svg").as_posix(), **vars(_current))
    )
    holders: list[QAction | QAbstractButton] = [*window.findChildren(QAction), *window.findChildren(QAbstractButton)]
    for holder in holders:
        if glyph := holder.property("glyph"):
            holder.setIcon(icon(glyph))


def icon(glyph: str, colour: str | None = None) -> QIcon:
    """A Material Design icon, by its name."""
    return drawn_icon(glyph, colour or _current.text, translucent(_current.dim, 110))


def set_icon(holder: QAction | QAbstractButton, glyph: str) -> None:
    """Give it an icon that follows the theme."""
    if holder.property("glyph") != glyph:
        holder.setProperty("glyph", glyph)
        holder.setIcon(icon(glyph))


def translucent(colour: str, alpha: int) -> str:
    """In Qt's notation, which has the alpha first."""
    return f"#{alpha:02x}{colour[1:]}"
