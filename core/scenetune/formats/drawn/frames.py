"""Drawn pictures as a clip's labels, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenetune.arrays import Ints, Size
from scenetune.classes import Kind, distinct
from scenetune.detections import NO_ID, Detections
from scenetune.errors import OptionError, ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.drawn.album import Album
from scenetune.formats.drawn.shapes import Picture, Shape, corners, ignores_every_class, wanted_kinds
from scenetune.formats.labels import Labels
from scenetune.formats.numbering import Clip, Numbering, number_in
from scenetune.formats.sizes import at_size

_OWN_PREFIX = "from0_"  # says that the number after it counts from 0
_OPTION = "--labels-first-frame"


def labels_of(album: Album, path: StrPath, label: str | None, clip: Clip, first_frame: int | None) -> Labels:
    """Every picture is a labelled frame."""
    if not album.pictures:
        raise ScenetuneError(f"The label file {path} lists no image. Export it again.")
    wanted = wanted_kinds(album.kinds, label, path)
    frames = _frames(album.pictures, path, clip, first_frame)
    names = [picture.name for picture in album.pictures]
    by_name = all(name and not name.startswith(_OWN_PREFIX) for name in names) and clip.places_of(names) is None
    stated = [album.pictures[place].size_wh for place in np.argsort(frames).tolist()]
    return at_size(replace(boxes_of(album, frames, wanted, path), numbered_by_name=by_name), stated, clip.size_wh, path)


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
    names, ids = [picture.name for picture in pictures], np.array([picture.frame or 0 for picture in pictures])
    has_ids, first = pictures[0].frame is not None, 0 if all(name.startswith(_OWN_PREFIX) for name in names) else None
    if len(names) == 1 and not has_ids and not any(map(str.isdecimal, names[0])) and len(clip.images) <= 1:
        return ids
    if has_ids and clip.places_of(names) is None:
        # An id is a place in CVAT's task, which may hold only some of the frames. So a numbered name goes first.
        try:
            numbers = _distinct(np.array([number_in(name, path) for name in names]), path)
        except ScenetuneError:
            return _distinct(ids, path)
        offsets = set((numbers - ids).tolist())
        if len(offsets) == 1 and first_frame is None and (offset := min(offsets)) not in (0, 1):
            fact = f"{path} has {names[0][:80]!r} as its image {ids[0]}, so it does not show which frame that is."
            advice = f"Give the number in the name of the clip's first frame with {_OPTION}: {offset} if the ids hold."
            raise OptionError(fact, advice, _OPTION, [str(each) for each in sorted({0, 1, max(offset, 0)})])
        first = min(offsets) if offsets in ({0}, {1}) else first
    frames = Numbering(first, names).from_zero(np.arange(len(names)), path, clip, first_frame, _OPTION)
    return _distinct(frames, path)


def _distinct(frames: Ints, path: StrPath) -> Ints:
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
