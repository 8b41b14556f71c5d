"""From label files to images with the boxes of one class. What cannot be used is counted, and stops nothing."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.classes import Kind, choose
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes
from scenetune.formats.documents import uncollected
from scenetune.formats.drawn.frames import boxes_of
from scenetune.formats.drawn.shapes import object_kinds
from scenetune.formats.labels import Labels
from scenetune.formats.stills.finding import ImageFinder
from scenetune.formats.stills.folders import files_in
from scenetune.formats.stills.reading import read_album
from scenetune.formats.stills.yolo_text import FRACTIONS
from scenetune.image_files import ENDINGS, decoded, stated_size
from scenetune.limits import checked_size
from scenetune.threads import map_threaded

_Source = Path | str  # an image's file, or its content in base64
_UNREADABLE = "Images that cannot be decoded, left out"


@dataclass(frozen=True)
class Still:
    name: str  # as the labels give it
    read: Callable[[], Image]
    size_wh: Size
    xyxy: Floats = field(default_factory=lambda: np.empty((0, 4)))
    ignored: Floats = field(default_factory=lambda: np.empty((0, 4)))  # finding these is neither right nor wrong


@dataclass(frozen=True)
class StillSet:
    stills: list[Still]
    label: str  # the class, or empty where the labels have none
    notes: list[str]  # what was left out or is unusual
    files: list[Path] = field(default_factory=list)  # that it was read from

    def decodable(self) -> StillSet:
        """Without images that are damaged after their header, which only decoding every one shows."""
        whole = [still for still, fine in zip(self.stills, map_threaded(_decodes, self.stills), strict=True) if fine]
        if not whole:
            raise ScenetuneError(f"No image, such as {self.stills[0].name}, can be decoded. Copy them again.")
        damaged = _notes(Counter({"Damaged images, left out": len(self.stills) - len(whole)}))
        return replace(self, stills=whole, notes=self.notes + damaged)


@uncollected()
def read_stills(path: StrPath, label: str | None = None, images: StrPath | None = None) -> StillSet:
    """`label` is a class's name or number. `images` is their folder, if they are not near the labels."""
    path = Path(path)
    album, label_files = read_album(path)
    kinds = _chosen_class(object_kinds(album.kinds), label, path)
    labels = boxes_of(album, np.arange(len(album.pictures)), set(kinds), path)
    finder = ImageFinder(path, None if images is None else Path(images))
    files = [finder.find(picture.name, file) for picture, file in zip(album.pictures, label_files, strict=True)]
    sources = [file or picture.embedded for picture, file in zip(album.pictures, files, strict=True)]
    sizes = [_size_of(source) if source else None for source in sources]
    if not any(sizes):
        raise ScenetuneError(
            f"None of the images of {path}, such as {album.pictures[0].name}, was found and decoded in {finder.root}. "
            "Name their folder with --images."
        )
    counts = Counter(
        _UNREADABLE if source else "Images that were not found, left out"
        for source, size_wh in zip(sources, sizes, strict=True)
        if not size_wh
    )
    labels = _fitted(labels, [picture.size_wh for picture in album.pictures], sizes, counts)
    places = range(len(sizes))
    objects, ignored = (
        np.split(boxes.xyxy.astype(float), boxes.frame_starts(places)[1:-1])
        for boxes in (labels.boxes[~labels.ignored], labels.boxes[labels.ignored])
    )
    stills = []
    for place, picture, source, size_wh in zip(places, album.pictures, sources, sizes, strict=True):
        if source and size_wh:
            name = source.name if isinstance(source, Path) and picture.size_wh == FRACTIONS else picture.name
            stills.append(Still(name, partial(_decoded, source, size_wh), size_wh, objects[place], ignored[place]))
    found = list(filter(None, files))
    if path.is_dir():
        counts["Images with no label file, left out"] = _count_others(finder.images, found)
    name = kinds[0].name or ("" if kinds[0].number is None else str(kinds[0].number))
    return StillSet(stills, name, [*labels.warnings, *_notes(counts)], [*dict.fromkeys(label_files), *found])


