"""The few questions that must be answered before anything else happens."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from scenetune.formats.label_file import ENDING

SCENE_ENDING = ".scene.json"
FILTERS = {
    "clip": "Videos and images (*.mp4 *.mkv *.avi *.mov *.mpg *.mpeg *.ts *.webm *.h264 *.jpg *.png);;All files (*)",
    "scene": f"Scenes (*{SCENE_ENDING});;All files (*)",
    "model": "Models (*.npz *.yml *.yaml *.xml);;All files (*)",
    "labels": f"Labels (*{ENDING} *.txt *.csv *.xml);;All files (*)",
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


def file_to_open(parent: QWidget, kind: str, folder: Path) -> Path | None:
    """`kind` is one of FILTERS, or "folder"."""
    if kind == "folder":
        name = QFileDialog.getExistingDirectory(parent, "Scenetune: open a folder of images", str(folder))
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
