"""The pages that are forms, with a tool on the picture."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from scenetune.scene import Scene
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import guard_wheel, label, note, row
from scenetune_app.widgets.form import Form

_WITH_BANDWIDTHS = ("grouping", "fusion", "merge", "final")


class GroupingPage(Page):
    key, title, glyph = "grouping", "Grouping", "group"
    purpose = "Many windows make one box. Ellipses reach one and two bandwidths, and dashed boxes one in size."
    blocks = ("grouping", "merge", "final", "mean_shift")

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.shown = QComboBox()
        self.shown.addItems([Scene.model_fields[name].title or name for name in _WITH_BANDWIDTHS])
        self.shown.currentIndexChanged.connect(lambda index: bench.view.update(bandwidth=_WITH_BANDWIDTHS[index]))
        guard_wheel(self.shown)
        self.form = Form(bench, self.blocks)
        self.lay_out(note(self.purpose), row(label("Ellipses of"), None, self.shown), self.form)


class StreaksPage(Page):
    key, title, glyph = "streaks", "Streaks", "motion-outline"
    purpose = "Follow boxes over time, to bridge misses and drop flickers. Click a box to see its gates."
    blocks = ("streaks",)

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.form = Form(bench, self.blocks)
        self.lay_out(note(self.purpose), self.form)


class ScenePage(Page):
    key, title, glyph = "scene", "Scene", "tune-variant"
    purpose = "The scene's name, and every setting that has no page of its own."

    def __init__(self, bench: Bench, others: Sequence[type[Page]]) -> None:
        super().__init__(bench)
        claimed = {"format_version", *(block for page in others for block in page.blocks)}
        self.form = Form(bench, [name for name in Scene.model_fields if name not in claimed])
        self.lay_out(note(self.purpose), self.form)
