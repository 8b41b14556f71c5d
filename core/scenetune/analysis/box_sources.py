"""Choosing the detector for a clip: stored detections, an ONNX model, or Scenetune's own."""

import hashlib
from pathlib import Path

import numpy as np

from scenetune.arrays import Image
from scenetune.cadence import Cadence
from scenetune.classes import Classed
from scenetune.detections import Detections
from scenetune.errors import OptionError, OptionNote, ScenetuneError
from scenetune.formats.detection_files import DetectionFiles
from scenetune.formats.numbering import Clip
from scenetune.formats.results import read_detections
from scenetune.formats.sizes import ENOUGH_BOXES, keep_to_top_left
from scenetune.pipeline.outside import BoxSource
from scenetune.pipeline.sources import model_source
from scenetune.scene import Scene
from scenetune.scene.blocks import Outside
from scenetune.video import Video

_PEOPLE_NUMBERS = (0, 1)  # YOLO's, and that of COCO and MOTChallenge
_STRAY_SHARE = 0.02  # of boxes, with their centre outside the frame
_MOST_STRAY = 0.5  # beyond this, no result would be right
_EARLY_END = 0.8  # of the clip's length
_USUAL_SIZES = ((640, 360), (640, 480), (640, 640), (768, 576), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))


def open_boxes(scene: Scene, video: Video, files: DetectionFiles | None = None) -> BoxSource | None:
    """The stored detections if there are any, else the scene's ONNX model, else None for the scene's own detectors."""
    return model_source(scene) if files is None else StoredBoxes(files, scene.outside, video)


def score_misfit(scene: Scene, source: BoxSource | None) -> str | None:
    """Probabilities in place of larger scores would all be dropped, and the reverse would all be reported."""
    if not (isinstance(source, StoredBoxes) and len(source.body) >= ENOUGH_BOXES and scene.outside.score_map):
        return None
    scores, known = source.body.scores, np.array(scene.outside.score_map)[:, 0]
    if not any(one.max() <= 1 < np.quantile(other, 0.25) for one, other in ((scores, known), (known, scores))):
        return None
    return (
        f"The scene was calibrated for scores from {known[0]:.3g} to {known[-1]:.3g}, and those of {source.files.body} "
        f"run from {scores.min():.3g} to {scores.max():.3g}. Calibrate again for this detector."
    )


def warnings_of(source: BoxSource | None) -> list[str]:
    return source.warnings if isinstance(source, StoredBoxes) else []


class StoredBoxes:
    """A `BoxSource` that knows every frame's boxes, and how they fail to fit the clip."""

    def __init__(self, files: DetectionFiles, settings: Outside, video: Video) -> None:
        self.warnings: list[str] = []
        self.files, self._video = files, video
        found = self._read(files.body)
        self.kinds = found.kinds if found.has_classes else ()  # the classes on offer
        wanted = settings.body_class
        body = found.of_people(_PEOPLE_NUMBERS, files.body) if wanted is None else found.of_class(wanted, files.body)
        self.body = self._fitted(body, files.body)
        self.cadence = Cadence.of(found.boxes.frames)
        self.has_parts = files.part is not None or settings.part_class is not None
        self.part = Detections()
        if files.part is not None:
            parts = self._read(files.part).of_class(settings.part_class, files.part, "--part-class")
            self.part = self._fitted(parts, files.part)
        elif self.has_parts and len(found.boxes):
            if not found.has_classes:
                raise OptionError(
                    f"{files.body} has no classes, so it has no part {settings.part_class!r}.",
                    "Give the parts with --part-detections.",
                    "--part-detections",
                )
            self.part = self._scaled(found.of_class(settings.part_class, files.body, "--part-class"))
        digest = hashlib.sha256(repr((len(self.body), self.has_parts)).encode())
        for boxes in (self.body, self.part):
            for column in (boxes.xyxy, boxes.scores, boxes.frames):
                digest.update(column.tobytes())
        self.key = digest.hexdigest()

    def boxes(self, image: Image, frame: int) -> tuple[Detections, Detections]:
        return self.body.on_frame(frame), self.part.on_frame(frame)

    def _read(self, path: Path) -> Classed:
        return read_detections(path, Clip.of(self._video), self.files.first_frame)

    def _scaled(self, boxes: Detections) -> Detections:
        zoom = np.divide(self._video.size_wh, self.files.size_wh or self._video.size_wh)
        return boxes.replace(xyxy=boxes.xyxy * np.tile(zoom, 2))

    def _fitted(self, boxes: Detections, path: Path) -> Detections:
        boxes = self._scaled(boxes)
        if len(boxes):
            self.warnings += filter(None, [self._length_misfit(boxes, path), self._size_misfit(boxes, path)])
        else:
            self.warnings.append(f"{path} has no boxes.")
        return boxes

    def _length_misfit(self, boxes: Detections, path: Path) -> str | None:
        length, covered = len(self._video), int(boxes.frames[-1]) + 1
        facts = f"{path} covers {covered} frames, and {self._video.path} has {length}"
        if boxes.frames[0] >= length:
            raise ScenetuneError(f"{facts}: no box is on any of them. Choose this clip's detections.")
        if covered > length:
            return f"{facts}. The later boxes are left out; check that they are this clip's detections."
        if covered < _EARLY_END * length:
            return f"{facts}. Unless the rest is empty, check that the detector saw every frame."
        return None

    def _size_misfit(self, boxes: Detections, path: Path) -> str | None:
        size_wh, reach = self._video.size_wh, boxes.xyxy[:, 2:].max(axis=0)
        if reach.max() <= 2:
            fact = f"The boxes of {path} are fractions of the frame."
            raise OptionError(fact, "Add --detections-size 1x1.", "--detections-size", ["1x1"])
        stray = ((boxes.centres < 0) | (boxes.centres > size_wh)).any(axis=1).mean()
        if stray > _STRAY_SHARE:
            sign = f"{stray:.0%} of the boxes of {path} lie outside"
        elif keep_to_top_left(boxes, size_wh):
            sign = f"The boxes of {path} keep to the top left of"
        else:
            return None
        fact = f"{sign} the {size_wh[0]}x{size_wh[1]} frame, and reach {reach[0]:.0f}x{reach[1]:.0f}."
        advice, option = "If they were made at another size, give it with --detections-size.", "--detections-size"
        if stray > _MOST_STRAY and len(boxes) >= ENOUGH_BOXES and self.files.size_wh is None:
            raise OptionError(fact, advice, option, _sizes_that_hold(boxes))
        return OptionNote.of(fact, advice, option)


def _sizes_that_hold(boxes: Detections) -> list[str]:
    """Among those that cameras and detectors commonly use, the smallest first."""
    farthest = np.quantile(boxes.centres, 1 - _STRAY_SHARE, axis=0)
    return [f"{width}x{height}" for width, height in _USUAL_SIZES if (farthest <= (width, height)).all()]
