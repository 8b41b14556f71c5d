"""Stored detections, whichever tool wrote them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenetune.arrays import Size
from scenetune.classes import Classed
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats import jsonl, mot
from scenetune.formats.detection_files import detection_file
from scenetune.formats.documents import read_json, uncollected
from scenetune.formats.numbering import AsWritten, Clip


@uncollected()
def read_detections(path: StrPath, clip: Clip | None = None, first_frame: int | None = None) -> Classed:
    """Every class, in the order of the frames."""
    file = detection_file(path)
    found, numbering = _as_written(file, first_frame, clip.size_wh if clip else None)
    frames = numbering.from_zero(found.boxes.frames, file, clip or Clip(), first_frame, "--first-frame")
    order = np.argsort(frames, kind="stable")
    return replace(found, boxes=found.boxes.replace(frames=frames)[order], places=found.places[order])


def read_results(path: StrPath, class_name: str | None = None, first_frame: int | None = None) -> Detections:
    """One class of a file of detections, in the order of the frames.

    `first_frame` is the file's number for the clip's first frame. It is needed where the file does not show it.
    """
    return read_detections(path, first_frame=first_frame).of_class(class_name, path)


def _as_written(path: Path, first_frame: int | None, size_wh: Size | None) -> AsWritten:
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson"):
        return jsonl.read_lines(path)
    if ending in mot.ENDINGS:
        return mot.read_results(path, first_frame, size_wh)
    if ending != ".json":
        raise ScenetuneError(
            f"Cannot tell the format of the detections {path} from its ending. "
            "Use MOTChallenge (.txt), CSV (.csv), COCO results (.json) or JSON Lines (.jsonl)."
        )
    return jsonl.read_coco(read_json(path, "result file"), path)
