"""Where a frame's boxes come from: the scan, the scene's ONNX model, or the caller."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scenetune.arrays import Image, Size
from scenetune.cadence import EVERY_FRAME, Cadence
from scenetune.classes import Classed, Kind, choose_people
from scenetune.detections import Detections
from scenetune.errors import OptionError, ScenetuneError
from scenetune.pipeline.outside import BoxSource, OutsideScanner
from scenetune.pipeline.scanner import Scanner
from scenetune.scene import Scene
from scenetune.scene.blocks import Outside
from scenetune.yolo import YoloDetector, is_onnx


def model_source(scene: Scene) -> BoxSource | None:
    """The scene's ONNX model, or None where its own detectors are to scan."""
    if is_onnx(scene.scan.body_model):
        return YoloDetector(scene.scan.body_model, scene.outside.body_class, scene.outside.part_class)
    if scene.outside.required:
        raise OptionError(
            "The scene was calibrated for another detector's boxes, and none were given.",
            "Give them with --detections, or as detections= in Python.",
            "--detections",
        )
    return None


def scanner_for(scene: Scene, size_wh: Size, source: BoxSource | None) -> Scanner | OutsideScanner:
    return Scanner(scene, size_wh) if source is None else OutsideScanner(scene, size_wh, source)


@dataclass(frozen=True)
class GivenBoxes:
    """One frame's boxes from the caller, as a `BoxSource`."""

    body: Detections
    part: Detections | None
    key: str = "given"
    cadence: Cadence = EVERY_FRAME

    @classmethod
    def of(cls, detections: object, parts: object, settings: Outside, seen: set[Kind]) -> GivenBoxes:
        """`seen` collects the classes of all frames so far, which decide where the scene names none."""
        given = _classed(detections)
        part = None
        if parts is not None:
            part = _of_class(_classed(parts), settings.part_class)
        elif settings.part_class is not None:
            part = _of_class(given, settings.part_class) if given.has_classes else Detections()
            if settings.body_class is None and len(part):
                raise ScenetuneError("The scene has outside.part_class and no outside.body_class. Set both.")
        if settings.body_class is not None or not given.has_classes:
            return cls(_of_class(given, settings.body_class), part)
        seen.update(given.kinds)
        kinds = sorted(seen, key=str)
        people = {kinds[place] for place in choose_people(kinds, [0], "The detector", "the scene's outside.body_class")}
        return cls(given.boxes[np.array([kind in people for kind in given.kinds])[given.places]], part)

    @property
    def has_parts(self) -> bool:
        return self.part is not None

    def boxes(self, image: Image, frame: int) -> tuple[Detections, Detections]:
        return self.body, self.part or Detections()


def _of_class(given: Classed, wanted: str | None) -> Detections:
    """One frame need not show the class, so its absence is no fault."""
    if wanted is None or not given.has_classes:
        return given.boxes
    if Kind.of(wanted).name and not any(kind.name for kind in given.kinds):
        raise ScenetuneError(f"The scene wants the class {wanted!r}, and these boxes have numbers only. Use a number.")
    return given.boxes[np.array([kind.answers_to(wanted) for kind in given.kinds])[given.places]]


def _classed(given: Any) -> Classed:
    if isinstance(given, Detections):
        return Classed.of(given)
    try:
        return _from_attributes(given) if hasattr(given, "xyxy") else _from_rows(given)
    except ScenetuneError:
        raise
    except (TypeError, ValueError) as error:
        raise ScenetuneError(
            f"Cannot use a {type(given).__name__} as detections: {error}. "
            "Give an array of shape (n, 5), or an object with xyxy and confidence."
        ) from error


def _from_rows(given: Any) -> Classed:
    rows = np.asarray(given, np.float32)
    if not rows.size:
        return Classed.of(Detections())
    if rows.ndim != 2 or rows.shape[1] not in (5, 6):
        raise ValueError(f"its shape is {rows.shape}, and a row is left, top, right, bottom, score and perhaps class")
    return Classed.of(Detections(rows[:, :4], rows[:, 4]), *rows[:, 5:].T)


def _from_attributes(given: Any) -> Classed:
    """The names are supervision's, ours and Ultralytics'."""

    def first(*names: str) -> Any:
        return next((value for name in names if (value := getattr(given, name, None)) is not None), None)

    scores, data = first("confidence", "scores", "conf"), first("data")
    if scores is None and len(given.xyxy):
        raise ValueError("it has no scores")
    columns = [first("class_id", "cls"), data.get("class_name") if isinstance(data, dict) else None]
    marks = [np.asarray(column).tolist() for column in columns if column is not None]
    boxes = Detections(given.xyxy, () if scores is None else scores)
    if any(len(column) != len(boxes) for column in marks):
        raise ValueError("it has not one class for each box")
    return Classed.of(boxes, *marks)
