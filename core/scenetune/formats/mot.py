"""MOTChallenge text, whose frames and pixels count from 1."""

import re
from collections.abc import Sequence

import numpy as np

from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_FRAMES, Labels
from scenetune.formats.table import Table, read_table

ENDINGS = (".txt", ".csv", ".tsv")

_PEDESTRIAN = 1
_DISTRACTORS = (2, 7, 8, 12)  # a person on a vehicle, a static person, a look-alike, a reflection
_MAX_COORDINATE = 1e7

_NAMES = {
    "frame": "frame frameid framenumber frameno",
    "id": "id trackid track objectid targetid identity",
    "left": "left bbleft bboxleft xmin x1 x",
    "top": "top bbtop bboxtop ymin y1 y",
    "width": "width bbwidth bboxwidth w",
    "height": "height bbheight bboxheight h",
    "score": "score conf confidence flag consider considered active mark notignored",
    "class": "class classid category type",
}


def read_results(path: StrPath) -> Detections:
    table = read_table(path, "result file", _is_known)
    columns = _columns(table)
    if len(table.values) and "score" not in columns:
        raise ScenetuneError(f"The result file {path} has no scores. Add them as the seventh column.")
    boxes = _boxes(table, columns)
    return boxes[np.argsort(boxes.frames, kind="stable")]


def read_labels(path: StrPath) -> Labels:
    """Every frame from the first to the last with a row is labelled."""
    table = read_table(path, "label file", _is_known)
    if not len(table.values):
        raise ScenetuneError(f"The label file {path} has no boxes. Choose a gt.txt with one box a line.")
    # An unknown title over the flag or the class would have ignored boxes counted as people, unnoticed.
    columns = _columns(table, {7: ["score"], 9: ["score", "class"], 10: ["score"]}.get(table.values.shape[1], []))
    boxes = _boxes(table, columns)
    classes = columns.get("class", np.full(len(boxes), _PEDESTRIAN))
    if (classes == -1).all():  # the format's mark for "not given"
        classes = np.full(len(boxes), _PEDESTRIAN)
    if not np.isin(classes, (_PEDESTRIAN, *_DISTRACTORS)).any() or (classes == 0).any():
        found = ", ".join(f"{kind:g}" for kind in np.unique(classes)[:12])
        raise ScenetuneError(
            f"The label file {path} has the classes {found}, which are not MOTChallenge's. "
            "Give people class 1 in the eighth column."
        )
    ignored = (boxes.scores == 0) | (classes != _PEDESTRIAN)
    kept = np.isin(classes, (_PEDESTRIAN, *_DISTRACTORS))
    return Labels.of(boxes.replace(scores=1.0)[kept], ignored[kept], np.arange(boxes.frames.max() + 1))


def _plain(title: str) -> str:
    return re.sub(r"[^a-z0-9]", "", title.lower())


def _is_known(title: str) -> bool:
    return any(_plain(title) in names.split() for names in _NAMES.values())


def _columns(table: Table, also_required: Sequence[str] = ()) -> dict[str, Floats]:
    """By the header's names, or without one in the format's order."""
    count = table.values.shape[1]
    if not len(table.values):
        return dict.fromkeys(_NAMES, np.empty(0))
    if not table.header:
        if not 6 <= count <= 10:
            raise ScenetuneError(
                f"{table.path} has {count} values a line. MOTChallenge has 6 to 10, with decimal points, starting "
                "frame, id, left, top, width, height, score. Save it in that form."
            )
        # The eighth of ten columns is a position in the world.
        return dict(zip(list(_NAMES)[: 8 if count in (8, 9) else 7], table.values.T, strict=False))
    titles = [_plain(title) for title in table.header]
    columns = {}
    for column, names in _NAMES.items():
        if places := [titles.index(name) for name in names.split() if name in titles]:
            columns[column] = table.values[:, places[0]]
    required = ["frame", "left", "top", "width", "height", *also_required]
    if missing := [column for column in required if column not in columns]:
        raise ScenetuneError(
            f"The header of {table.path} has no column {missing[0]!r}. Name the columns frame, id, left, top, width, "
            "height, score and class, or remove the header if they are in that order."
        )
    return columns


def _boxes(table: Table, columns: dict[str, Floats]) -> Detections:
    frames, ids = columns["frame"], columns.get("id", np.full(len(table.values), -1.0))
    corners = np.stack([columns["left"], columns["top"]], axis=1) - 1
    sizes = np.stack([columns["width"], columns["height"]], axis=1)
    xyxy = np.hstack([corners, corners + sizes])
    table.refuse(frames < 1, "MOTChallenge counts frames from 1. If this file counts from 0, add 1 to every frame")
    table.refuse((frames % 1 != 0) | (frames > MAX_FRAMES), f"the frame must be a whole number up to {MAX_FRAMES}")
    table.refuse((ids % 1 != 0) | (abs(ids) >= 2**31), "the id must be a whole number, or -1. Check the columns' order")
    table.refuse(sizes < 0, "the width or height is negative. Correct or remove the line")
    table.refuse(abs(xyxy) > _MAX_COORDINATE, "the box is far beyond any frame. Correct or remove it")
    return Detections(xyxy, columns.get("score", 1.0), frames - 1, ids)


def format_results(boxes: Detections) -> str:
    """Scores have just the digits that read back as the same number, so no two come to tie."""
    rows = zip(boxes.frames.tolist(), boxes.ids.tolist(), boxes.xyxy.tolist(), boxes.scores, strict=True)
    return "".join(
        f"{frame + 1},{track},{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f},"
        f"{np.format_float_positional(score, trim='0')},-1,-1,-1\n"
        for frame, track, (left, top, right, bottom), score in rows
    )
