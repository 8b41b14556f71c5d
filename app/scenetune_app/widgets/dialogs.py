"""The few questions that must be answered before anything else happens."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from scenetune.errors import OptionError
from scenetune.formats.label_file import ENDING
from scenetune_app.widgets.basics import label

Fields = Mapping[str, str | Sequence[str]]  # by title: a text to edit, or choices

SCENE_ENDING = ".scene.json"
FILTERS = {
    "clip": "Videos and images (*.mp4 *.mkv *.avi *.mov *.mpg *.mpeg *.ts *.webm *.h264 *.jpg *.png);;All files (*)",
    "scene": f"Scenes (*{SCENE_ENDING});;All files (*)",
    "model": "Models (*.npz *.onnx *.yml *.yaml *.xml);;All files (*)",
    "labels": f"Labels (*{ENDING} *.txt *.csv *.xml *.zip *.json);;All files (*)",
    "detections": "Detections (*.txt *.csv *.json *.jsonl *.ndjson);;All files (*)",
    "polygons": "Polygons (*.yml *.yaml *.txt *.ini *.cfg *.conf *.json *.xml *.zip);;All files (*)",
}
_FOLDERS = {"folder": "images", "label folder": "labelme files"}
_OPTION_TITLES = {
    "--label": "Class",
    "--class": "Class",
    "--part-class": "Part class",
    "--camera": "Camera",
    "--first-frame": "First frame",
    "--labels-first-frame": "First frame",
    "--detections-size": "Made at size",
}


def choose(parent: QWidget, question: str, detail: str, answers: Sequence[str]) -> str | None:
    """One of `answers`, or None for Cancel. The first is the default, so it must be the one that loses nothing."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Scenetune", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(detail)
    roles = [QMessageBox.ButtonRole.AcceptRole, *[QMessageBox.ButtonRole.DestructiveRole] * (len(answers) - 1)]
    buttons = [box.addButton(answer, role) for answer, role in zip(answers, roles, strict=True)]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next((answer for answer, each in zip(answers, buttons, strict=True) if each is box.clickedButton()), None)


def ask(parent: QWidget, question: str, fields: Fields) -> dict[str, str] | None:
    """The answers by title, or None for Cancel."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Scenetune")
    dialog.setMinimumWidth(380)
    form = QFormLayout(dialog)
    form.addRow(label(question, wrap=True))
    readers = {}
    for title, offer in fields.items():
        box: QLineEdit | QComboBox
        if isinstance(offer, str):
            box = QLineEdit(offer, placeholderText="Optional")
            readers[title] = box.text
        else:
            box = QComboBox()
            box.addItems(offer)
            readers[title] = box.currentText
        box.setAccessibleName(title)
        form.addRow(label(title), box)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    answers = {title: read().strip() for title, read in readers.items()} if dialog.exec() else None
    dialog.deleteLater()
    return answers


def answer(parent: QWidget, question: OptionError) -> str | None:
    title = _OPTION_TITLES[question.option]
    answers = ask(parent, question.fact, {title: question.choices})
    return answers[title] if answers else None


def show_text(parent: QWidget, heading: str, text: str) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Scenetune")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    layout = QVBoxLayout(dialog)
    layout.addWidget(label(heading, wrap=True))
    layout.addWidget(QPlainTextEdit(plainText=text, readOnly=True))
    dialog.resize(640, 400)
    dialog.show()


def file_to_open(parent: QWidget, kind: str, folder: Path) -> Path | None:
    """`kind` is one of FILTERS, "folder" or "label folder"."""
    if kind in _FOLDERS:
        name = QFileDialog.getExistingDirectory(parent, f"Scenetune: open a folder of {_FOLDERS[kind]}", str(folder))
    else:
        name = QFileDialog.getOpenFileName(parent, f"Scenetune: open {kind}", str(folder), FILTERS[kind])[0]
    return Path(name) if name else None


def file_to_save(parent: QWidget, kind: str, suggestion: Path, ending: str) -> Path | None:
    """The name always gets the ending, so a video or another tool's labels cannot be chosen by mistake."""
    name = QFileDialog.getSaveFileName(parent, f"Scenetune: save {kind}", str(suggestion), f"*{ending}")[0]
    if not name or name.lower().endswith(ending):
        return Path(name) if name else None
    path = Path(name.removesuffix(".json") + ending)
    if path.exists():  # the dialog asked about another name, or not at all
        answer = choose(parent, f"{path.name} exists already.", "Replace it?", ["Choose another name", "Replace"])
        if answer != "Replace":
            return file_to_save(parent, kind, path, ending) if answer else None
    return path
