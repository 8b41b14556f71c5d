"""Where the boxes come from: Scenetune's own detectors, a file of detections or an ONNX model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSizePolicy, QVBoxLayout, QWidget

from scenetune.classes import Kind
from scenetune.cli.options import frame_size
from scenetune.errors import ScenetuneError
from scenetune_app.state.bench import Bench
from scenetune_app.state.detectors import has_onnx_model, uses_outside_boxes
from scenetune_app.state.wording import in_window_words
from scenetune_app.widgets.basics import button, column, fill, guard_wheel, icon_button, label, note, row, tip
from scenetune_app.widgets.editors import ChoiceEditor, TextEditor

_CLASSES = {"outside.body_class": ("Class", "Automatic"), "outside.part_class": ("Part class", "None")}


class BoxSourceSection(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._bench = bench
        self.name, self.warnings = label(wrap=True), label(wrap=True)
        self.own = icon_button("close", "Go back to Scenetune's own detectors", actions["own_detector"].trigger)
        self.detections = button(
            "Detections…",
            "file-table-outline",
            "Use another detector's stored boxes.",
            actions["open_detections"].trigger,
        )
        self.model = button(
            "Model…", "folder-open-outline", "Use an ONNX or a trained model.", actions["open_model"].trigger
        )
        self.classes = {path: QComboBox() for path in _CLASSES}
        self._class_rows = {}
        for path, box in self.classes.items():
            box.setFixedWidth(140)
            box.setAccessibleName(_CLASSES[path][0])
            box.activated.connect(partial(self._choose_class, path))
            guard_wheel(box)
            self._class_rows[path] = row(label(_CLASSES[path][0]), None, box)
            self._class_rows[path].setContentsMargins(0, 0, 26, 0)  # in line with the forms
        self.first_frame = ChoiceEditor("First frame", ("automatic", 0, 1))
        self.first_frame.setToolTip(tip("The file's number for the clip's first frame."))
        self.first_frame.edited.connect(
            lambda number, _: self._reopen(first_frame=None if number == "automatic" else number)
        )
        self.made_at = TextEditor("Made at size", optional=True)
        self.made_at.box.setPlaceholderText("The clip's")
        self.made_at.setToolTip(tip("The frame size that the boxes refer to, such as 1280x720, or 1x1 for fractions."))
        self.made_at.edited.connect(lambda text, _: self._resize(text))
        self._part_name = note()
        self.parts = button("Parts…", None, "A second file, such as heads, to fuse.", actions["open_parts"].trigger)
        self.no_parts = icon_button("close", "Use no file of parts", partial(self._reopen, part=None))
        self._part_name.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        parts = row(self.parts, self._part_name, self.no_parts)
        self._of_file = column(self.first_frame, self.made_at, parts, spacing=4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        heading = column(label("Boxes from", "heading"), row(self.name, self.own), spacing=2)
        buttons = row(self.detections, self.model)
        fill(layout, heading, self.warnings, buttons, *self._class_rows.values(), self._of_file)
        self._listed: object = None

    def refresh(self) -> None:
        results, scene = self._bench.results, self._bench.document.scene
        files, outside = results.clip and results.clip.detections, uses_outside_boxes(self._bench)
        model = re.split(r"[/\\]", scene.scan.body_model)[-1]
        if files:
            self.name.setText(files.body.name)
            self._part_name.setText(files.part.name if files.part else "No file of parts")
            self.no_parts.setVisible(files.part is not None)
            self.first_frame.show_value("automatic" if files.first_frame is None else min(files.first_frame, 1))
            if not self.made_at.box.isModified():
                self.made_at.show_value(files.size_wh and "x".join(map(str, files.size_wh)))
        elif scene.outside.required and not has_onnx_model(scene):
            self.name.setText("Another detector, whose boxes are not open yet.")
        else:
            self.name.setText(model if outside else f"Scenetune's own detector, {model}")
        self.own.setVisible(outside)
        self._of_file.setVisible(bool(files))
        self.detections.setEnabled(results.clip is not None)
        self.warnings.setText("\n".join(f"\N{WARNING SIGN} {in_window_words(each)}" for each in results.misfits))
        self.warnings.setVisible(outside and bool(results.misfits))
        self._show_classes(results.kinds if outside else (), has_part_file=bool(files and files.part))

    def _show_classes(self, kinds: tuple[Kind, ...], has_part_file: bool) -> None:
        scene = self._bench.document.scene
        if self._listed == (listed := (kinds, has_part_file, scene.outside.body_class, scene.outside.part_class)):
            return
        self._listed = listed
        for path, box in self.classes.items():
            chosen = scene.get(path)
            offered = () if has_part_file and path.endswith("part_class") else kinds
            box.clear()
            box.addItem(_CLASSES[path][1], None)
            for kind in offered:
                box.addItem(str(kind), kind.name or str(kind.number))
            if chosen is not None:
                place = next((place for place, kind in enumerate(offered) if kind.answers_to(chosen)), len(offered))
                if place == len(offered):
                    box.addItem(chosen, chosen)
                box.setCurrentIndex(place + 1)
            self._class_rows[path].setVisible(len(offered) > 1 or chosen is not None)

    def _choose_class(self, path: str, index: int) -> None:
        self._bench.document.edit({path: self.classes[path].itemData(index)}, f"Change {_CLASSES[path][0].lower()}")

    def _resize(self, text: str | None) -> None:
        try:
            self._reopen(size_wh=frame_size(text, "The size"))
        except ScenetuneError as error:
            self._bench.document.remarked.emit(str(error))
            self.refresh()

    def _reopen(self, **changes: Any) -> None:
        if (clip := self._bench.results.clip) and clip.detections:
            self._bench.results.detections_wanted.emit(replace(clip.detections, **changes))
