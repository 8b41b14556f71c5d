"""Metric scaling: its settings, and what it does to the weights on each row."""

from functools import partial

import numpy as np

from scenetune.scene.blocks import MAX_GRID_SIDE
from scenetune_app import theme
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import label, note, row
from scenetune_app.widgets.editors import number_box, show_number
from scenetune_app.widgets.form import Form
from scenetune_app.widgets.plots import Plot
from scenetune_app.widgets.swatch import legend

_MOST_DOTS = 500


class ScalingPage(Page):
    key, title, glyph = "scaling", "Scaling", "gradient-vertical"
    purpose = "Windows score lower in some parts of the picture. Drag the handles there to even that out."
    blocks = ("scaling",)

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.form = Form(bench, self.blocks, skip=["scaling.grid"])
        self.plot = Plot("Row of the window's centre (pixels)", "Weight", 160)
        self._dots = self.plot.scatter(theme.GREY, 70), self.plot.scatter(theme.GREEN, 70)
        self.before, self.after = self.plot.curve(theme.GREY), self.plot.curve(theme.GREEN)
        self._plotted: object = None
        self.grid_sides = [number_box((2, MAX_GRID_SIDE), 0, partial(self._resize_grid, axis)) for axis in (0, 1)]
        self._grid_size = row(label("Rows"), self.grid_sides[0], None, label("Columns"), self.grid_sides[1])
        self.lay_out(
            note(self.purpose),
            self.plot,
            legend((theme.GREY, "Before"), (theme.GREEN, "After scaling")),
            self.form,
            self._grid_size,
            refresh_on=(bench.document.scene_changed, bench.results.survey_changed),
        )

    def refresh(self) -> None:
        scaling = self.bench.document.scene.scaling
        self._grid_size.setVisible(scaling.form == "grid")
        self.form.hide_only(() if scaling.form == "ramp" else ("scaling.tau", "scaling.theta"))
        for box, side in zip(self.grid_sides, np.shape(scaling.grid), strict=True):
            show_number(box, side)
        if (profile := self.bench.results.row_profile) is self._plotted:
            return
        self._plotted = profile
        if profile is None:
            for item in (*self._dots, self.before, self.after):
                item.setData([], [])
            return
        some = slice(None, None, len(profile.rows) // _MOST_DOTS + 1)
        for dots, weights in zip(self._dots, (profile.before, profile.after), strict=True):
            dots.setData(profile.rows[some], weights[some])
        self.before.setData(profile.band_rows, profile.band_before)
        self.after.setData(profile.band_rows, profile.band_after)
        highest = max(profile.band_before.max(initial=0.1), profile.band_after.max(initial=0.1))
        self.plot.area.setRange(xRange=(0, self.bench.size_wh[1]), yRange=(0, 2 * highest), padding=0)

    def _resize_grid(self, axis: int, side: float, gesture: object) -> None:
        """The new grid follows the old one's shape."""
        grid = np.array(self.bench.document.scene.scaling.grid)
        old, new = np.linspace(0, 1, grid.shape[axis]), np.linspace(0, 1, round(side))
        resized = np.apply_along_axis(lambda values: np.interp(new, old, values), axis, grid)
        self.bench.document.edit({"scaling.grid": resized.round(3).tolist()}, "Resize the grid", gesture)
