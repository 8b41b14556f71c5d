"""How far things reach: the bandwidths of a grouping as ellipses, and the gates of a streak as a rectangle."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch, corners_of
from scenetune_app.canvas.tools.tool import Handle, Pointer, Tool
from scenetune_app.state.fields import clamped
from scenetune_app.state.picking import pick_box

if TYPE_CHECKING:
    from scenetune.pipeline.trace import Trace

_SIGMAS = 2  # the outer ellipse, which carries the handles; one sigma is too small to grab
_MOST_ELLIPSES = 16
_CURSORS = (Qt.CursorShape.SizeHorCursor, Qt.CursorShape.SizeVerCursor)


def grouping_stages(trace: Trace) -> dict[str, tuple[Detections, Detections]]:
    """The inputs and the groups of each block that has a bandwidth."""
    return {
        "grouping": (trace.body.boxes, trace.canonical.boxes),
        "fusion": (trace.body.boxes, trace.fusion.boxes),
        "merge": (trace.canonical.boxes, trace.merged),
        "final": (trace.streaked.boxes, trace.final.boxes),
    }


class _ReachTool(Tool):
    def axis_handles(self, centre: Floats, unit: Floats, paths: tuple[str, str], what: str) -> list[Handle]:
        """A handle to the right of `centre` and one below it. `unit` is the pixels that a setting of 1 reaches."""
        scene = self.bench.document.scene
        return [
            Handle(
                centre + np.eye(2)[axis] * unit * scene.get(path),
                f"Drag to change the {what} {('across', 'up and down')[axis]}.",
                _CURSORS[axis],
                partial(self._set, path, axis, centre, unit, what),
            )
            for axis, path in enumerate(paths)
        ]

    def _set(
        self, path: str, axis: int, centre: Floats, unit: Floats, what: str, pointer: Pointer, gesture: object
    ) -> None:
        document = self.bench.document
        value = round(float((pointer.xy[axis] - centre[axis]) / unit[axis]), 3)
        document.edit({path: clamped(document.scene, path, value)}, f"Change the {what}", gesture)


class BandwidthTool(_ReachTool):
    idle_hint = "Dots in one ellipse pull together. Click a box to put the handles on it, zoom in, and drag them."

    def handles(self) -> list[Handle]:
        groups, now = self._stage()[1], self.bench.view.now
        if not len(groups):
            return []
        row = (pick_box(groups.xyxy, np.array(now.probe.point)) if now.probe else None) or 0
        paths = (f"{now.bandwidth}.bandwidth.x", f"{now.bandwidth}.bandwidth.y")
        return self.axis_handles(groups.centres[row], np.full(2, _SIGMAS * groups.heights[row]), paths, "bandwidth")

    def draw(self, sketch: Sketch) -> None:
        inputs, groups = self._stage()
        bandwidth = self.bench.document.scene.get(f"{self.bench.view.now.bandwidth}.bandwidth")
        sketch.dots(inputs.centres, theme.YELLOW)
        radii = np.outer(groups.heights, (bandwidth.x, bandwidth.y))
        sketch.ellipses(groups.centres, radii, theme.WHITE)
        sketch.ellipses(groups.centres, radii * _SIGMAS, theme.translucent(theme.WHITE, 120))
        self.draw_handles(sketch, theme.WHITE)

    def _stage(self) -> tuple[Detections, Detections]:
        """The inputs on this frame, and its strongest groups in order."""
        if (preview := self.bench.results.preview) is None:
            return Detections(), Detections()
        inputs, groups = (
            boxes.on_frame(preview.frame) for boxes in grouping_stages(preview.trace)[self.bench.view.now.bandwidth]
        )
        return inputs, groups[np.argsort(-groups.scores, kind="stable")[:_MOST_ELLIPSES]]


class GateTool(_ReachTool):
    idle_hint = "Click a box to see its streak's gates. Its top-left corner must land inside them on the next frame."

    def handles(self) -> list[Handle]:
        if (gate := self._gate()) is None:
            return []
        return self.axis_handles(gate[0][:2], gate[1], ("streaks.gate_x", "streaks.gate_y"), "gate")

    def draw(self, sketch: Sketch) -> None:
        if (gate := self._gate()) is None:
            return
        expected, streaks = gate[0], self.bench.document.scene.streaks
        reach = gate[1] * (streaks.gate_x, streaks.gate_y)
        box = np.concatenate([expected[:2] - reach, expected[:2] + reach])
        sketch.area_of(corners_of(box), theme.translucent(theme.YELLOW, 45))
        sketch.boxes(box, theme.YELLOW, 1)
        sketch.boxes(expected, theme.YELLOW, 1, dashed=True)
        sketch.dots(expected[None, :2], theme.YELLOW, 5)
        sketch.tag(box[:2], "Gate", theme.YELLOW)
        self.draw_handles(sketch, theme.YELLOW)

    def _gate(self) -> tuple[Floats, Floats] | None:
        """Where the chosen streak, or else the strongest, was expected; and the pixels that a gate of 1 reaches."""
        preview, probe = self.bench.results.preview, self.bench.view.now.probe
        if preview is None or not preview.trace.scene.streaks.enabled:
            return None
        from scenetune.pipeline.streaks import gate_reach

        streaked = preview.trace.streaked
        rows = np.flatnonzero((streaked.boxes.frames == preview.frame) & np.isfinite(streaked.expected_xyxy[:, 0]))
        if probe and probe.streak is not None:
            rows = rows[streaked.boxes.ids[rows] == probe.streak]
        if not len(rows):
            return None
        expected = streaked.expected_xyxy[rows[streaked.boxes.scores[rows].argmax()]]
        unit_gates = preview.trace.scene.edit({"streaks.gate_x": 1, "streaks.gate_y": 1})
        return expected, gate_reach(unit_gates, self.bench.size_wh, expected[3:] - expected[1:2])[0]
