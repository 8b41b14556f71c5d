"""The middle of the window: the picture, scene A's beside it when they are compared, and the tool for the page."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from scenetune_app.canvas.canvas import Canvas
from scenetune_app.canvas.tools.features import FeatureTool
from scenetune_app.canvas.tools.labelling import LabelTool
from scenetune_app.canvas.tools.pairs import PairsTool
from scenetune_app.canvas.tools.perspective import MarkingTool, PerspectiveTool
from scenetune_app.canvas.tools.polygon_drawing import PolygonDrawing
from scenetune_app.canvas.tools.polygon_editing import PolygonEditing
from scenetune_app.canvas.tools.reach import BandwidthTool, GateTool
from scenetune_app.canvas.tools.scaling import ScalingTool
from scenetune_app.canvas.tools.tool import Tool
from scenetune_app.canvas.viewport import Viewport
from scenetune_app.state import zone_edits
from scenetune_app.state.bench import Bench

_ROOM_FOR_POLYGONS = 0.05  # of the frame, on each side
_TOOL_OF_DRAWING: dict[str | None, type[Tool]] = {"polygon": PolygonDrawing, "people": MarkingTool}
_TOOL_OF_PAGE: dict[str, type[Tool]] = {
    "calibrate": PerspectiveTool,
    "polygons": PolygonEditing,
    "scaling": ScalingTool,
    "fusion": PairsTool,
    "grouping": BandwidthTool,
    "streaks": GateTool,
    "labels": LabelTool,
    "speed": FeatureTool,
}


class Stage(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._has_room = False
        self._viewport = Viewport(self)
        self.pinned_canvas = Canvas(bench, self._viewport, pinned=True)
        self.canvas = Canvas(bench, self._viewport)
        self.pinned_canvas.setFocusProxy(self.canvas)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.pinned_canvas)
        layout.addWidget(self.canvas)
        self.canvas.painted.connect(bench.document.announce, Qt.ConnectionType.QueuedConnection)
        bench.view.changed.connect(self._follow_view)
        bench.results.clip_changed.connect(self.fit)
        bench.results.levels_changed.connect(self.canvas.update)
        self._follow_view()

    def fit(self) -> None:
        """The polygons page leaves room around the frame, where feet can be, and shows every corner."""
        self._has_room = self._bench.view.now.page == "polygons"
        room = _ROOM_FOR_POLYGONS * self._has_room
        outlines = zone_edits.outlines(self._bench) if self._has_room else []
        self._viewport.fit(np.vstack([np.outer([-room, 1 + room], self._bench.size_wh), *outlines]))

    def zoom(self, factor: float) -> None:
        self._viewport.zoom(factor, QPointF(self.canvas.rect().center()), self.canvas.size())

    def _follow_view(self) -> None:
        now = self._bench.view.now
        self.pinned_canvas.setVisible(now.pin is not None and now.side_by_side)
        if self._viewport.is_fitted and self._has_room != (now.page == "polygons"):
            self.fit()
        tool = _TOOL_OF_DRAWING.get(now.drawing) or _TOOL_OF_PAGE.get(now.page, Tool)
        if type(self.canvas.tool) is not tool:
            self.canvas.take(tool(self._bench))
            self.canvas.setFocus()
        elif now.drawing:
            self.canvas.setFocus()
