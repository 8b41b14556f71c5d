"""Plots in the window's colours. pyqtgraph is imported when one is made; `jobs.plot_library` has loaded it by then."""

from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QGraphicsItem, QVBoxLayout, QWidget

from scenetune_app import theme

_FIRST_DRAWN_AFTER_MS = 30


class Plot(QWidget):
    """It neither pans nor zooms, so that the wheel scrolls its page. A `PlotWidget` would build menus for 15 ms."""

    def __init__(self, across: str, up: str | None, height: int) -> None:
        import pyqtgraph

        super().__init__()
        self.view: Any = pyqtgraph.GraphicsLayoutWidget()
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.wheelEvent = QEvent.ignore
        self.view.ci.setContentsMargins(0, 6, 8, 2)
        self.view.ci.setSpacing(0)
        self.area: Any = self.view.addViewBox(0, 1, enableMouse=False, enableMenu=False)
        font = self.font()
        font.setPixelSize(10)
        self._axes: dict[str, Any] = {}
        for title, side, cell in ((across, "bottom", (1, 1)), (up, "left", (0, 0))):
            if title:
                self._axes[title] = axis = pyqtgraph.AxisItem(side, linkView=self.area)
                axis.enableAutoSIPrefix(False)
                axis.setStyle(maxTickLevel=1, tickFont=font)
                self.view.addItem(axis, *cell)
        self.setFixedHeight(height)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        self.view.hide()
        self._coloured: theme.Theme | None = None
        self._colour()

    def add(self, item: Any, cached: bool = False) -> Any:
        """`cached` suits an item that is slow to draw and lies under one that is dragged."""
        if cached:
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.area.addItem(item)
        return item

    def curve(self, colour: str, width: float = 2, dashed: bool = False) -> Any:
        from pyqtgraph import PlotCurveItem, mkPen

        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        line = mkPen(colour, width=width * self.devicePixelRatioF(), style=style)
        return self.add(PlotCurveItem(pen=line, antialias=True))

    def scatter(self, colour: str, alpha: int, size: int = 3) -> Any:
        from pyqtgraph import ScatterPlotItem

        return self.add(ScatterPlotItem(pen=None, brush=QColor(theme.translucent(colour, alpha)), size=size), True)

    def bars(self, colour: str) -> Any:
        from pyqtgraph import BarGraphItem, mkPen

        return self.add(BarGraphItem(x=[0], height=[0], width=0.8, brush=colour, pen=mkPen(None)))

    def showEvent(self, event: QShowEvent) -> None:
        """The first drawing is slow, so it does not come together with the page's."""
        QTimer.singleShot(_FIRST_DRAWN_AFTER_MS, self.view, self.view.show)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._colour()

    def _colour(self) -> None:
        if (colours := theme.current()) is self._coloured:
            return
        self._coloured = colours
        self.view.setBackground(colours.base)
        for title, axis in self._axes.items():
            axis.setPen(colours.line)
            axis.setTextPen(colours.dim)
            axis.setLabel(title, **{"color": colours.dim, "font-size": "11px"})
