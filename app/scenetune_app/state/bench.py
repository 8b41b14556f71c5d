"""All the state that views share."""

from PySide6.QtCore import QObject

from scenetune.arrays import Size
from scenetune_app.state.document import Document
from scenetune_app.state.playback import Playback
from scenetune_app.state.results import Results
from scenetune_app.state.view import View


class Bench(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document = Document(self)
        self.playback = Playback(self)
        self.view = View(self)
        self.results = Results(self)
        self.document.changed.connect(self._drop_lost_selections)

    @property
    def size_wh(self) -> Size:
        """The frame's size, or the best stand-in while no clip is open."""
        return self.results.clip.size_wh if self.results.clip else self.document.scene.reference_size or (1000, 1000)

    @property
    def shown_frame(self) -> int:
        """The frame on screen, which is the one that an edit on the picture means."""
        return self.results.shot.frame if self.results.shot else self.playback.frame

    @property
    def summary_is_current(self) -> bool:
        """Whether the whole-clip results are for the scenes as they now stand."""
        summary, pin = self.results.summary, self.view.now.pin
        return (
            summary is not None
            and summary.results.scene == self.document.scene
            and (summary.pinned and summary.pinned.scene) == (pin and pin.scene)
        )

    def _drop_lost_selections(self) -> None:
        def kept(index: int | None, count: int) -> int | None:
            return index if index is not None and index < count else None

        now, zones, labels = self.view.now, self.document.scene.zones, self.document.labels
        zone = kept(now.zone, len(zones))
        self.view.update(
            zone=zone,
            vertex=None if zone is None else kept(now.vertex, len(zones[zone].points)),
            track=kept(now.track, len(labels.tracks)),
            region=kept(now.region, len(labels.ignore_regions)),
        )
