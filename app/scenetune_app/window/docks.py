"""The docks around the picture, and where they lie until the user moves them."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

_ROOMY_HEIGHT = 1000  # enough to show Why? above the layers, instead of behind them


def make_docks(window: QMainWindow, page: QDockWidget, contents: Mapping[str, QWidget]) -> dict[str, QDockWidget]:
    """By title."""
    docks = {"Page": page}
    for title, content in contents.items():
        docks[title] = dock = QDockWidget(title, window)
        dock.setObjectName(title)
        dock.setFeatures(page.features())
        dock.setWidget(content)
        content.setMinimumWidth(220)
    docks["Timeline"].setTitleBarWidget(QWidget())
    window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
    window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
    return docks


def arrange(window: QMainWindow, docks: Mapping[str, QDockWidget]) -> None:
    area = Qt.DockWidgetArea
    window.addDockWidget(area.LeftDockWidgetArea, docks["Page"])
    window.addDockWidget(area.BottomDockWidgetArea, docks["Timeline"])
    for title in ("Why?", "Layers", "Timings"):
        window.addDockWidget(area.RightDockWidgetArea, docks[title])
    roomy = window.screen().availableSize().height() >= _ROOMY_HEIGHT
    if not roomy:
        window.tabifyDockWidget(docks["Why?"], docks["Layers"])
    window.tabifyDockWidget(docks["Layers"], docks["Timings"])
    for dock in docks.values():
        dock.show()
    docks["Layers"].raise_()
    window.resizeDocks([docks["Page"], docks["Layers"]], [340, 300] if roomy else [300, 240], Qt.Orientation.Horizontal)
    if roomy:
        window.resizeDocks([docks["Why?"], docks["Layers"]], [500, 320], Qt.Orientation.Vertical)
    window.resizeDocks([docks["Timeline"]], [docks["Timeline"].sizeHint().height()], Qt.Orientation.Vertical)
