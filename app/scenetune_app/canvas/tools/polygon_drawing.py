"""Drawing a new polygon. Until it is closed it lives here, and not in the scene."""

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Drag, Keys, Pointer, Tool
from scenetune_app.state import zone_edits
from scenetune_app.state.bench import Bench
from scenetune_app.state.picking import nearest, snap


class PolygonDrawing(Tool):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.points: Floats = np.empty((0, 2))

    def advice(self) -> tuple[str, Qt.CursorShape]:
        if not len(self.points):
            hint = "Click the first corner. Shift stops snapping, Esc cancels."
        elif fault := self._fault():
            hint = f"Cannot close here: {fault}. Backspace takes a point back, Esc cancels."
        elif self._closes(self.pointer):
            hint = "Click to close the polygon."
        else:
            hint = "Click the next corner. Enter or a double click closes, Backspace takes a point back, Esc cancels."
        return hint, Qt.CursorShape.CrossCursor

    def press(self, pointer: Pointer) -> Drag | None:
        if self._closes(pointer):
            self._close()
        else:
            self.points = self._with(pointer)
        return None

    def click(self, pointer: Pointer, gesture: object) -> None:
        """The press has placed the point already."""

    def double_click(self, pointer: Pointer) -> bool:
        if nearest(self.points[-1:], pointer.xy, pointer.reach * 2) is None:
            return False
        self._close()
        return True

    def right_click(self, pointer: Pointer) -> None:
        self._take_back()

    def key_actions(self) -> Keys:
        return {
            Qt.Key.Key_Return: lambda _: self._close(),
            Qt.Key.Key_Enter: lambda _: self._close(),
            Qt.Key.Key_Backspace: lambda _: self._take_back(),
            Qt.Key.Key_Escape: lambda _: self.bench.view.update(drawing=None),
        }

    def draw(self, sketch: Sketch) -> None:
        points, fault = self._with(self.pointer), self._fault()
        if not len(points):
            return
        colour = theme.VERMILION if fault else theme.ORANGE
        sketch.area_of(points, theme.translucent(colour, 55))
        sketch.path(points, colour)
        sketch.path(points[[-1, 0]], colour, 1, dashed=True)
        for index, point in enumerate(points):
            sketch.handle(point, colour, active=index == 0 and self._closes(self.pointer))
        if fault:
            sketch.tag(points[-1], fault.capitalize(), colour, shift=12)

    def _closes(self, pointer: Pointer | None) -> bool:
        return bool(pointer and len(self.points) >= 3 and nearest(self.points[:1], pointer.xy, pointer.reach) == 0)

    def _with(self, pointer: Pointer | None) -> Floats:
        """The outline as a click would leave it."""
        if pointer is None or self._closes(pointer):
            return self.points
        neighbours = zone_edits.outlines(self.bench)
        point = pointer.xy if pointer.shift else snap(pointer.xy, neighbours, self.bench.size_wh, pointer.reach)
        repeats = nearest(self.points[-1:], point, 2 * pointer.pixel) is not None
        return self.points if repeats else np.vstack([self.points, point])

    def _fault(self) -> str | None:
        points = self._with(self.pointer)
        return zone_edits.fault_of(self.bench, points) if len(points) >= 3 else None

    def _take_back(self) -> None:
        self.points = self.points[:-1]

    def _close(self) -> None:
        if fault := zone_edits.fault_of(self.bench, self.points):
            self.bench.document.remarked.emit(f"Cannot close the polygon: {fault}.")
        else:
            zone_edits.add_zone(self.bench, self.points)