def read_backgrounds(folder: StrPath) -> StillSet:
    """Pictures that do not show the object."""
    files = files_in(Path(folder), ENDINGS)
    stills = [Still(file.name, partial(_decoded, file, size), size) for file in files if (size := _size_of(file))]
    if not stills:
        raise ScenetuneError(f"{folder} is not a folder with pictures. Check the path.")
    broken = Counter({f"Pictures in {folder} that cannot be decoded, left out": len(files) - len(stills)})
    return StillSet(stills, "", _notes(broken), files)


def as_labels(stills: Sequence[Still]) -> Labels:
    """For evaluation, with each image as a frame."""
    parts = [(number, boxes) for number, still in enumerate(stills) for boxes in (still.xyxy, still.ignored)]
    boxes = Detections.concatenate([Detections(xyxy, frames=number) for number, xyxy in parts])
    ignored = np.repeat(np.arange(len(parts)) % 2 == 1, [len(xyxy) for _, xyxy in parts])
    return Labels.of(boxes, ignored, np.arange(len(stills)))


def _chosen_class(found: list[Kind], label: str | None, path: Path) -> list[Kind]:
    """In all its spellings. Classes that have only names are numbered in alphabetical order."""
    if not found:
        raise ScenetuneError(f"{path} has no boxes. Label some objects first.")
    kinds = sorted(found, key=lambda kind: (kind.number or 0, kind.name or ""))
    unnumbered = all(kind.number is None for kind in kinds)
    listed = [Kind(place, kind.name) for place, kind in enumerate(kinds)] if unnumbered else kinds
    return [kinds[place] for place in choose(listed, label, path, "--label", usual=())]


def _fitted(labels: Labels, stated: list[Size | None], real: list[Size | None], counts: Counter[str]) -> Labels:
    """In each image's own pixels, without the boxes that it does not show."""
    pairs = [(told or size, size) if size else (FRACTIONS, (0, 0)) for told, size in zip(stated, real, strict=True)]
    told_wh, real_wh = np.tile(np.array(pairs, float), 2)[labels.boxes.frames].transpose(1, 0, 2)
    xyxy = labels.boxes.xyxy * (real_wh / told_wh)
    inside = xyxy.clip(0, real_wh)
    visible = (inside[:, 2:] > inside[:, :2]).all(axis=1)
    scaled = sum(told not in (size, FRACTIONS) for told, size in pairs)
    counts["Images of another size than stated, whose boxes were scaled"] = scaled
    counts["Boxes wholly outside their image, left out"] = int((~visible & (real_wh[:, 0] > 0)).sum())
    counts["Boxes that leave their image, kept as they are"] = int((abs(xyxy - inside)[visible] > 1).any(axis=1).sum())
    return replace(labels, boxes=labels.boxes.replace(xyxy=xyxy)[visible], ignored=labels.ignored[visible])


def _count_others(images: list[Path], used: list[Path]) -> int:
    others = set(images) - set(used)
    return len({file.resolve() for file in others} - {file.resolve() for file in used}) if others else 0


def _notes(counts: Counter[str]) -> list[str]:
    return [f"{what}: {count}." for what, count in counts.items() if count]


def _content(source: _Source) -> bytes:
    return read_bytes(source, "image") if isinstance(source, Path) else base64.b64decode(source)


def _name(source: _Source) -> object:
    return source if isinstance(source, Path) else "an embedded image"


def _size_of(source: _Source) -> Size | None:
    size_wh = None
    with suppress(OSError, ValueError):
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(_content(source)) as file:
            size_wh = stated_size(file)
        if size_wh is None and (image := decoded(_content(source), _name(source))) is not None:
            size_wh = image.shape[1], image.shape[0]
    return size_wh and checked_size(size_wh, _name(source))


def _decoded(source: _Source, size_wh: Size) -> Image:
    image = decoded(_content(source), _name(source))
    if image is None or image.shape[1::-1] != size_wh:
        raise ScenetuneError(f"Cannot decode {_name(source)}. Replace or remove it.")
    return image


def _decodes(still: Still) -> bool:
    with suppress(ScenetuneError):
        still.read()
        return True
    return False
