"""The detectors, their thresholds and the minimum score."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit

from scenetune_app.panels.box_source import BoxSourceSection
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.state.detectors import uses_outside_boxes
from scenetune_app.theme import set_icon
from scenetune_app.widgets import dialogs
from scenetune_app.widgets.basics import column, label, note, row, rule
from scenetune_app.widgets.editors import Editor, NumberEditor, TextEditor
from scenetune_app.widgets.form import Form

_PICTURE_HEIGHT = 176
_OF_OWN_DETECTORS = ("scan", "thresholds.body", "thresholds.part")
_SET_ELSEWHERE = ("outside.body_class", "outside.part_class", "outside.required", "outside.score_map")


class DetectPage(Page):
    key, title, glyph = "detect", "Detect", "account-search-outline"
    purpose = "Choose what is searched for, and how sure a box must be."
    blocks = ("output", "outside", "thresholds", "scan")

    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.source = BoxSourceSection(bench, actions)
        self.form = Form(bench, self.blocks, skip=["scan.region"])
        self.form.editor_made.connect(self._adapt)
        self.weights = [QLabel(alignment=Qt.AlignmentFlag.AlignTop) for _ in ("body", "part")]
        self._weights = column(
            rule(),
            label("What the models look for", "heading"),
            row(*self.weights, None),
            note("Each stroke is an edge that counts in favour. The body model comes first."),
            spacing=8,
        )
        self._pictured: object = None
        refresh_on = (bench.results.survey_changed, bench.document.scene_changed)
        self.lay_out(note(self.purpose), self.source, self.form, self._weights, refresh_on=refresh_on)

    def _adapt(self, path: str, editor: Editor) -> None:
        if path.endswith("_model") and isinstance(editor, TextEditor):
            browse = QAction("Choose a model file", editor)
            set_icon(browse, "folder-open-outline")
            browse.triggered.connect(lambda: self._browse(path))
            editor.box.addAction(browse, QLineEdit.ActionPosition.TrailingPosition)
        elif path == "outside.min_score" and isinstance(editor, NumberEditor):
            editor.slider.hide()  # its range is for any detector, so a pixel would span all of this one's scores

    def _browse(self, path: str) -> None:
        if model := dialogs.file_to_open(self, "model", Path.home()):
            self.bench.document.edit({path: str(model)}, "Change the model")

    def refresh(self) -> None:
        outside = uses_outside_boxes(self.bench)
        self.source.refresh()
        idle_switch = ("thresholds",) if self.bench.document.scene.thresholds.enabled else ()
        self.form.hide_only((*_OF_OWN_DETECTORS, *_SET_ELSEWHERE, *idle_switch) if outside else ("outside",))
        self._weights.setVisible(not outside)
        pictures, ratio = self.bench.results.weight_pictures, self.devicePixelRatioF()
        if pictures is self._pictured:
            return
        self._pictured = pictures
        for holder in self.weights:
            holder.clear()
        for holder, picture in zip(self.weights, pictures, strict=False):
            height = round(_PICTURE_HEIGHT * ratio * picture.height() / max(each.height() for each in pictures))
            pixmap = QPixmap.fromImage(picture.scaledToHeight(height, Qt.TransformationMode.SmoothTransformation))
            pixmap.setDevicePixelRatio(ratio)
            holder.setPixmap(pixmap)
