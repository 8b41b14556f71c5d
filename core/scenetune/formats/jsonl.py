"""Detections as JSON: our lines of one frame each, lines of one box each, and COCO results."""

import io
import json
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from scenetune.classes import Classed
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_FRAMES
from scenetune.formats.numbering import AsWritten, Numbering
from scenetune.formats.table import line_error, read_text

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Four = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
FrameNumber = Annotated[int, Field(ge=0, lt=MAX_FRAMES)]


class _Box(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    xyxy: Four | None = None
    bbox: Four | None = None  # COCO's left, top, width, height
    score: float = Field(validation_alias=AliasChoices("score", "confidence", "conf"), ge=-1e30, le=1e30)
    id: int | None = Field(None, ge=NO_ID, lt=2**31)
    predicted: bool = False
    kind: int | str | None = Field(None, validation_alias=AliasChoices("class", "class_id", "category_id", "cls"))
    name: int | str | None = Field(None, validation_alias=AliasChoices("label", "class_name", "name"))

    @model_validator(mode="after")
    def _has_corners(self) -> Self:
        if self.xyxy is None and self.bbox is not None:
            left, top, width, height = self.bbox
            self.xyxy = (left, top, left + width, top + height)
        if self.xyxy is None:
            raise ValueError("a box needs xyxy, or bbox as left, top, width, height")
        if self.xyxy[2] < self.xyxy[0] or self.xyxy[3] < self.xyxy[1]:
            raise ValueError("the width or height is negative")
        return self


class _PlacedBox(_Box):
    frame: FrameNumber | str = Field(validation_alias=AliasChoices("frame", "image_id", "frame_id", "file_name"))


class _Frame(BaseModel):
    frame: FrameNumber
    detections: list[_Box]


def format_frame(frame: int, time: float, boxes: Detections, source: str | None = None) -> str:
    rows = zip(boxes.xyxy.tolist(), boxes.scores, boxes.ids.tolist(), boxes.predicted.tolist(), strict=True)
    detections = [
        # Through text, a score keeps just the digits that read back as the same number.
        {"xyxy": [round(edge, 2) for edge in xyxy], "score": float(str(score)), "id": track, "predicted": predicted}
        for xyxy, score, track, predicted in rows
    ]
    line = {"frame": frame, "time": round(time, 6), "detections": detections}
    return json.dumps(line if source is None else {"source": source} | line) + "\n"


def read_lines(path: StrPath) -> AsWritten:
    frames: list[int | str] = []
    boxes: list[_Box] = []
    sources, by_frame = set(), False
    for number, text in enumerate(io.StringIO(read_text(path, "result file"), newline=None), 1):
        if not text.strip():
            continue
        try:
            content = json.loads(text)
            if isinstance(content, dict) and "detections" in content:
                line, by_frame = _Frame.model_validate(content), True
                sources.add(str(content.get("source")))
                frames += [line.frame] * len(line.detections)
                boxes += line.detections
            else:
                boxes.append(box := _PlacedBox.model_validate(content))
                frames.append(box.frame)
        except ValidationError as error:
            raise line_error(path, number, f"{describe(error)} Correct or remove the line") from error
        except (ValueError, RecursionError) as error:
            raise line_error(path, number, "it is not one JSON object. Correct or remove the line") from error
    if len(sources) > 1:
        raise ScenetuneError(f"{path} holds the results of {len(sources)} sources. Give each a file of its own.")
    return _gathered(frames, boxes, 0 if by_frame else None)


def read_coco(content: Any, path: StrPath) -> AsWritten:
    """A list of results, or a whole COCO file whose annotations have scores."""
    whole = content if isinstance(content, dict) else {"annotations": content}
    try:
        images = {image["id"]: image["file_name"] for image in whole.get("images", ())}
        names = {category["id"]: category["name"] for category in whole.get("categories", ())}
        entries = list(whole["annotations"])
    except (KeyError, TypeError) as error:
        raise ScenetuneError(
            f"{path} is not COCO results. Choose a list of objects with image_id, bbox and score."
        ) from error
    boxes = []
    for number, entry in enumerate(entries, 1):
        try:
            boxes.append(box := _PlacedBox.model_validate(entry))
        except ValidationError as error:
            raise ScenetuneError(f"Cannot use box {number} of {path}. {describe(error)} Correct it.") from error
        box.name, box.id = names.get(box.kind, box.name), None  # a COCO id names the annotation, not a track
    return _gathered([images.get(box.frame, box.frame) for box in boxes], boxes, None)


def _gathered(frames: Sequence[int | str], boxes: Sequence[_Box], first_frame: int | None) -> AsWritten:
    images: dict[str, int] = {}
    if any(isinstance(frame, str) for frame in frames):
        frames = [images.setdefault(str(frame), len(images)) for frame in frames]
    found = Detections(
        [box.xyxy or () for box in boxes],
        [box.score for box in boxes],
        frames,
        [NO_ID if box.id is None else box.id for box in boxes],
        [box.predicted for box in boxes],
    )
    return AsWritten(
        Classed.of(found, ((box.kind, box.name) for box in boxes)), Numbering(first_frame, images=list(images))
    )
