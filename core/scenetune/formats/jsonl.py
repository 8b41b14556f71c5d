"""Detections as JSON: our lines of one frame each, lines of one box each, and COCO results."""

import json
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field
from pydantic_core import from_json

from scenetune.arrays import Floats
from scenetune.classes import Classed, distinct
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError, line_error
from scenetune.files import StrPath, read_text
from scenetune.formats.columns import EntryError, Four, TrackNumber, columns_of
from scenetune.formats.drawn import coco
from scenetune.formats.labels import MAX_FRAMES
from scenetune.formats.mot import MAX_SCORE
from scenetune.formats.numbering import AsWritten, Numbering

_FrameNumber = Annotated[int, Field(ge=0, lt=MAX_FRAMES)]


def _named(*keys: str) -> Any:
    return Field(validation_alias=AliasChoices(*keys))


class _Boxes(BaseModel):
    frame: list[_FrameNumber | str] = _named("frame", "image_id", "frame_id", "file_name")
    xyxy: list[Four | None]
    bbox: list[Four | None]  # COCO's left, top, width, height
    score: list[Annotated[float, Field(ge=-MAX_SCORE, le=MAX_SCORE)]] = _named("score", "confidence", "conf")
    id: list[TrackNumber | None]
    predicted: list[bool | None]
    kind: list[coco.Id | None] = _named("class", "class_id", "category_id", "cls")
    name: list[coco.Id | None] = _named("label", "class_name", "name")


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
    entries: list[object] = []
    lines: list[int] = []
    sources = set()
    for number, text in enumerate(read_text(path, "result file").split("\n"), 1):
        if not text.strip():
            continue
        try:
            content = from_json(text)
        except ValueError as error:
            raise line_error(path, number, "it is not one JSON object. Correct or remove the line") from error
        if isinstance(content, dict) and isinstance(listed := content.get("detections"), list):
            sources.add(str(content.get("source")))
            frame = {"frame": content.get("frame")}
            entries += [box | frame if isinstance(box, dict) else box for box in listed]
        else:
            entries.append(content)
        lines += [number] * (len(entries) - len(lines))
    if len(sources) > 1:
        raise ScenetuneError(f"{path} holds the results of {len(sources)} sources. Give each a file of its own.")
    try:
        return _gathered(columns_of(entries, _Boxes), 0 if sources else None)
    except EntryError as error:
        raise line_error(path, lines[error.place], f"{error}. Correct or remove the line") from error


def read_coco(content: Any, path: StrPath) -> AsWritten:
    """A list of results, or a whole COCO file whose annotations have scores."""
    whole = content if isinstance(content, dict) else {"annotations": content}
    if not isinstance(whole.get("annotations"), list):
        raise ScenetuneError(f"{path} is not COCO results. Choose a list of objects with image_id, bbox and score.")
    images, names = coco.image_names(whole, path), coco.category_names(whole, path)
    try:
        boxes = columns_of(whole["annotations"], _Boxes)
        boxes.id = [None] * len(boxes.id)  # a COCO id names the annotation, not a track
        if images:
            by_text = {str(number): name for number, name in images.items()}
            boxes.frame = [by_text.get(str(frame), frame) for frame in boxes.frame]
        if names:
            boxes.name = [names.get(kind, name) for kind, name in zip(boxes.kind, boxes.name, strict=True)]
        return _gathered(boxes, None)
    except EntryError as error:
        raise ScenetuneError(f"Cannot use box {error.place + 1} of {path}: {error}. Correct it.") from error


def _gathered(boxes: _Boxes, first_frame: int | None) -> AsWritten:
    images: list[str] = []
    frames: Any = boxes.frame
    if str in set(map(type, frames)):
        images, frames = distinct(list(map(str, frames)))
    ids = [NO_ID if track is None else track for track in boxes.id]
    found = Detections(_corners(boxes), boxes.score, frames, ids, list(map(bool, boxes.predicted)))
    return AsWritten(Classed.of(found, boxes.kind, boxes.name), Numbering(first_frame, images))


def _corners(boxes: _Boxes) -> Floats:
    given = [xyxy or bbox for xyxy, bbox in zip(boxes.xyxy, boxes.bbox, strict=True)]
    if None in given:
        raise EntryError(given.index(None), "a box needs xyxy, or bbox as left, top, width, height")
    corners = np.fromiter(chain.from_iterable(filter(None, given)), float).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2] * np.array([xyxy is None for xyxy in boxes.xyxy], bool)[:, None]
    if (negative := corners[:, 2:] < corners[:, :2]).any():
        raise EntryError(int(negative.nonzero()[0][0]), "the width or height is negative")
    return corners
