"""A calibration's result, and accepting its proposals one by one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from scenetune.calibrate.proposals import applied
from scenetune_app.state.document import Document

if TYPE_CHECKING:  # these import Numba, which the window does not wait for
    from scenetune.analysis.staleness import Staleness
    from scenetune.calibrate import Calibration


@dataclass(frozen=True)
class Request:
    use_labels: bool = True
    max_false_per_frame: float | None = None
    site_training: bool = True


class Calibrating(QObject):
    changed = Signal()
    staleness_changed = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.request = Request()
        self.result: Calibration | None = None
        self.staleness: Staleness | None = None

    def adopt(self, result: Calibration | None) -> None:
        """Every proposal is accepted in one undo step, on top of any edits made meanwhile."""
        self.result = result
        if result:
            scene = self._document.scene
            scene = scene.edit({"reference_size": scene.reference_size or result.original.reference_size})
            self._document.edit_scene(applied(scene, result.proposals), "Calibrate")
        self.changed.emit()

    def is_accepted(self, index: int) -> bool:
        """Read from the scene, so that it follows undo. A proposal that the user has since adjusted still counts."""
        assert self.result
        proposal, scene = self.result.proposals[index], self._document.scene
        if proposal.zone:
            return any(zone.name == proposal.zone.name for zone in scene.zones)
        before, after = (applied(self.result.original, self.result.proposals[:end]) for end in (index, index + 1))
        return before == after or any(scene.get(path) != before.get(path) for path in proposal.changes)

    def accept(self, index: int, accepted: bool) -> None:
        assert self.result
        proposal, scene = self.result.proposals[index], self._document.scene
        if accepted:
            scene = applied(scene, [proposal])
        elif proposal.zone:
            scene = scene.edit({"zones": [zone for zone in scene.zones if zone.name != proposal.zone.name]})
        else:
            before = applied(self.result.original, self.result.proposals[:index])
            scene = scene.edit({path: before.get(path) for path in proposal.changes})
        text = f"{'Accept' if accepted else 'Decline'} {proposal.title.lower()}"
        self._document.edit_scene(scene, text)

    def follow_camera(self) -> None:
        from scenetune.analysis.staleness import shifted

        if self.staleness and self.staleness.movement is not None:
            scene = shifted(self._document.scene, self.staleness.movement)
            self._document.edit_scene(scene, "Shift the scene")
