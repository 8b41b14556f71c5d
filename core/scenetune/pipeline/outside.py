"""Boxes from another detector, which stays a black box, in place of the scan."""

import hashlib
from time import perf_counter
from typing import Protocol

import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.cadence import Cadence
from scenetune.detect.geometry import Geometry
from scenetune.detect.pyramid import checked_image
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.pipeline.describer import Describer
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene
from scenetune.scene.blocks import Outside

REVISION = 1  # part of the key; raise it when the same boxes give other windows
FARTHEST = 20  # frames; a box beyond this is a mistake of units

# An outside box has no padding, whatever its shape. Scale 1 is a height of 96 pixels, as for the bundled person.
# Until calibration has seen real pairs, a part is taken for the upper third of its object.
BODY = Geometry((36, 96), (0, 0, 36, 96), (0, 0, 36, 96))
PART = Geometry((36, 32), (0, 0, 36, 32), (0, 0, 36, 96))


class BoxSource(Protocol):
    """Threads may share it."""

    @property
    def key(self) -> str:
        """Changes whenever the boxes would."""

    @property
    def has_parts(self) -> bool: ...

    @property
    def cadence(self) -> Cadence: ...

    def boxes(self, image: Image, frame: int) -> tuple[Detections, Detections]:
        """Bodies and parts, with the detector's own scores."""


class OutsideScanner:
    """As `Scanner`, for the store and the blocks."""

    def __init__(self, scene: Scene, size_wh: Size, source: BoxSource) -> None:
        self.source = source
        part = PART if source.has_parts else None
        self.layout = Layout(size_wh, 1.0, 1.05, 0.0, BODY, part, outside=True, cadence=source.cadence)
        self._describer = Describer(scene.reference_picture)
        self._deciding = (REVISION, self.layout, source.key, scene.reference_picture)

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(self._deciding).encode()).hexdigest()[:32]

    def scan(self, image: Image, frame: int = 0, time: float | None = None) -> Windows:
        image, started = checked_image(image), perf_counter()
        found = [_tidied(boxes, frame, self.layout.size_wh) for boxes in self.source.boxes(image, frame)]
        body, part = self._describer.described(image, frame, found, (BODY, PART))
        times = np.array([np.nan if time is None else time], np.float64)
        return Windows(
            self.layout, range(frame, frame + 1), times, np.array([[0, perf_counter() - started]]), body, part
        )


def _tidied(boxes: Detections, frame: int, size_wh: Size) -> Detections:
    """Without empty boxes, which clipping at the frame's edge leaves, and in an order of our own."""
    if not len(boxes):
        return Detections()
    if not (np.isfinite(boxes.scores).all() and (abs(boxes.xyxy) <= FARTHEST * max(size_wh)).all()):
        raise ScenetuneError(f"A detection on frame {frame} is not a finite box near the frame. Check its numbers.")
    if (boxes.widths < 0).any() or (boxes.heights < 0).any():
        raise ScenetuneError(f"A detection on frame {frame} ends before it starts. Give left, top, right, bottom.")
    boxes = boxes[(boxes.widths > 0.01) & (boxes.heights > 0.01)]
    order = np.lexsort((*boxes.xyxy.T, -boxes.scores))
    return Detections(boxes.xyxy[order], boxes.scores[order])


def strengths(settings: Outside, scores: Floats) -> Floats:
    """Positive and rising, for scores of any range."""
    if not settings.score_map:
        # About 4 * score above zero, so that a probability of 0.5 has the strength that scores 0.5 by default.
        wide = scores.astype(np.float64)
        return (2 * (wide + np.sqrt(wide * wide + 0.01))).clip(1e-6).astype(np.float32)
    known, mapped = np.array(settings.score_map).T
    # Beyond the map the order is still kept.
    beyond = np.arcsinh((scores - scores.clip(known[0], known[-1])) / max(known[-1] - known[0], 1e-9))
    return np.asarray(np.interp(scores, known, mapped) * np.exp(beyond), np.float32)
