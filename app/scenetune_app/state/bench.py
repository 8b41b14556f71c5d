"""All the state that views share."""

from dataclasses import replace

from PySide6.QtCore import QObject

from scenetune.arrays import Size
from scenetune.detections import NO_ID
from scenetune_app.state.calibrating import Calibrating
from scenetune_app.state.chores import Chores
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
        self.chores = Chores(self)
        self.calibrating = Calibrating(self.document, self)
        self.results.shot_changed.connect(self.find_probed_streak)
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

    def find_probed_streak(self) -> None:
        """Ids change with edits and as provisional boxes settle, so the streak is looked up anew on its own frame."""
        probe, preview = self.view.now.probe, self.results.preview
        if probe and preview and preview.frame == probe.frame:
            from scenetune.analysis.explain import final_row_at

            boxes, row = preview.trace.final.boxes, final_row_at(preview.trace, probe.frame, probe.point)
            streak = None if row is None or boxes.ids[row] == NO_ID else int(boxes.ids[row])
            self.view.update(probe=replace(probe, streak=streak))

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
