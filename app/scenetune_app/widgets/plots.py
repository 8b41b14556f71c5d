"""Plots in the window's colours."""

from typing import Any

import pyqtgraph
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsItem, QVBoxLayout, QWidget

from scenetune_app import theme


class Plot(QWidget):
    """A pyqtgraph plot that neither pans nor zooms, so that the wheel scrolls its page."""

    def __init__(self, across: str, up: str | None, height: int) -> None:
        super().__init__()
        self._titles = {"bottom": across} | ({"left": up} if up else {})
        self.view: Any = pyqtgraph.PlotWidget(enableMenu=False)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.wheelEvent = QEvent.ignore
        self.item: Any = self.view.getPlotItem()
        self.item.setMouseEnabled(False, False)
        self.item.hideButtons()
        self.item.showAxis("left", up is not None)
        self.item.layout.setContentsMargins(0, 6, 8, 2)
        font = self.font()
        font.setPixelSize(10)
        for side in self._titles:
            axis = self.item.getAxis(side)
            axis.setTickFont(font)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)
        self.setFixedHeight(height)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        self._colour()

    def add(self, item: Any, cached: bool = False) -> Any:
        """`cached` suits an item that is slow to draw and lies under one that is dragged."""
        if cached:
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.item.addItem(item)
        return item

    def curve(self, colour: str, width: float = 2, dashed: bool = False) -> Any:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return self.add(
            pyqtgraph.PlotCurveItem(
                pen=pyqtgraph.mkPen(colour, width=width * self.devicePixelRatioF(), style=style), antialias=True
            )
        )

    def scatter(self, colour: str, alpha: int, size: int = 3) -> Any:
        return self.add(
            pyqtgraph.ScatterPlotItem(pen=None, brush=QColor(theme.translucent(colour, alpha)), size=size), True
        )

    def bars(self, colour: str) -> Any:
        return self.add(pyqtgraph.BarGraphItem(x=[0], height=[0], width=0.8, brush=colour, pen=pyqtgraph.mkPen(None)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._colour()

    def _colour(self) -> None:
        colours = theme.current()
        self.view.setBackground(colours.base)
        for side, title in self._titles.items():
            axis = self.item.getAxis(side)
            axis.setPen(colours.line)
            axis.setTextPen(colours.dim)
            axis.setLabel(title, **{"color": colours.dim, "font-size": "11px"})
