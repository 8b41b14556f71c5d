"""MOTChallenge text, whose frames and pixels count from 1, and other tables of boxes that have a header."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenetune.arrays import Floats, Ints, Mask, Size
from scenetune.classes import Classed, choose
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.centres import are_centres
from scenetune.formats.labels import MAX_COORDINATE, MAX_FRAMES, MAX_SPELT_OUT, Labels
from scenetune.formats.numbering import AsWritten, Numbering
from scenetune.formats.table import Table, read_table

ENDINGS = (".txt", ".csv", ".tsv")

_PEOPLE = (1, 2, 7, 8, 12)  # a pedestrian; then, to ignore, one on a vehicle, a static one, a look-alike, a reflection
MAX_SCORE = 1e30

_NAMES = {
    "frame": "frame frameid framenumber frameno framenum frameindex frameidx imageid",
    "id": "id trackid trackerid track objectid targetid identity",
    "left": "left bbleft bboxleft xmin x1 xtl bboxx x",
    "top": "top bbtop bboxtop ymin y1 ytl bboxy y",
    "width": "width bbwidth bboxwidth bboxw w",
    "height": "height bbheight bboxheight bboxh h",
    "score": "score conf confidence prob probability flag consider considered active mark notignored",
    "class": "class classid cls category categoryid type",
    "label": "label classname name",
    "right": "right xmax x2 xbr",
    "bottom": "bottom ymax y2 ybr",
    "centre x": "xc cx xcenter xcentre centerx centrex",
    "centre y": "yc cy ycenter ycentre centery centrey",
}
_ROBOFLOW = {"detectionid", "predictiontype"}  # its columns, beside which x and y are a centre
# Corners come first: beside them, a width and a height are the image's.
_BOX_FORMS = (
    ("left", "top", "right", "bottom"),
    ("centre x", "centre y", "width", "height"),
    ("left", "top", "width", "height"),
)


def read_results(path: StrPath, first_frame: int | None = None, size_wh: Size | None = None) -> AsWritten:
    """MOTChallenge text, or any table with a header. Only the first is sure to count from 1."""
    table = read_table(path, "result file", _is_known, _is_class)
    columns = _columns(table, size_wh)
    if len(table.values) and "score" not in columns:
        raise ScenetuneError(f"The result file {path} has no scores. Add them as the seventh column, or as 'score'.")
    by_format = not table.header or "bbleft" in map(_plain, table.header)
    like_mot = _box_form(columns) == _BOX_FORMS[-1]
    if first_frame is None and not table.header:
        _refuse_frame_zero(table, columns)
    from_one = like_mot and first_frame != 0 and bool((columns["frame"] > 0).all())
    # Boxes in fractions of the frame have no first pixel.
    first_pixel = int(from_one and bool((columns["left"] + columns["width"] > 1.5).any()))
    found = Classed.of(_boxes(table, columns, first_pixel), *_class_marks(table, columns))
    return AsWritten(found, Numbering(1 if by_format and from_one else None))


def read_labels(path: StrPath, label: str | None = None, size_wh: Size | None = None) -> Labels:
    """`label` chooses a class of one's own numbering."""
    table = read_table(path, "label file", _is_known, _is_class)
    if not len(table.values):
        raise ScenetuneError(f"The label file {path} has no boxes. Choose a gt.txt with one box a line.")
    # An unknown title over the flag or the class would have ignored boxes counted as people, unnoticed.
    required = {7: ["score"], 9: ["score", "class"], 10: ["score"]}.get(table.values.shape[1], [])
    columns = _columns(table, size_wh, required[:1] if table.texts else required)
    _refuse_frame_zero(table, columns)
    table.refuse(columns["frame"] > MAX_SPELT_OUT, f"labels end at frame {MAX_SPELT_OUT:,}. Check the frame numbers")
    boxes = _boxes(table, columns, int(_box_form(columns) == _BOX_FORMS[-1]))
    boxes = boxes.replace(frames=boxes.frames - 1)
    found = Classed.of(boxes, *_class_marks(table, columns))
    numbers = np.array([-1 if kind.number is None else kind.number for kind in found.kinds])[found.places]
    named = any(kind.name for kind in found.kinds)
    wanted, ignored = np.ones(len(boxes), bool), np.zeros(len(boxes), bool)
    if not named and numbers.min() > 0 and np.isin(numbers, _PEOPLE).any() and label in (None, "1", "person"):
        wanted, ignored = np.isin(numbers, _PEOPLE), numbers != _PEOPLE[0]
    elif found.has_classes:
        wanted = np.isin(found.places, choose(found.kinds, label, f"The label file {path}", "--label"))
    ignored |= boxes.scores == 0
    labels = Labels.of(boxes.replace(scores=1.0)[wanted], ignored[wanted], labelled_frames(boxes.frames))
    if _has_fraction(boxes.scores).any():
        return replace(
            labels, warnings=(f"{path} has scores, as a detector's results do. Each box counts as a label.",)
        )
    return labels


