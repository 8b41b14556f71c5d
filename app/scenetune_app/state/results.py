"""What the jobs have found. Each result names its frame and its scene, so that none is shown for another."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from scenetune.arrays import Mask, Size
from scenetune.classes import Kind
from scenetune.formats.detection_files import DetectionFiles
from scenetune.scene import Scene
from scenetune.video import Video

if TYPE_CHECKING:  # these import Numba, which the window does not wait for
    from scenetune.analysis.explain import Explanation
    from scenetune.analysis.preview import Preview
    from scenetune.analysis.summary import Summary
    from scenetune.analysis.survey import PartOffsets, RowProfile
    from scenetune.detect.steps import LevelTime
    from scenetune.pipeline.outside import BoxSource
    from scenetune.pipeline.windows import Layout


@dataclass(frozen=True)
class Clip:
    path: Path
    frame_count: int
    fps: float
    size_wh: Size
    detections: DetectionFiles | None = None

    def boxes(self, scene: Scene, video: Video) -> BoxSource | None:
        """None where the scene's own detectors scan. It reads files, so it is for workers."""
        from scenetune.analysis.box_sources import open_boxes

        return open_boxes(scene, video, self.detections)


@dataclass(frozen=True)
class Shot:
    """One frame with its boxes, for the current scene and for scene A. A frame that is not scanned has no preview."""

    frame: int
    picture: QImage
    preview: Preview | None = None
    pinned: Preview | None = None
    failed: bool = False


@dataclass(frozen=True)
class Answer:
    frame: int
    scene: Scene
    explanation: Explanation | None  # None if the chosen streak is not on this frame


@dataclass(frozen=True)
class Levels:
    """The pyramid on one frame."""

    subject: object  # all that decides it
    frame: int
    times: list[LevelTime]
    numbers: list[int]  # of the levels that are scanned
    pictured: int | None = None
    features: QImage | None = None
    xyxy: tuple[float, float, float, float] = (0, 0, 0, 0)  # what the features cover


class Results(QObject):
    clip_changed = Signal()
    shot_changed = Signal()
    progress_changed = Signal()
    summary_changed = Signal()
    answer_changed = Signal()
    survey_changed = Signal()
    levels_changed = Signal()
    failed = Signal(str)
    detections_wanted = Signal(object)  # DetectionFiles for the clip that is open

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ready = False  # whether the kernels are loaded
        self.analysing = True  # false once the user has stopped it
        self.forget(None)

    @property
    def advancing(self) -> bool:
        """Whether the analysis has neither been stopped nor failed."""
        return self.analysing and not self.scan_is_broken

    def forget(self, clip: Clip | None) -> None:
        """Start afresh on another clip."""
        self.clip = clip
        self.scanned: Mask = np.zeros(clip.frame_count if clip else 0, bool)
        self.scan_is_broken = False
        self.shot: Shot | None = None
        self.summary: Summary | None = None
        self.answer: Answer | None = None
        self.row_profile: RowProfile | None = None
        self.part_offsets: PartOffsets | None = None
        self.levels: Levels | None = None
        self.layout: Layout | None = None
        self.weight_pictures: tuple[QImage, ...] = ()
        self.kinds: tuple[Kind, ...] = ()  # the classes that an outside detector offers
        self.misfits: tuple[str, ...] = ()  # between its boxes and the clip
        for signal in (
            self.clip_changed,
            self.shot_changed,
            self.progress_changed,
            self.summary_changed,
            self.answer_changed,
            self.survey_changed,
        ):
            signal.emit()

    @property
    def preview(self) -> Preview | None:
        return self.shot.preview if self.shot else None
