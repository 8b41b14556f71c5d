"""ROI fusion: the window's editor and the branch's settings."""

from functools import partial

from scenetune.scene import FusionWindow
from scenetune_app.canvas.tools.pairs import BODY_COLOUR, PART_COLOUR
from scenetune_app.panels.fusion_editor import ALLOWED_COLOUR, FusionEditor
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.state.fields import item_bounds, unit_of
from scenetune_app.widgets.basics import button, column, label, note, row, tip
from scenetune_app.widgets.editors import number_box, show_number
from scenetune_app.widgets.form import Form
from scenetune_app.widgets.swatch import legend


class FusionPage(Page):
    key, title, glyph = "fusion", "Fusion", "set-center"
    purpose = "Each dot is a part window's top-left corner in this clip. Drag the orange box over the dense spot."
    blocks = ("fusion",)

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.editor = FusionEditor()
        self.editor.edited.connect(self._change)
        self._plotted: object = None
        self.ends = {}
        ranges = []
        for name, field in FusionWindow.model_fields.items():
            self.ends[name] = [number_box(item_bounds(field), 3, partial(self._type, name, end)) for end in (0, 1)]
            for box in self.ends[name]:
                box.setSingleStep(0.01)
            ranges.append(row(label(field.title or name, wrap=True), *self.ends[name], spacing=4))
            ranges[-1].setToolTip(tip(f"{field.description} Unit: {unit_of(field)}."))
        self.derive = button(
            "Derive from the models",
            "restore",
            "Go back to the window that follows from the two models' geometry.",
            lambda: bench.document.edit({"fusion.window": None}, "Reset the fusion window"),
        )
        key = legend((BODY_COLOUR, "Body window"), (PART_COLOUR, "Parts"), (ALLOWED_COLOUR, "Allowed"))
        self._figure = column(self.editor, key, *ranges, self.derive, spacing=4)
        self._unavailable = note("The figure appears once a frame is analysed with a part model (see Detect).")
        self.form = Form(bench, self.blocks, skip=["fusion.window"])
        self.lay_out(
            note(self.purpose),
            self._figure,
            self._unavailable,
            self.form,
            refresh_on=(bench.document.scene_changed, bench.results.survey_changed),
        )

    def refresh(self) -> None:
        window, results = self._window(), self.bench.results
        self._figure.setVisible(window is not None)
        self._unavailable.setVisible(window is None)
        if window is None or results.layout is None:
            return
        self.editor.show_window(window, results.layout)
        self.derive.setEnabled(self.bench.document.scene.fusion.window is not None)
        for name, boxes in self.ends.items():
            for box, value in zip(boxes, window.get(name), strict=True):
                show_number(box, value)
        if results.part_offsets is not self._plotted:
            self._plotted = results.part_offsets
            self.editor.show_offsets(results.part_offsets, results.layout.scale_step)

    def _window(self) -> FusionWindow | None:
        layout = self.bench.results.layout
        if layout is None or layout.part is None:
            return None
        from scenetune.pipeline.fusion import fusion_window

        return fusion_window(self.bench.document.scene, layout)

    def _type(self, name: str, end: int, value: float, gesture: object) -> None:
        """An end that passes the other pushes it along."""
        other = self.ends[name][1 - end].value()
        self._change({name: [min(value, other), value] if end else [value, max(value, other)]}, gesture)

    def _change(self, ranges: dict[str, list[float]], gesture: object) -> None:
        if window := self._window():
            changes = {"fusion.window": window.model_dump() | ranges}
            self.bench.document.edit(changes, "Change the fusion window", gesture)