def labelled_frames(frames: Ints) -> Ints:
    """From those with a row. By the format, the others are empty, unless only one frame in several was labelled."""
    listed = np.unique(frames)
    is_run = len(listed) > 1 and (np.diff(listed) == 1).mean() >= 0.5
    return np.arange(listed[-1] + 1) if is_run else listed


def _plain(title: str) -> str:
    return re.sub(r"[^a-z0-9]", "", title.lower())


def _is_known(title: str) -> bool:
    return any(_plain(title) in names.split() for names in _NAMES.values())


def _is_class(title: str) -> bool:
    return _plain(title) in f"{_NAMES['class']} {_NAMES['label']}".split()


def _class_marks(table: Table, columns: dict[str, Floats]) -> Sequence[Floats | list[str]]:
    if table.texts:
        return list(table.texts.values())
    # Between a score and a visibility, a fraction is no class.
    return [columns["class"]] if "class" in columns and not _has_fraction(columns["class"]).any() else []


def _has_fraction(values: Floats) -> Mask:
    return np.asarray(values != np.floor(values))


def _box_form(columns: dict[str, Floats]) -> tuple[str, ...]:
    return next((form for form in _BOX_FORMS if columns.keys() >= set(form)), _BOX_FORMS[-1])


def _columns(table: Table, size_wh: Size | None, also_required: Sequence[str] = ()) -> dict[str, Floats]:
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
    if missing := [column for column in ["frame", *_box_form(columns), *also_required] if column not in columns]:
        raise ScenetuneError(
            f"The header of {table.path} has no column {missing[0]!r}. Name the columns frame, id, left, top, width, "
            "height, score and class, or remove the header if they are in that order."
        )
    is_bare = all(set(_NAMES[side].split()) & set(titles) == {bare} for side, bare in (("left", "x"), ("top", "y")))
    if is_bare and _box_form(columns) == _BOX_FORMS[-1]:
        points, sizes = np.hsplit(np.column_stack([columns[name] for name in _BOX_FORMS[-1]]), 2)
        if _ROBOFLOW & set(titles) or are_centres(points, sizes, size_wh, table.path):
            columns["centre x"], columns["centre y"] = columns["left"], columns["top"]
    return columns


def _refuse_frame_zero(table: Table, columns: dict[str, Floats]) -> None:
    table.refuse(
        columns["frame"] < 1, "MOTChallenge counts frames from 1. If this file counts from 0, add 1 to every frame"
    )


def _boxes(table: Table, columns: dict[str, Floats], first_pixel: int) -> Detections:
    """With the frame numbers as they are written."""
    frames, ids = columns["frame"], columns.get("id", np.full(len(table.values), -1.0))
    form = _box_form(columns)
    place, extent = (np.stack([columns[name] for name in pair], axis=1) for pair in (form[:2], form[2:]))
    sizes = extent - place if "right" in form else extent
    corners = place - first_pixel - (sizes / 2 if "centre x" in form else 0)
    xyxy, scores = np.hstack([corners, corners + sizes]), columns.get("score", np.ones(len(frames)))
    table.refuse(
        _has_fraction(frames) | (frames < 0) | (frames > MAX_FRAMES),
        f"the frame must be a whole number up to {MAX_FRAMES}",
    )
    table.refuse(
        _has_fraction(ids) | (abs(ids) >= 2**31), "the id must be a whole number, or -1. Check the columns' order"
    )
    table.refuse(sizes < 0, "the width or height is negative. Correct or remove the line")
    table.refuse(abs(xyxy) > MAX_COORDINATE, "the box is far beyond any frame. Correct or remove it")
    table.refuse(abs(scores) > MAX_SCORE, "the score is too large to store. Correct or remove the line")
    return Detections(xyxy, scores, frames, ids)


def format_labels(labels: Labels, with_classes: bool = True) -> str:
    """An ignored box has a flag of 0. With classes it is also a distractor, since only that excuses a detection."""
    boxes, ids = labels.boxes, labels.boxes.ids
    ids = np.where(ids < 0, ids.max(initial=0) + 1 + np.arange(len(ids)), ids)  # none may repeat on a frame
    tails = ("1,1,1", "0,8,1") if with_classes else ("1,-1,-1,-1", "0,-1,-1,-1")
    places = _places(boxes.replace(ids=ids))
    return "".join(
        f"{place},{tails[ignored]}\n" for place, ignored in zip(places, labels.ignored.tolist(), strict=True)
    )


def format_results(boxes: Detections) -> str:
    """Scores have just the digits that read back as the same number, so no two come to tie."""
    rows = zip(_places(boxes), boxes.scores, strict=True)
    return "".join(f"{place},{np.format_float_positional(score, trim='0')},-1,-1,-1\n" for place, score in rows)


def _places(boxes: Detections) -> list[str]:
    """The first six columns."""
    rows = zip(boxes.frames.tolist(), boxes.ids.tolist(), boxes.xyxy.tolist(), strict=True)
    return [
        f"{frame + 1},{track},{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f}"
        for frame, track, (left, top, right, bottom) in rows
    ]
