"""The user's work, a scene and its labels, and the one door through which it changes."""

from dataclasses import dataclass, field, replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from scenetune.errors import ScenetuneError
from scenetune.formats.label_file import LabelFile
from scenetune.scene import Scene

_LONGEST_WAIT_MS = 40  # for a picture that is slow to come


@dataclass(frozen=True)
class Work:
    scene: Scene = field(default_factory=Scene)
    labels: LabelFile = field(default_factory=LabelFile)


class Document(QObject):
    """Edits that pass the same `gesture`, such as the moves of one drag, make one undo step.

    In a gesture the picture comes first: only `scene_edited` is sent at once, and the other signals wait for
    `announce`, which the picture calls when it has been redrawn.
    """

    scene_edited = Signal()
    scene_changed = Signal()
    labels_changed = Signal()
    changed = Signal()
    remarked = Signal(str)  # a passing message, such as why an edit was refused

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.work = Work()
        self.history = QUndoStack(self)
        self._announced = self.work
        self._holding_back = False
        self._overdue = QTimer(self, singleShot=True, interval=_LONGEST_WAIT_MS)
        self._overdue.timeout.connect(self.announce)

    @property
    def busy(self) -> bool:
        return self._announced is not self.work

    @property
    def scene(self) -> Scene:
        return self.work.scene

    @property
    def labels(self) -> LabelFile:
        return self.work.labels

    def edit(self, changes: dict[str, Any], text: str, gesture: object = None) -> bool:
        """Change settings at dotted paths. An invalid value is refused with its reason."""
        try:
            scene = self.scene.edit(changes)
        except ScenetuneError as error:
            self.remarked.emit(str(error))
            return False
        self.edit_scene(scene, text, gesture)
        return True

    def edit_scene(self, scene: Scene, text: str, gesture: object = None) -> None:
        self._commit(replace(self.work, scene=scene), text, gesture)

    def edit_labels(self, labels: LabelFile, text: str, gesture: object = None) -> None:
        self._commit(replace(self.work, labels=labels), text, gesture)

    def _commit(self, work: Work, text: str, gesture: object) -> None:
        if work != self.work:
            self._holding_back = gesture is not None and work.labels is self.labels
            self.history.push(_Step(self, work, text, gesture))
            self._holding_back = False

    def reset(self, work: Work) -> None:
        """Start on other work, with no history."""
        self.history.clear()
        self.settle(work)

    def settle(self, work: Work) -> None:
        """Change the work without an undo step."""
        before, self.work = self.work, work
        if work.scene != before.scene:
            self.scene_edited.emit()
        if not self._holding_back:
            self.announce()
        elif not self._overdue.isActive():
            self._overdue.start()

    def announce(self) -> None:
        self._overdue.stop()
        before, work = self._announced, self.work
        if work is before:
            return
        self._announced = work
        if work.scene != before.scene:
            self.scene_changed.emit()
        if work.labels is not before.labels:
            self.labels_changed.emit()
        self.changed.emit()


class _Step(QUndoCommand):
    def __init__(self, document: Document, after: Work, text: str, gesture: object) -> None:
        super().__init__(text)
        self._document = document
        self._before, self._after = document.work, after
        self._gesture = gesture

    def id(self) -> int:
        return 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Step) or self._gesture is None or other._gesture is not self._gesture:
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def redo(self) -> None:
        self._document.settle(self._after)

    def undo(self) -> None:
        self._document.settle(self._before)
