"""Training a model for any object, from the labels."""

from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QComboBox

from scenetune.analysis.differences import counted
from scenetune_app.jobs.training import NewModel, Training
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import button, column, guard_wheel, label, note, row, rule, tip
from scenetune_app.widgets.editors import check_box
from scenetune_app.widgets.progress import ErrandProgress
from scenetune_app.window.files import Files

_CHOICES = {
    "features": ("Features", {"fHOG": "fhog", "HOG": "hog"}),
    "method": ("Method", {"Max-margin": "mmod", "Window SVM": "svm"}),
}
_SWITCHES = {
    "mirror": ("Mirror images too", "Switch it off for objects whose mirror image is something else."),
    "colour": ("Use colour", "Take edges from the strongest colour channel, not from brightness."),
    "part": ("Learn the upper third, as a part", "For fusion with the scene's body model."),
}


class TrainPage(Page):
    key, title, glyph = "train", "Train", "school-outline"
    purpose = "Train a model for any object from the labels. A few dozen boxes are enough."

    def __init__(self, bench: Bench, training: Training, files: Files) -> None:
        super().__init__(bench)
        self._training, self._files = training, files
        self.material, self.outcome, self._name = note(), note(), label(role="heading", wrap=True)
        self.choices = {name: QComboBox() for name in _CHOICES}
        rows = []
        for name, (title, offered) in _CHOICES.items():
            for text, value in offered.items():
                self.choices[name].addItem(text, value)
            self.choices[name].setFixedWidth(140)
            self.choices[name].setAccessibleName(title)
            guard_wheel(self.choices[name])
            rows.append(row(label(title), None, self.choices[name]))
        self.switches = {name: check_box(title, bool) for name, (title, _) in _SWITCHES.items()}
        for name, (_, explanation) in _SWITCHES.items():
            self.switches[name].setToolTip(tip(explanation))
        self.switches["mirror"].setChecked(True)
        self._options = column(*rows, *self.switches.values(), spacing=4)
        self.start = button("Train…", self.glyph, "Choose the model's file and begin.", self._train)
        self.progress = ErrandProgress(training)
        self.use = button("Use in this scene", "check", "One step, which can be undone.", self._use)
        self._result = column(rule(), self._name, self.outcome, self.use, spacing=8)
        self.lay_out(
            note(self.purpose),
            self.material,
            self._options,
            self.start,
            self.progress,
            self._result,
            refresh_on=(training.changed, bench.document.changed, bench.results.clip_changed),
        )

    def refresh(self) -> None:
        labels, model = self.bench.document.labels, self._training.model
        has_examples = bool(labels.complete_frames and labels.tracks)
        self.material.setText(
            f"It learns from {counted(len(labels.complete_frames), 'complete frame')}. "
            "Whatever is not labelled there counts as background."
            if has_examples
            else "First label the objects on some frames, and mark those as complete, on the Labels page."
        )
        idle = self._training.progress is None
        self._options.setEnabled(idle)
        self.start.setVisible(idle)
        self.start.setEnabled(has_examples and self.bench.results.clip is not None)
        self.progress.refresh()
        self._result.setVisible(idle and model is not None)
        if model:
            scan = self.bench.document.scene.scan
            in_use = str(model.path) in (scan.body_model, scan.part_model)
            self._name.setText(model.path.name)
            self.outcome.setText(_describe(model))
            self.use.setEnabled(not in_use)
            self.use.setText("In use" if in_use else "Use in this scene")

    def _train(self) -> None:
        names = (self._files.folder() / f"model-{number}.npz" for number in count(1))
        path: Path | None = self._files.ask_where("model", ".npz", next(name for name in names if not name.exists()))
        if path:
            options: dict[str, Any] = {name: box.currentData() for name, box in self.choices.items()}
            self._training.train(path, **options, **{name: box.isChecked() for name, box in self.switches.items()})

    def _use(self) -> None:
        if (model := self._training.model) and model.is_part:
            self.bench.document.edit(
                {"scan.part_model": str(model.path), "fusion.enabled": True}, "Change the part model"
            )
        elif model:
            self._files.open_roles({"model": model.path})


def _describe(model: NewModel) -> str:
    trained = model.trained
    description = trained.model.description
    facts = [f"Its window is {description.window_wh[0]}x{description.window_wh[1]} pixels."]
    if trained.cost in trained.validation:
        facts.insert(0, f"AP {100 * trained.validation[trained.cost]:.1f} on frames that were held out.")
    return " ".join([*facts, *trained.notes])
