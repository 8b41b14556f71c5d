"""Drawn pictures as a clip's labels, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenetune.arrays import Ints, Size
from scenetune.classes import Kind, distinct
from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.drawn.album import Album
from scenetune.formats.drawn.shapes import Picture, Shape, corners, ignores_every_class, wanted_kinds
from scenetune.formats.labels import Labels
from scenetune.formats.numbering import Clip, Numbering

_OWN_PREFIX = "from0_"  # says that the number after it counts from 0


def labels_of(album: Album, path: StrPath, label: str | None, clip: Clip, first_frame: int | None) -> Labels:
    """Every picture is a labelled frame."""
    if not album.pictures:
        raise ScenetuneError(f"The label file {path} lists no image. Export it again.")
    wanted = wanted_kinds(album.kinds, label, path)
    return boxes_of(album, _frames(album.pictures, path, clip, first_frame), wanted, path)


def boxes_of(album: Album, frames: Ints, wanted: set[Kind], path: StrPath) -> Labels:
    """The wanted classes, and what is marked to be ignored. `frames` has each picture's."""
    kinds, places = distinct(album.kinds)
    always = np.array([ignores_every_class(kind) for kind in kinds], bool)[places]
    kept = np.array([kind in wanted for kind in kinds], bool)[places] | always
    first, second = np.array(album.corners).reshape(-1, 2, 2).transpose(1, 0, 2)
    xyxy = np.hstack([np.minimum(first, second), np.maximum(first, second)])
    boxes = Detections(xyxy, frames=frames[np.array(album.owners, np.int64)], ids=album.tracks)
    flat = kept & ((boxes.widths <= 0) | (boxes.heights <= 0))
    warnings = (f"{flat.sum()} shapes of {path} have no area, and are left out.",) if flat.any() else ()
    kept &= ~flat
    return replace(Labels.of(boxes[kept], (np.array(album.ignored, bool) | always)[kept], frames), warnings=warnings)


def _frames(pictures: Sequence[Picture], path: StrPath, clip: Clip, first_frame: int | None) -> Ints:
    if pictures[0].frame is not None:
        return np.array([picture.frame for picture in pictures])
    if len(pictures) == 1 and not any(map(str.isdecimal, pictures[0].name)) and len(clip.images) <= 1:
        return np.zeros(1, np.int64)
    names = [picture.name for picture in pictures]
    numbering = Numbering(0 if all(name.startswith(_OWN_PREFIX) for name in names) else None, names)
    frames = numbering.from_zero(np.arange(len(pictures)), path, clip, first_frame, "--labels-first-frame")
    if len(np.unique(frames)) < len(frames):
        raise ScenetuneError(f"Two images of {path} have the same frame number. Label one clip in each file.")
    return frames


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
