"""What calibration suggests, in parts that an operator can accept one by one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from scenetune.scene import Scene, Zone


@dataclass(frozen=True)
class Proposal:
    """With no changes and no polygon, `text` says why this part was left alone."""

    title: str
    text: str
    changes: dict[str, Any] = field(default_factory=dict)
    zone: Zone | None = None  # a polygon to add

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.zone)


def applied(scene: Scene, proposals: Iterable[Proposal]) -> Scene:
    """Any selection of a calibration's proposals gives a valid scene."""
    for proposal in proposals:
        scene = scene.edit(proposal.changes)
        if proposal.zone:
            scene = scene.edit({"zones": [*scene.zones, proposal.zone]})
    return scene
