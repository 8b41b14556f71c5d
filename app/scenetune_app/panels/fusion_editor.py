"""The fusion window as a figure to drag: where a part may lie around a body window, and at which scales."""

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QVBoxLayout, QWidget

from scenetune.scene import FusionWindow
from scenetune_app import theme
from scenetune_app.canvas.tools.pairs import BODY_COLOUR, PART_COLOUR
from scenetune_app.state.fields import item_bounds
from scenetune_app.widgets.plots import Plot

if TYPE_CHECKING:
    from scenetune.analysis.survey import PartOffsets
    from scenetune.pipeline.windows import Layout

ALLOWED_COLOUR = theme.ORANGE
_MOST_DOTS = 1500


class FusionEditor(QWidget):
    edited = Signal(dict, object)  # new ranges by name, and the gesture

    def __init__(self) -> None:
        import pyqtgraph

        super().__init__()
        self._gesture: object = None  # set during a drag
        self._shown: tuple[FusionWindow, Layout] | None = None
        self._scale_bounds = item_bounds(FusionWindow.model_fields["scale"])
        self.places = Plot("Across (body window widths)", "Down (heights)", 230)
        self.places.area.invertY(True)
        self._body, self._object, self._part = (
            self._rectangle(BODY_COLOUR, Qt.PenStyle.SolidLine),
            self._rectangle(BODY_COLOUR, Qt.PenStyle.DotLine),
            self._rectangle(PART_COLOUR, Qt.PenStyle.DashLine),
        )
        self._body.setRect(0, 0, 1, 1)
        self.dots = self.places.scatter(PART_COLOUR, 60)
        low, high = item_bounds(FusionWindow.model_fields["x"])
        line, hovered = pyqtgraph.mkPen(ALLOWED_COLOUR, width=2), pyqtgraph.mkPen(ALLOWED_COLOUR, width=3)
        self.allowed: Any = pyqtgraph.ROI(
            (0, 0),
            pen=line,
            hoverPen=hovered,
            handlePen=line,
            handleHoverPen=hovered,
            rotatable=False,
            maxBounds=QRectF(low, low, high - low, high - low),
        )
        for x, y in ((0, 0), (1, 1)):
            self.allowed.addScaleHandle((x, y), (1 - x, 1 - y))
        self.places.add(self.allowed)
        self.allowed.sigRegionChangeStarted.connect(self._begin)
        self.allowed.sigRegionChanged.connect(self._send_place)
        self.allowed.sigRegionChangeFinished.connect(self._end)

        self.scales = Plot("Part scale over body scale", None, 86)
        self._histogram = self.scales.add(pyqtgraph.PlotCurveItem(pen=PART_COLOUR), cached=True)
        fill = QColor(theme.translucent(ALLOWED_COLOUR, 45))
        self.scale_range: Any = self.scales.add(
            pyqtgraph.LinearRegionItem(
                brush=fill, hoverBrush=fill, pen=line, hoverPen=hovered, bounds=self._scale_bounds
            )
        )
        self.scale_range.sigRegionChanged.connect(self._send_scale)
        self.scale_range.sigRegionChangeFinished.connect(self._end)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.places)
        layout.addWidget(self.scales)

    def show_window(self, window: FusionWindow, layout: Layout) -> None:
        if layout.part is None or (window, layout) == self._shown:
            return
        self._shown = window, layout
        width, height = layout.body.window_wh
        left, top, right, bottom = np.divide(layout.body.object_box, (width, height, width, height))
        self._object.setRect(left, top, right - left, bottom - top)
        part_size = np.divide(layout.part.window_wh, (width, height)) * np.mean(window.scale)
        self._part.setRect(sum(window.x) / 2, sum(window.y) / 2, *part_size)
        if self._gesture is not None:
            return
        with QSignalBlocker(self.allowed), QSignalBlocker(self.scale_range):
            self.allowed.setPos((window.x[0], window.y[0]))
            self.allowed.setSize((max(np.ptp(window.x), 1e-3), max(np.ptp(window.y), 1e-3)))
            self.scale_range.setRegion(window.scale)
        self.places.area.setAspectLocked(True, ratio=width / height)
        self.places.area.setRange(
            xRange=(min(window.x[0], -0.3), max(window.x[1], 1.0)),
            yRange=(min(window.y[0], -0.12), max(window.y[1], 0.5)),
            padding=0.04,
        )
        self.scales.area.setRange(xRange=(0, 2 * window.scale[1]), yRange=(0, 1.05), padding=0)

    def show_offsets(self, found: PartOffsets | None, scale_step: float) -> None:
        if found is None or not len(found.weights):
            self.dots.setData([], [])
            self._histogram.setData([], [])
            return
        self.dots.setData(*found.offsets[:_MOST_DOTS, :2].T)
        # The ratios are about powers of the scale step, so each power is a point of the curve.
        powers, which = np.unique(np.emath.logn(scale_step, found.offsets[:, 2]).round(), return_inverse=True)
        totals = np.bincount(which, found.weights)
        self._histogram.setData(
            scale_step**powers, totals / totals.max(), fillLevel=0, brush=QColor(theme.translucent(PART_COLOUR, 130))
        )

    def _rectangle(self, colour: str, style: Qt.PenStyle) -> QGraphicsRectItem:
        item = QGraphicsRectItem()
        item.setPen(QPen(QColor(colour), 0, style))
        self.places.add(item)
        return item

    def _begin(self) -> None:
        self._gesture = self._gesture or object()

    def _end(self) -> None:
        """Rescaling the figure waits for this, since it would move under the pointer."""
        shown, self._gesture, self._shown = self._shown, None, None
        if shown:
            self.show_window(*shown)

    def _send_place(self) -> None:
        (x, y), (width, height) = self.allowed.pos(), self.allowed.size()
        self._send({"x": (x, x + width), "y": (y, y + height)})

    def _send_scale(self) -> None:
        self._send({"scale": self.scale_range.getRegion()})

    def _send(self, ranges: dict[str, tuple[float, float]]) -> None:
        self._begin()
        self.edited.emit({name: sorted(round(end, 3) for end in ends) for name, ends in ranges.items()}, self._gesture)
