"""What the jobs have found. Each result names its frame and its scene, so that none is shown for another."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from scenetune.arrays import Mask, Size
from scenetune.scene import Scene

if TYPE_CHECKING:  # these import Numba, which the window does not wait for
    from scenetune.analysis.explain import Explanation
    from scenetune.analysis.preview import Preview
    from scenetune.analysis.summary import Summary
    from scenetune.analysis.survey import PartOffsets, RowProfile
    from scenetune.pipeline.windows import Layout


@dataclass(frozen=True)
class Clip:
    path: Path
    frame_count: int
    fps: float
    size_wh: Size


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


class Results(QObject):
    clip_changed = Signal()
    shot_changed = Signal()
    progress_changed = Signal()
    summary_changed = Signal()
    answer_changed = Signal()
    survey_changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ready = False  # whether the kernels are loaded
        self.analysing = True  # false once the user has stopped it
        self.forget(None)

    def forget(self, clip: Clip | None) -> None:
        """Start afresh on another clip."""
        self.clip = clip
        self.scanned: Mask = np.zeros(clip.frame_count if clip else 0, bool)
        self.shot: Shot | None = None
        self.summary: Summary | None = None
        self.answer: Answer | None = None
        self.row_profile: RowProfile | None = None
        self.part_offsets: PartOffsets | None = None
        self.layout: Layout | None = None
        self.weight_pictures: tuple[QImage, ...] = ()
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
