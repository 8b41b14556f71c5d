"""Perspective on the picture: the horizon, the evidence, a test figure to drag, and marking people by hand."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.scene.perspective import Perspective, Plane
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Drag, Handle, Keys, Pointer, Tool
from scenetune_app.state.bench import Bench

_COLOUR = theme.YELLOW
_MOST_EVIDENCE = 250
_MARKS = 3
_SHORTEST_MARK = 6  # screen pixels

# A standing person of height 1 with the feet at the origin, as x1, y1, x2, y2.
_LIMBS = np.array(
    [
        [0, -0.86, 0, -0.48],
        [0, -0.8, -0.14, -0.5],
        [0, -0.8, 0.14, -0.5],
        [0, -0.48, -0.09, 0],
        [0, -0.48, 0.09, 0],
    ]
)


def _draw_figure(sketch: Sketch, foot: Floats, height: float, colour: str) -> None:
    limbs = np.tile(foot, 2) + _LIMBS * height
    for ink, width in ((theme.translucent("#000000", 150), 4), (colour, 2)):
        sketch.segments(limbs, ink, width)
        sketch.ellipses(np.array([foot - (0, 0.93 * height)]), np.full((1, 2), 0.07 * height), ink, width)


class PerspectiveTool(Tool):
    @property
    def _perspective(self) -> Perspective | None:
        return self.bench.document.scene.perspective

    @property
    def _foot(self) -> Floats:
        """The test figure's, in fractions of the frame."""
        assert self._perspective
        return np.array(self.bench.view.now.figure or self._perspective.surest)

    def advice(self) -> tuple[str, Qt.CursorShape]:
        if self._perspective and not self.handle_at(self.pointer):
            return "Drag the test figure by its feet, and compare it with people there.", Qt.CursorShape.ArrowCursor
        return super().advice()

    def handles(self) -> list[Handle]:
        if not self._perspective:
            return []
        plane, foot, size, shape = self._perspective.plane, self._foot, np.array(self.bench.size_wh), Qt.CursorShape
        handles = [Handle(foot * size, "Drag to stand the test figure elsewhere.", shape.SizeAllCursor, self._move)]
        if (height := float(plane.height(*foot))) > 0:
            hint = "Drag to correct the height here. The horizon stays."
            handles.append(Handle((foot - (0, height)) * size, hint, shape.SizeVerCursor, partial(self._resize, plane)))
            for side, row in enumerate(plane.horizon() or ()):
                hint, drag = "Drag to move this end of the horizon.", partial(self._move_horizon, plane, side)
                handles.append(Handle(np.array([side, row]) * size, hint, shape.SizeVerCursor, drag))
        return handles

    def _move(self, pointer: Pointer, gesture: object) -> None:
        self.bench.view.update(figure=tuple((pointer.xy / self.bench.size_wh).clip(0, (1, 1.5)).tolist()))

    def _resize(self, plane: Plane, pointer: Pointer, gesture: object) -> None:
        x, foot = self._foot
        height = max(0.01, foot - pointer.xy[1] / self.bench.size_wh[1])
        growth = height / float(plane.height(x, foot))
        self._set(Plane.through(x, foot, height, growth * plane.slope, growth * plane.tilt), gesture)

    def _move_horizon(self, plane: Plane, side: int, pointer: Pointer, gesture: object) -> None:
        """The test figure keeps its height."""
        (x, foot), rows = self._foot, list(plane.horizon() or ())
        rows[side] = pointer.xy[1] / self.bench.size_wh[1]
        below, height = foot - rows[0] - x * (rows[1] - rows[0]), float(plane.height(x, foot))
        if below > height / 3:
            self._set(Plane.through(x, foot, height, height / below, (rows[0] - rows[1]) * height / below), gesture)

    def _set(self, plane: Plane, gesture: object) -> None:
        self.bench.document.edit({"perspective.plane": plane}, "Change the perspective", gesture)

    def draw_under(self, sketch: Sketch) -> None:
        if result := self.bench.calibrating.result:
            evidence, (width, height) = result.evidence, self.bench.size_wh
            lines = np.column_stack([evidence.x, evidence.foot, evidence.x, evidence.foot - evidence.height])
            some = slice(None, None, len(lines) // _MOST_EVIDENCE + 1)
            for colour, chosen in ((theme.SKY, evidence.agrees), (theme.PURPLE, ~evidence.agrees)):
                shown = lines[some][chosen[some]] * (width, height, width, height)
                sketch.segments(shown, colour)
                sketch.dots(shown[:, :2], colour, 5)

    def draw(self, sketch: Sketch) -> None:
        if self.bench.calibrating.result:
            legend = [("| Objects seen", theme.SKY), ("| Set aside", theme.PURPLE)]
            sketch.badges(legend, at_bottom=True)
        if not (perspective := self._perspective):
            return
        size, foot = np.array(self.bench.size_wh), self._foot
        if horizon := perspective.plane.horizon():
            sketch.segments(np.array([0, horizon[0], 1, horizon[1]]) * np.tile(size, 2), _COLOUR, 2, dashed=True)
            middle = float(np.mean(horizon)) * size[1]
            text = "Horizon" if middle >= 0 else f"Horizon: {-middle:.0f} pixels above the frame"
            sketch.tag((0.45 * size[0], max(middle, 0)), text, _COLOUR, below=True)
        height = float(perspective.plane.height(*foot)) * size[1]
        sigma = float(np.hypot(perspective.spread * height, perspective.doubt(*foot) * size[1]))
        text = "Nobody can stand here"
        if height > 0:
            _draw_figure(sketch, foot * size, height, _COLOUR)
            ticks = [(-0.1 * height, -top, 0.1 * height, -top) for top in (max(height - sigma, 0), height + sigma)]
            sketch.segments(np.array(ticks) + np.tile(foot * size, 2), _COLOUR)
            text = f"{height:.0f} \N{PLUS-MINUS SIGN} {sigma:.0f} pixels"
        sketch.tag(foot * size + (0, 3), text, _COLOUR, below=True, shift=9)
        self.draw_handles(sketch, _COLOUR)


class MarkingTool(PerspectiveTool):
    """The perspective follows from the second mark on. The marks may be on different frames."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._marks: list[Floats] = []  # each is its two ends
        self._drawn: Floats | None = None
        self._gesture = object()

    def handles(self) -> list[Handle]:
        return []

    def advice(self) -> tuple[str, Qt.CursorShape]:
        hints = (
            "Drag from the head to the feet of a person near the camera. Esc cancels.",
            "Now one far away, on any frame.",
            "A third, to one side, tilts the horizon. Enter finishes.",
        )
        return hints[min(len(self._marks), _MARKS - 1)], Qt.CursorShape.CrossCursor

    def press(self, pointer: Pointer) -> Drag:
        def extend(moved: Pointer, gesture: object) -> None:
            long_enough = abs(moved.xy[1] - pointer.xy[1]) >= _SHORTEST_MARK * moved.pixel
            self._drawn = np.array([pointer.xy, moved.xy]) if long_enough else None

        return extend

    def click(self, pointer: Pointer, gesture: object) -> None:
        """A mark needs a drag."""

    def release(self) -> None:
        from scenetune.calibrate.perspective import from_marks

        if self._drawn is None:
            return
        marks, self._drawn = [*self._marks, self._drawn[np.argsort(self._drawn[:, 1])]], None
        if len(marks) > 1:
            boxes = Detections([(foot[0] - 1, head[1], foot[0] + 1, foot[1]) for head, foot in marks])
            try:
                changes = {"perspective": from_marks(boxes, self.bench.size_wh), "scaling.enabled": True}
            except ScenetuneError as error:
                self.bench.document.remarked.emit(str(error))
                return
            # A region from another perspective could leave these very people out.
            self.bench.document.edit(changes | {"scan.region": None}, "Mark people", self._gesture)
        self._marks = marks
        if len(marks) == _MARKS:
            self._finish()

    def key_actions(self) -> Keys:
        return dict.fromkeys((Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter), lambda _: self._finish())

    def _finish(self) -> None:
        self.bench.view.update(drawing=None)

    def draw(self, sketch: Sketch) -> None:
        if len(self._marks) > 1:
            super().draw(sketch)
        for ends in (*self._marks, *([] if self._drawn is None else [self._drawn])):
            _draw_figure(sketch, ends[ends[:, 1].argmax()], float(np.ptp(ends[:, 1])), theme.WHITE)
