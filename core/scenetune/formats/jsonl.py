"""Our JSON Lines results: one object a frame, with frames and pixels counted from 0."""

import json
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scenetune.detections import NO_ID, Detections
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_FRAMES
from scenetune.formats.table import line_error, read_text

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class _Box(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    xyxy: tuple[Coordinate, Coordinate, Coordinate, Coordinate]
    score: float
    id: int = Field(NO_ID, ge=NO_ID, lt=2**31)
    predicted: bool = False


class _Line(BaseModel):
    frame: int = Field(ge=0, lt=MAX_FRAMES)
    detections: list[_Box]


def format_frame(frame: int, time: float, boxes: Detections) -> str:
    rows = zip(boxes.xyxy.tolist(), boxes.scores, boxes.ids.tolist(), boxes.predicted.tolist(), strict=True)
    detections = [
        # Through text, a score keeps just the digits that read back as the same number.
        {"xyxy": [round(edge, 2) for edge in xyxy], "score": float(str(score)), "id": track, "predicted": predicted}
        for xyxy, score, track, predicted in rows
    ]
    return json.dumps({"frame": frame, "time": round(time, 6), "detections": detections}) + "\n"


def read_results(path: StrPath) -> Detections:
    frames: list[int] = []
    boxes: list[_Box] = []
    for number, text in enumerate(read_text(path, "result file").splitlines(), 1):
        if not text.strip():
            continue
        try:
            line = _Line.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"])) or "the line"
            raise line_error(path, number, f"{field}: {fault['msg']}. Correct or remove the line") from error
        frames += [line.frame] * len(line.detections)
        boxes += line.detections
    results = Detections(
        [box.xyxy for box in boxes],
        [box.score for box in boxes],
        frames,
        [box.id for box in boxes],
        [box.predicted for box in boxes],
    )
    return results[np.argsort(results.frames, kind="stable")]
