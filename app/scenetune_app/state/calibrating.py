"""A calibration's result, and accepting its proposals one by one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from scenetune.arrays import Size
from scenetune.calibrate.proposals import applied
from scenetune.scene import Scene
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
        self._stages: list[Scene] = []  # the original scene, and then after each proposal
        self.staleness: Staleness | None = None

    def adopt(self, result: Calibration | None) -> None:
        """Every proposal is accepted in one undo step, on top of any edits made meanwhile."""
        self.result = result
        if result:
            self._stages = [
                applied(result.original, result.proposals[:end]) for end in range(len(result.proposals) + 1)
            ]
            scene = self._document.scene
            scene = scene.edit({"reference_size": scene.reference_size or result.original.reference_size})
            self._document.edit_scene(applied(scene, result.proposals), "Calibrate")
        self.changed.emit()

    def is_accepted(self, index: int) -> bool:
        """Read from the scene, so that it follows undo. A proposal that the user has since adjusted still counts."""
        assert self.result
        scene = self._document.scene
        if zone := self.result.proposals[index].zone:
            return any(each.name == zone.name for each in scene.zones)
        own = self._altered(index) - self._replaced_after(index)
        return not own or self._differs_from_before(index, own)

    def accept(self, index: int, accepted: bool) -> None:
        assert self.result
        proposal, present = self.result.proposals[index], self._document.scene
        if accepted:
            scene = applied(present, [proposal])
        elif proposal.zone:
            scene = present.edit({"zones": [zone for zone in present.zones if zone.name != proposal.zone.name]})
        else:
            scene = present.edit({path: self._stages[index].get(path) for path in proposal.changes})
        scene = scene.edit({path: present.get(path) for path in self._replaced_after(index)})
        if scene == present:
            self._document.remarked.emit("This changes nothing while the later proposals are accepted.")
            self.changed.emit()
        else:
            self._document.edit_scene(scene, f"{'Accept' if accepted else 'Decline'} {proposal.title.lower()}")

    def _altered(self, index: int) -> set[str]:
        """The paths to which a proposal gives another value."""
        assert self.result
        before, after = self._stages[index : index + 2]
        return {path for path in self.result.proposals[index].changes if before.get(path) != after.get(path)}

    def _differs_from_before(self, index: int, paths: set[str]) -> bool:
        """Declining an earlier proposal too brings back a still earlier value, which is no sign of this one."""
        scene, after = self._document.scene, self._stages[index + 1]
        return any(
            scene.get(path) == after.get(path)
            or all(scene.get(path) != stage.get(path) for stage in (self._stages[0], self._stages[index]))
            for path in paths
        )

    def _replaced_after(self, index: int) -> set[str]:
        """The paths that later proposals, still accepted, have altered."""
        altered = {later: self._altered(later) for later in range(index + 1, len(self._stages) - 1)}
        return set().union(*(paths for later, paths in altered.items() if self._differs_from_before(later, paths)))

    def follow_camera(self, size_wh: Size) -> None:
        from scenetune.analysis.staleness import reshaping, shifted

        if self.staleness and self.staleness.movement is not None:
            scene = shifted(self._document.scene, self.staleness.movement)
            self._document.edit_scene(scene.edit(reshaping(scene, size_wh)), "Shift the scene")
