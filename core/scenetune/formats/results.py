"""Stored detections, whichever tool wrote them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenetune.classes import Classed
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats import jsonl, mot
from scenetune.formats.documents import read_json
from scenetune.formats.numbering import AsWritten, Clip


def detection_file(path: StrPath) -> Path:
    """A sequence folder stands for its det/det.txt."""
    return Path(path) / "det" / "det.txt" if Path(path).is_dir() else Path(path)


def read_detections(
    path: StrPath, clip: Clip | None = None, first_frame: int | None = None
) -> tuple[Classed, list[str]]:
    """Every class, in the order of the frames, and any warnings."""
    file = detection_file(path)
    found, numbering = _as_written(file, first_frame)
    frames, warnings = numbering.from_zero(found.boxes.frames, file, clip or Clip(), first_frame)
    order = np.argsort(frames, kind="stable")
    return replace(found, boxes=found.boxes.replace(frames=frames)[order], places=found.places[order]), warnings


def read_results(path: StrPath, class_name: str | None = None) -> Detections:
    """One class of a file of detections, in the order of the frames."""
    return read_detections(path)[0].of_class(class_name, path)


def _as_written(path: Path, first_frame: int | None) -> AsWritten:
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson"):
        return jsonl.read_lines(path)
    if ending in mot.ENDINGS:
        return mot.read_results(path, first_frame)
    if ending != ".json":
        raise ScenetuneError(
            f"Cannot tell the format of the detections {path} from its ending. "
            "Use MOTChallenge (.txt), CSV (.csv), COCO results (.json) or JSON Lines (.jsonl)."
        )
    return jsonl.read_coco(read_json(path, "result file"), path)
