"""How far things reach: the bandwidths of a grouping as ellipses, and the gates of a streak as a rectangle."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune.scene.reach import reach_units
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch, corners_of
from scenetune_app.canvas.tools.tool import Handle, Pointer, Tool
from scenetune_app.state.fields import clamped
from scenetune_app.state.picking import boxes_at

if TYPE_CHECKING:
    from scenetune.analysis.preview import Preview

_SIGMAS = 2  # the outer ellipse, which carries the handles; one sigma is too small to grab
_MOST_ELLIPSES = 16
_CURSORS = (Qt.CursorShape.SizeHorCursor, Qt.CursorShape.SizeVerCursor)


@lru_cache(1)
def _grouping_stage(preview: Preview, block: str) -> tuple[Detections, Detections]:
    """A block's inputs on the frame, and its strongest groups in order."""
    trace = preview.trace
    stages = {
        "grouping": (trace.body.boxes, trace.canonical.boxes),
        "fusion": (trace.body.boxes, trace.fusion.boxes),
        "merge": (trace.canonical.boxes, trace.merged),
        "final": (trace.streaked.boxes, trace.final.boxes),
    }
    inputs, groups = (boxes.on_frame(preview.frame) for boxes in stages[block])
    return inputs, groups[np.argsort(-groups.scores, kind="stable")[:_MOST_ELLIPSES]]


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
    idle_hint = "Dots in one ellipse pull together, and so do sizes between the dashed boxes. Click a box for handles."

    def handles(self) -> list[Handle]:
        if (xyxy := self._chosen()) is None:
            return []
        block, centre, height = self.bench.view.now.bandwidth, (xyxy[:2] + xyxy[2:]) / 2, xyxy[3] - xyxy[1]
        paths = (f"{block}.bandwidth.x", f"{block}.bandwidth.y")
        resize = partial(self._set, f"{block}.bandwidth.scale", 1, centre, np.full(2, height / 2), "size bandwidth")
        hint = "Drag to change the bandwidth of the size."
        return [
            *self.axis_handles(centre, _SIGMAS * np.array(reach_units(*(xyxy[2:] - xyxy[:2]))), paths, "bandwidth"),
            Handle(self._sizes(xyxy)[1, 2:], hint, Qt.CursorShape.SizeVerCursor, resize),
        ]

    def draw(self, sketch: Sketch) -> None:
        inputs, groups = self._stage()
        bandwidth = self.bench.document.scene.get(f"{self.bench.view.now.bandwidth}.bandwidth")
        sketch.dots(inputs.centres, theme.YELLOW)
        units = np.column_stack(reach_units(groups.widths, groups.heights))
        centres, radii = groups.centres, units * (bandwidth.x, bandwidth.y)
        sketch.ellipses(centres, radii, theme.WHITE)
        sketch.ellipses(centres, radii * _SIGMAS, theme.translucent(theme.WHITE, 120))
        if (xyxy := self._chosen()) is not None:
            sketch.boxes(self._sizes(xyxy), theme.WHITE, 1, dashed=True)
        self.draw_handles(sketch, theme.WHITE)

    def _chosen(self) -> Floats | None:
        """The strongest group where the user clicked, or else on the frame."""
        groups, probe = self._stage()[1], self.bench.view.now.probe
        rows = boxes_at(groups.xyxy, np.array(probe.point)) if probe else ()
        return groups.xyxy[next(iter(rows), 0)] if len(groups) else None

    def _sizes(self, xyxy: Floats) -> Floats:
        """The box one sigma smaller, and one sigma larger."""
        ratio = self.bench.document.scene.get(f"{self.bench.view.now.bandwidth}.bandwidth.scale")
        centre = np.tile((xyxy[:2] + xyxy[2:]) / 2, 2)
        return np.asarray(centre + np.outer([1 / ratio, ratio], xyxy - centre))

    def _stage(self) -> tuple[Detections, Detections]:
        preview = self.bench.results.preview
        return _grouping_stage(preview, self.bench.view.now.bandwidth) if preview else (Detections(), Detections())


class GateTool(_ReachTool):
    idle_hint = "Click a box to see the gates that its top-left corner must land in. A first or slow step widens them."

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
        from scenetune.pipeline.streaks import gate_units

        streaked = preview.trace.streaked
        rows = np.flatnonzero((streaked.boxes.frames == preview.frame) & np.isfinite(streaked.expected_xyxy[:, 0]))
        if probe and probe.streak is not None:
            rows = rows[streaked.boxes.ids[rows] == probe.streak]
        if not len(rows):
            return None
        expected = streaked.expected_xyxy[rows[streaked.boxes.scores[rows].argmax()]]
        return expected, gate_units(preview.trace.scene, self.bench.size_wh, expected)
