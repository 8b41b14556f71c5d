"""The precision-recall curve, with the operating point to drag along it."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker

from scenetune.analysis.evaluation import Curve
from scenetune_app import theme
from scenetune_app.canvas.overlays import REMOVED_COLOUR
from scenetune_app.state.document import Document
from scenetune_app.widgets.plots import Plot

_MOST_POINTS = 300


class CurvePlot(Plot):
    def __init__(self, document: Document) -> None:
        import pyqtgraph

        super().__init__("Recall", "Precision", 190)
        self._document = document
        self._curves: tuple[Curve | None, Curve | None] = None, None
        self._gesture = object()
        self.area.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
        self._lines = self.curve(theme.GREEN), self.curve(REMOVED_COLOUR, 1, dashed=True)
        self.point: Any = self.add(
            pyqtgraph.TargetItem(size=13, symbol="o", pen=theme.WHITE, brush=theme.ORANGE, hoverBrush=theme.YELLOW)
        )
        self.point.sigPositionChanged.connect(self._dragged)
        self.point.sigPositionChangeFinished.connect(lambda: setattr(self, "_gesture", object()))

    def show_curves(self, current: Curve, pinned: Curve | None) -> None:
        for line, curve, before in zip(self._lines, (current, pinned), self._curves, strict=True):
            if curve is None or not len(curve.scores):
                line.setData([], [])
            elif curve is not before:
                some = np.linspace(0, len(curve.scores) - 1, min(len(curve.scores), _MOST_POINTS)).astype(int)
                line.setData(curve.recall[some], curve.precision[some])
        self._curves = current, pinned
        self._place_point()

    def describe(self) -> str:
        recall, precision, false_per_frame = self._operating_point()
        average = self._curves[0].average_precision if self._curves[0] else 0.0
        return (
            f"At a minimum score of {self._document.scene.output.min_score:.2f}: precision {precision:.1%}, recall "
            f"{recall:.1%}, {false_per_frame:.2f} false boxes a frame. Average precision {average:.3f}. "
            "Drag the point to trade one for the other."
        )

    def _operating_point(self) -> tuple[float, float, float]:
        curve = self._curves[0]
        last = int((curve.scores >= np.float32(self._document.scene.output.min_score)).sum()) - 1 if curve else -1
        if curve is None or last < 0:
            return 0.0, 1.0, 0.0
        return float(curve.recall[last]), float(curve.precision[last]), float(curve.false_per_frame[last])

    def _place_point(self) -> None:
        with QSignalBlocker(self.point):
            self.point.setPos(self._operating_point()[:2])

    def _dragged(self) -> None:
        if (curve := self._curves[0]) and len(curve.scores):
            recall, precision = self.point.pos()
            nearest = np.hypot(curve.recall - recall, curve.precision - precision).argmin()
            score = float(np.floor(float(curve.scores[nearest]) * 1e4) / 1e4)
            self._document.edit({"output.min_score": score}, "Change minimum score", self._gesture)
        self._place_point()
