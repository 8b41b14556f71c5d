"""Selecting, moving and reshaping polygons."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune_app import theme
from scenetune_app.canvas.layers import rejected_boxes
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import ARROWS, Drag, KeyPress, Keys, Pointer, Tool
from scenetune_app.state import zone_edits
from scenetune_app.state.bench import Bench
from scenetune_app.state.picking import Hit, onto_edges, pick_box, pick_outline, snap

_ADVICE = {
    "vertex": ("Drag to move this corner; Shift stops snapping. Right-click deletes it.", Qt.CursorShape.SizeAllCursor),
    "edge": ("Click to add a corner here.", Qt.CursorShape.CrossCursor),
    "body": ("Click to select this polygon, or drag to move it.", Qt.CursorShape.OpenHandCursor),
}


class PolygonEditing(Tool):
    idle_hint = "Press N to draw a polygon. Click a polygon to edit it, or a box to see why it is there."

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._faulty: tuple[Floats, str] | None = None  # a dragged outline that the scene cannot take, and why

    def advice(self) -> tuple[str, Qt.CursorShape]:
        if self._faulty:
            return f"Cannot drop it here: {self._faulty[1]}.", Qt.CursorShape.ForbiddenCursor
        if hit := self._pick(self.pointer):
            return _ADVICE[hit.part]
        if self.bench.view.now.zone is not None:
            return "Arrows nudge the selection, Delete removes it, Esc lets go of it.", Qt.CursorShape.ArrowCursor
        return super().advice()

    def press(self, pointer: Pointer) -> Drag | None:
        hit = self._pick(pointer)
        self.bench.view.update(zone=hit and hit.zone, vertex=hit.index if hit and hit.part == "vertex" else None)
        if hit is None:
            return None
        points = zone_edits.outlines(self.bench)[hit.zone]
        if hit.part == "body":
            return lambda moved, gesture: self._try(points + moved.xy - pointer.xy, "Move polygon", gesture)
        if hit.part == "edge":
            return partial(self._move_vertex, self._split(hit, pointer), hit.index + 1, "Add corner")
        return partial(self._move_vertex, points, hit.index, "Move corner")

    def release(self) -> None:
        self._faulty = None

    def click(self, pointer: Pointer, gesture: object) -> None:
        hit = self._pick(pointer)
        if hit and hit.part == "edge":
            if zone_edits.reshape_selected(self.bench, self._split(hit, pointer), "Add corner", gesture):
                self.bench.view.update(vertex=hit.index + 1)
        elif hit is None or (hit.part == "body" and self._is_on_box(pointer)):
            super().click(pointer, gesture)

    def right_click(self, pointer: Pointer) -> None:
        if (hit := self._pick(pointer)) and hit.part == "vertex":
            self.bench.view.update(zone=hit.zone, vertex=hit.index)
            self._delete()

    def key_actions(self) -> Keys:
        if self.bench.view.now.zone is None:
            return super().key_actions()
        return {key: partial(self._nudge, direction) for key, direction in ARROWS.items()} | {
            Qt.Key.Key_Delete: lambda _: self._delete(),
            Qt.Key.Key_Backspace: lambda _: self._delete(),
            Qt.Key.Key_Escape: lambda _: self.bench.view.update(zone=None, vertex=None),
        }

    def draw(self, sketch: Sketch) -> None:
        hit, now = self._pick(self.pointer), self.bench.view.now
        for zone, points in enumerate(zone_edits.outlines(self.bench)):
            hovered = hit if hit and hit.zone == zone else None
            if zone == now.zone:
                sketch.outline(points, theme.WHITE, 1)
            if zone == now.zone or hovered:
                for index, point in enumerate(points):
                    active = (zone, index) == (now.zone, now.vertex) or hovered == Hit(zone, "vertex", index)
                    sketch.handle(point, theme.ORANGE, active)
            if hovered and hovered.part == "edge" and self.pointer:
                sketch.handle(onto_edges(points, self.pointer.xy)[hovered.index], theme.WHITE)
        if self._faulty and self.pointer:
            sketch.outline(self._faulty[0], theme.VERMILION, dashed=True)
            sketch.tag(self.pointer.xy, self._faulty[1].capitalize(), theme.VERMILION, shift=12)

    def _pick(self, pointer: Pointer | None) -> Hit | None:
        if pointer is None:
            return None
        return pick_outline(zone_edits.outlines(self.bench), pointer.xy, pointer.reach, self.bench.view.now.zone)

    def _is_on_box(self, pointer: Pointer) -> bool:
        preview = self.bench.results.preview
        boxes = (preview.detections, rejected_boxes(preview)) if preview else ()
        return any(pick_box(each.xyxy, pointer.xy) is not None for each in boxes)

    def _split(self, edge: Hit, pointer: Pointer) -> Floats:
        points = zone_edits.outlines(self.bench)[edge.zone]
        return np.insert(points, edge.index + 1, onto_edges(points, pointer.xy)[edge.index], axis=0)

    def _move_vertex(self, points: Floats, index: int, text: str, pointer: Pointer, gesture: object) -> None:
        own = self.bench.view.now.zone
        neighbours = [outline for zone, outline in enumerate(zone_edits.outlines(self.bench)) if zone != own]
        points[index] = pointer.xy if pointer.shift else snap(pointer.xy, neighbours, self.bench.size_wh, pointer.reach)
        if self._try(points, text, gesture):
            self.bench.view.update(vertex=index)

    def _try(self, points: Floats, text: str, gesture: object) -> bool:
        fault = zone_edits.fault_of(self.bench, points)
        self._faulty = (points, fault) if fault else None
        return not fault and zone_edits.reshape_selected(self.bench, points, text, gesture)

    def _nudge(self, direction: tuple[int, int], press: KeyPress) -> None:
        if (points := zone_edits.selected_outline(self.bench)) is not None:
            vertex = self.bench.view.now.vertex
            points[slice(None) if vertex is None else vertex] += np.array(direction) * (10 if press.shift else 1)
            zone_edits.reshape_selected(self.bench, points, "Nudge polygon", press.gesture)

    def _delete(self) -> None:
        points, vertex = zone_edits.selected_outline(self.bench), self.bench.view.now.vertex
        if points is None or vertex is None:
            zone_edits.delete_selected_zone(self.bench)
        elif zone_edits.reshape_selected(self.bench, np.delete(points, vertex, axis=0), "Delete corner"):
            self.bench.view.update(vertex=None)
