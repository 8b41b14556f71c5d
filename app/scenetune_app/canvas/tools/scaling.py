"""Metric scaling on the picture: a heat map of the factor, and handles for the ramp or the grid."""

from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage

from scenetune.arrays import Floats
from scenetune.scene import Scene
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Drag, Handle, Pointer, Tool

if TYPE_CHECKING:
    from scenetune.pipeline.windows import Layout

_WEAKER_COLOUR, _STRONGER_COLOUR = theme.BLUE, theme.ORANGE
_LEGEND = [("\N{BLACK SQUARE} Weakened", _WEAKER_COLOUR), ("\N{BLACK SQUARE} Strengthened", _STRONGER_COLOUR)]
_CELLS = 48
_MOST_OCTAVES, _SHADES = 4, 255
_GAUGE_SPAN = 4.0  # the factor at the right edge of the ramp's gauge, unless the ramp is higher
_PIXELS_A_UNIT = 100  # of a grid handle's drag


@cache
def _heat_colours() -> list[int]:
    """From the weakest factor to the strongest."""
    octaves = np.linspace(-_MOST_OCTAVES, _MOST_OCTAVES, _SHADES)
    inks = (
        theme.translucent(_WEAKER_COLOUR if each < 0 else _STRONGER_COLOUR, round(140 * np.tanh(0.7 * abs(each))))
        for each in octaves
    )
    return [QColor(ink).rgba() for ink in inks]


@lru_cache(1)
def heat_map(scene: Scene, layout: Layout, height: float | None) -> QImage:
    """Clear where the factor is 1."""
    from scenetune.analysis.factor_map import factor_map

    octaves = np.log2(factor_map(scene, layout, _CELLS, height).clip(2**-_MOST_OCTAVES, 2**_MOST_OCTAVES))
    shades = np.rint((octaves / _MOST_OCTAVES + 1) * (_SHADES // 2)).astype(np.uint8)
    image = QImage(shades.data, _CELLS, _CELLS, QImage.Format.Format_Indexed8)
    image.setColorTable(_heat_colours())
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class ScalingTool(Tool):
    idle_hint = "Drag a handle to weigh that part of the picture. Click a box to see the factors for its size."
    _held_span: float | None = None  # the gauge keeps its scale during a drag

    def handles(self) -> list[Handle]:
        scaling = self.bench.document.scene.scaling
        if scaling.form == "grid":
            hint = "Drag up to strengthen windows here, or down to weaken them."
            return [
                Handle(xy, hint, Qt.CursorShape.SizeVerCursor, partial(self._set_node, index, xy, value))
                for index, (xy, value) in self._nodes().items()
            ]
        hint = "Drag right to strengthen windows on this row, or left to weaken them."
        return [
            Handle(xy, hint, Qt.CursorShape.SizeHorCursor, partial(self._set_ramp_end, end))
            for end, xy in enumerate(self._ramp_line())
        ]

    def press(self, pointer: Pointer) -> Drag | None:
        self._held_span = self._span()
        return super().press(pointer)

    def release(self) -> None:
        self._held_span = None

    def draw_under(self, sketch: Sketch) -> None:
        if preview := self.bench.results.preview:
            image = heat_map(self.bench.document.scene, preview.trace.windows.layout, self._chosen_height())
            sketch.painter.drawImage(sketch.rectangles((0, 0, *self.bench.size_wh))[0], image)

    def draw(self, sketch: Sketch) -> None:
        scaling, (width, height) = self.bench.document.scene.scaling, self.bench.size_wh
        colour, faint = theme.WHITE if scaling.enabled else theme.GREY, theme.translucent(theme.WHITE, 110)
        if scaling.form == "grid":
            values = list(self._nodes().values())
            sketch.segments([(x, 0, x, height) for x in np.linspace(0, width, len(scaling.grid[0]))], faint)
            sketch.segments([(0, y, width, y) for y in np.linspace(0, height, len(scaling.grid))], faint)
        else:
            values = list(zip(self._ramp_line(), self._ramp_ends(), strict=True))
            neutral = width / self._span()
            sketch.segments((neutral, 0, neutral, height), faint, dashed=True)
            sketch.tag((neutral, height / 2), "\N{MULTIPLICATION SIGN}1", theme.GREY, shift=4)
            sketch.path(self._ramp_line(), colour)
        for xy, value in values if len(values) <= 100 else ():
            sketch.tag(xy, f"\N{MULTIPLICATION SIGN}{max(value, 0):.2f}", colour, below=xy[1] < height, shift=9)
        self.draw_handles(sketch, colour)
        sketch.badges(_LEGEND + self._subject(), at_bottom=True)

    def _subject(self) -> list[tuple[str, str]]:
        """The size that the heat map is for, where that matters."""
        scene, height = self.bench.document.scene, self._chosen_height()
        if not (scene.scaling.size_power or scene.scaling.min_scale or (scene.perspective and scene.scaling.size_fit)):
            return []
        usual = "For people of the expected height" if scene.perspective else "For the smallest people"
        return [(f"For a height of {height:.0f} pixels; Esc lets go" if height else usual, theme.WHITE)]

    def _chosen_height(self) -> float | None:
        """Of the box that was clicked, since the factors for size and perspective depend on it."""
        answer = self.bench.results.answer
        xyxy = answer and answer.explanation and answer.explanation.xyxy
        return xyxy[3] - xyxy[1] if xyxy else None

    def _ramp_ends(self) -> Floats:
        """The factor on the first row and on the last."""
        scaling = self.bench.document.scene.scaling
        return np.array([scaling.tau - scaling.theta, scaling.tau])

    def _span(self) -> float:
        return self._held_span or max(_GAUGE_SPAN, float(np.ceil(self._ramp_ends().max())))

    def _ramp_line(self) -> Floats:
        """A gauge over the picture: across is the factor, down is the row."""
        ends = self._ramp_ends()
        first_share = ends[0] / (ends[0] - ends[1]) if ends[0] < 0 else 0.0  # where a steep ramp reaches zero
        return np.asarray(np.column_stack([ends.clip(0) / self._span(), [first_share, 1.0]]) * self.bench.size_wh)

    def _set_ramp_end(self, end: int, pointer: Pointer, gesture: object) -> None:
        ends = self._ramp_ends()
        ends[end] = np.clip(pointer.xy[0] / self.bench.size_wh[0], 0, 1) * self._span()
        top, bottom = ends.round(2).tolist()
        changes = {"scaling.enabled": True, "scaling.tau": bottom, "scaling.theta": round(bottom - top, 2)}
        self.bench.document.edit(changes, "Change the ramp", gesture)

    def _nodes(self) -> dict[tuple[int, ...], tuple[Floats, float]]:
        grid = np.array(self.bench.document.scene.scaling.grid)
        spacing = np.array(self.bench.size_wh) / (np.array(grid.shape[::-1]) - 1)
        return {index: (index[::-1] * spacing, float(value)) for index, value in np.ndenumerate(grid)}

    def _set_node(self, index: tuple[int, ...], xy: Floats, start: float, pointer: Pointer, gesture: object) -> None:
        value = round(max(0.0, start + float(xy[1] - pointer.xy[1]) / pointer.pixel / _PIXELS_A_UNIT), 2)
        changes = {"scaling.enabled": True, f"scaling.grid.{index[0]}.{index[1]}": value}
        self.bench.document.edit(changes, "Change the grid", gesture)
