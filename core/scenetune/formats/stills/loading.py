"""From label files to images with the boxes of one class. What cannot be used is counted, and stops nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from scenetune.arrays import Floats, Image, Mask, Size
from scenetune.classes import Kind, choose
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes
from scenetune.formats.drawn.frames import labels_of
from scenetune.formats.labels import Labels
from scenetune.formats.numbering import Clip
from scenetune.formats.stills.finding import Entry, ImageFinder, read_entries
from scenetune.formats.stills.folders import files_in
from scenetune.formats.stills.yolo_text import FRACTIONS
from scenetune.threads import map_threaded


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


def read_stills(path: StrPath, label: str | None = None, images: StrPath | None = None) -> StillSet:
    """`label` is a class's name or number. `images` is their folder, if they are not near the labels."""
    path = Path(path)
    entries = read_entries(path)
    name = _chosen_class(entries, label, path)
    labels = labels_of([replace(each.picture, frame=at) for at, each in enumerate(entries)], path, name or None, Clip())
    finder = ImageFinder(path, None if images is None else Path(images))
    files = [finder.find(entry) for entry in entries]
    sources = [file or entry.embedded for entry, file in zip(entries, files, strict=True)]
    counts: Counter[str] = Counter()
    stills = []
    for number, (source, size_wh) in enumerate(zip(sources, map_threaded(_size_of, sources), strict=True)):
        if source and size_wh:
            rows = labels.boxes.rows_in(range(number, number + 1))
            stills.append(
                _still(entries[number], source, size_wh, labels.boxes.xyxy[rows], labels.ignored[rows], counts)
            )
        else:
            counts[f"Images that {'cannot be decoded' if source else 'were not found'}, left out"] += 1
    if not stills:
        raise ScenetuneError(
            f"None of the images of {path}, such as {entries[0].picture.name}, was found and decoded in {finder.root}. "
            "Name their folder with --images."
        )
    if path.is_dir():
        counts["Images with no label file, left out"] = len(
            {file.resolve() for file in finder.images} - {file.resolve() for file in files if file}
        )
    return StillSet(
        stills, name, list(labels.warnings) + [f"{what}: {count}." for what, count in counts.items() if count]
    )


def read_backgrounds(folder: StrPath) -> StillSet:
    """Pictures that do not show the object."""
    files = files_in(Path(folder))
    sizes = map_threaded(_size_of, files)
    stills = [Still(file.name, partial(_decoded, file), size) for file, size in zip(files, sizes, strict=True) if size]
    if not stills:
        raise ScenetuneError(f"{folder} is not a folder with pictures. Check the path.")
    broken = len(files) - len(stills)
    return StillSet(stills, "", [f"Pictures in {folder} that cannot be decoded, left out: {broken}."] * bool(broken))


def as_labels(stills: Sequence[Still]) -> Labels:
    """For evaluation, with each image as a frame."""
    parts = [(number, boxes) for number, still in enumerate(stills) for boxes in (still.xyxy, still.ignored)]
    boxes = Detections.concatenate([Detections(xyxy, frames=number) for number, xyxy in parts])
    ignored = np.repeat(np.arange(len(parts)) % 2 == 1, [len(xyxy) for _, xyxy in parts])
    return Labels.of(boxes, ignored, np.arange(len(stills)))


def _chosen_class(entries: list[Entry], label: str | None, path: Path) -> str:
    """Classes that have only names are numbered in alphabetical order."""
    shapes = (shape for entry in entries for shape in entry.picture.shapes)
    found = {shape.kind for shape in shapes if shape.form != "line" and not shape.ignores_every_class}
    found = found - {Kind()} or found
    kinds = sorted(found, key=lambda kind: (kind.number or 0, kind.name or ""))
    unnumbered = all(kind.number is None for kind in kinds)
    listed = [Kind(place, kind.name) for place, kind in enumerate(kinds)] if unnumbered else kinds
    if label is None and len(kinds) > 1:
        raise ScenetuneError(
            f"{path} has several classes. Choose from {', '.join(map(str, listed[:20]))} with --label."
        )
    if not kinds:
        raise ScenetuneError(f"{path} has no boxes. Label some objects first.")
    chosen = kinds[choose(listed, label, path, "--label")[0]]
    return chosen.name or ("" if chosen.number is None else str(chosen.number))


def _still(
    entry: Entry, source: Path | bytes, size_wh: Size, xyxy: Floats, ignored: Mask, counts: Counter[str]
) -> Still:
    stated, size = entry.picture.size_wh or size_wh, np.tile(size_wh, 2)
    xyxy = xyxy * (size / np.tile(stated, 2))
    inside = xyxy.clip(0, size)
    visible = (inside[:, 2:] > inside[:, :2]).all(axis=1)
    counts["Images of another size than stated, whose boxes were scaled"] += stated not in (size_wh, FRACTIONS)
    counts["Boxes wholly outside their image, left out"] += int((~visible).sum())
    counts["Boxes that leave their image, kept as they are"] += int((abs(xyxy - inside)[visible] > 1).any(axis=1).sum())
    name = source.name if isinstance(source, Path) and stated == FRACTIONS else entry.picture.name
    return Still(name, partial(_decoded, source), size_wh, xyxy[visible & ~ignored], xyxy[visible & ignored])


def _decoded(source: Path | bytes) -> Image:
    data = source if isinstance(source, bytes) else read_bytes(source, "image")
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    if image is None:
        raise ScenetuneError(f"Cannot decode {source if isinstance(source, Path) else 'an image'}. Replace it.")
    return image


def _size_of(source: Path | bytes | None) -> Size | None:
    try:
        return None if source is None else _decoded(source).shape[1::-1]
    except (ScenetuneError, cv2.error):
        return None
