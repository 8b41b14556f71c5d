"""Drawn pictures as a clip's labels, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenetune.arrays import Floats, Ints, Size
from scenetune.classes import Kind
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.drawn.shapes import Picture, Shape, corners, wanted_kinds
from scenetune.formats.labels import Labels
from scenetune.formats.numbering import Clip, Numbering

_OWN_PREFIX = "from0_"  # says that the number after it counts from 0


def labels_of(pictures: Sequence[Picture], path: StrPath, label: str | None, clip: Clip) -> Labels:
    """Every picture is a labelled frame. A shape of any form counts by its bounding box."""
    if not pictures:
        raise ScenetuneError(f"The label file {path} lists no image. Export it again.")
    frames, warnings = _frames(pictures, path, clip)
    wanted = wanted_kinds(pictures, label, path)
    rows = [(frame, *row) for frame, each in zip(frames, pictures, strict=True) for row in _objects(each, wanted)]
    on_frames, xyxy, ids, ignored = zip(*rows, strict=True) if rows else ((), (), (), ())
    boxes = Detections(xyxy, frames=on_frames, ids=ids)
    solid = (boxes.widths > 0) & (boxes.heights > 0)
    if not solid.all():
        warnings.append(f"{np.count_nonzero(~solid)} shapes of {path} have no area, and are left out.")
    return replace(Labels.of(boxes[solid], np.array(ignored, bool)[solid], frames), warnings=tuple(warnings))


def _frames(pictures: Sequence[Picture], path: StrPath, clip: Clip) -> tuple[Ints, list[str]]:
    if pictures[0].frame is not None:
        return np.array([picture.frame for picture in pictures]), []
    if len(pictures) == 1 and not any(map(str.isdecimal, pictures[0].name)) and len(clip.images) <= 1:
        return np.zeros(1, np.int64), []
    names = [picture.name for picture in pictures]
    numbering = Numbering(0 if all(name.startswith(_OWN_PREFIX) for name in names) else None, images=names)
    fix = "To settle it, keep every frame's image beside the labels."
    frames, warnings = numbering.from_zero(np.arange(len(pictures)), path, clip, fix=fix)
    if len(np.unique(frames)) < len(frames):
        raise ScenetuneError(f"Two images of {path} have the same frame number. Label one clip in each file.")
    return frames, warnings


def _objects(picture: Picture, wanted: set[Kind]) -> list[tuple[Floats, int, bool]]:
    """Outlines that share a group are the pieces of one partly hidden object."""
    groups: dict[object, list[Shape]] = {}
    for shape in picture.shapes:
        if shape.form != "line" and (shape.kind in wanted or shape.ignores_every_class):
            is_piece = shape.form == "area" and shape.track != NO_ID
            groups.setdefault((shape.kind, shape.track) if is_piece else shape, []).append(shape)
    whole = [
        replace(first, points=np.vstack([first.points, *(piece.points for piece in rest)])) if rest else first
        for first, *rest in groups.values()
    ]
    return [(shape.xyxy, shape.track, shape.ignored or shape.ignores_every_class) for shape in whole]


def pictures_of(labels: Labels, label: str, size_wh: Size, images: Sequence[str] = ()) -> list[Picture]:
    """Unless the clip is a folder of `images`, pictures are named by their frame."""
    pictures = {
        frame: Picture(images[frame] if images else f"{_OWN_PREFIX}{frame:06}.jpg", size_wh, [], frame)
        for frame in labels.frames.tolist()
    }
    boxes = labels.boxes
    for frame, xyxy, track, ignored in zip(
        boxes.frames.tolist(), boxes.xyxy, boxes.ids.tolist(), labels.ignored.tolist(), strict=True
    ):
        pictures[frame].shapes.append(Shape(Kind(name=label), "box", corners(xyxy), ignored, max(track, NO_ID)))
    return list(pictures.values())
