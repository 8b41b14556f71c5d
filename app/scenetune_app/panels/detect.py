"""The detectors, their thresholds and the minimum score."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit

from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.theme import set_icon
from scenetune_app.widgets import dialogs
from scenetune_app.widgets.basics import label, note, row, rule
from scenetune_app.widgets.editors import TextEditor
from scenetune_app.widgets.form import Form

_PICTURE_HEIGHT = 176


class DetectPage(Page):
    key, title, glyph = "detect", "Detect", "account-search-outline"
    purpose = "Choose what is searched for, and how sure a box must be."
    blocks = ("output", "thresholds", "scan")

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.form = Form(bench.document, self.blocks, skip=["scan.region"])
        for path, editor in self.form.editors.items():
            if path.endswith("_model") and isinstance(editor, TextEditor):
                browse = QAction("Choose a model file", editor)
                set_icon(browse, "folder-open-outline")
                browse.triggered.connect(lambda _=False, path=path: self._browse(path))
                editor.box.addAction(browse, QLineEdit.ActionPosition.TrailingPosition)
        self.weights = [QLabel(alignment=Qt.AlignmentFlag.AlignTop) for _ in ("body", "part")]
        self.lay_out(
            note(self.purpose),
            self.form,
            rule(),
            label("What the models look for", "heading"),
            row(*self.weights, None),
            note("Each stroke is an edge that counts in favour. The body model comes first."),
            refresh_on=(bench.results.survey_changed,),
        )

    def _browse(self, path: str) -> None:
        if model := dialogs.file_to_open(self, "model", Path.home()):
            self.bench.document.edit({path: str(model)}, "Change the model")

    def refresh(self) -> None:
        pictures, ratio = self.bench.results.weight_pictures, self.devicePixelRatioF()
        for holder in self.weights:
            holder.clear()
        for holder, picture in zip(self.weights, pictures, strict=False):
            height = round(_PICTURE_HEIGHT * ratio * picture.height() / max(each.height() for each in pictures))
            pixmap = QPixmap.fromImage(picture.scaledToHeight(height, Qt.TransformationMode.SmoothTransformation))
            pixmap.setDevicePixelRatio(ratio)
            holder.setPixmap(pixmap)
