"""COCO's annotation file."""

import json
from array import array
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.columns import EntryError, Four, TrackNumber, columns_of
from scenetune.formats.drawn.album import Album
from scenetune.formats.drawn.shapes import Picture

# Ids come as numbers and as text, even in one file.
Id = Annotated[int | str, Field(union_mode="left_to_right")]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]


class _Images(BaseModel):
    id: list[Id]
    file_name: list[Name]
    width: list[NonNegativeInt | None]
    height: list[NonNegativeInt | None]


class _Categories(BaseModel):
    id: list[Id]
    name: list[Name | None]


class _Annotations(BaseModel):
    image_id: list[Id]
    category_id: list[Id | None]
    bbox: list[Annotated[Four | tuple[()], Field(union_mode="left_to_right")] | None]
    iscrowd: list[bool | None]
    ignore: list[bool | None]
    track_id: list[TrackNumber | None]


def recognises(content: object) -> bool:
    return isinstance(content, dict) and "images" in content


def read(content: dict[str, Any], path: StrPath) -> Album:
    """Crowds are ignored boxes. An annotation with no box, or a negative size, has no area."""
    images, boxes = _listed(content, "images", _Images, path), _listed(content, "annotations", _Annotations, path)
    pictures = {
        number: Picture(name, (width, height) if width and height else None)
        for number, name, width, height in zip(images.id, images.file_name, images.width, images.height, strict=True)
    }
    place_of = {number: place for place, number in enumerate(pictures)}
    if unlisted := set(boxes.image_id) - place_of.keys():
        raise _unusable(path, f"image {min(map(str, unlisted))} has a box and is not listed")
    names = category_names(content, path)
    kind_of = {number: Kind.of(number, names.get(number)) for number in set(boxes.category_id)}
    xywh = np.fromiter(
        chain.from_iterable([box or (0, 0, 0, 0) for box in boxes.bbox]), float, 4 * len(boxes.bbox)
    ).reshape(-1, 4)
    return Album(
        list(pictures.values()),
        list(map(place_of.__getitem__, boxes.image_id)),
        array("d", np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:].clip(0)]).tobytes()),
        list(map(kind_of.__getitem__, boxes.category_id)),
        [crowd or ignore or False for crowd, ignore in zip(boxes.iscrowd, boxes.ignore, strict=True)],
        [NO_ID if track is None else track for track in boxes.track_id],
    )


def image_names(content: dict[str, Any], path: StrPath) -> dict[int | str, str]:
    images = _listed(content, "images", _Images, path)
    return dict(zip(images.id, images.file_name, strict=True))


def category_names(content: dict[str, Any], path: StrPath) -> dict[int | str | None, str | None]:
    categories = _listed(content, "categories", _Categories, path)
    return dict(zip(categories.id, categories.name, strict=True))


def _listed[Columns: BaseModel](content: dict[str, Any], key: str, model: type[Columns], path: StrPath) -> Columns:
    entries = content.get(key) or []
    if not isinstance(entries, list):
        raise _unusable(path, f"{key} is not a list")
    try:
        return columns_of(entries, model)
    except EntryError as error:
        raise _unusable(path, f"in entry {error.place + 1} of {key}, {error}") from error


def _unusable(path: StrPath, fault: str) -> ScenetuneError:
    return ScenetuneError(f"Cannot use the COCO file {path}: {fault}. Correct it or export it again.")


def write(pictures: Sequence[Picture]) -> str:
    """An image's id is its frame, counted from 1."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories: dict[str | None, int] = {}
    for picture in pictures:
        width, height = picture.size_wh or (0, 0)
        number = (picture.frame or 0) + 1
        images.append({"id": number, "file_name": picture.name, "width": width, "height": height})
        for shape in picture.shapes:
            left, top, right, bottom = shape.xyxy.tolist()
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": categories.setdefault(shape.kind.name, len(categories) + 1),
                    "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
                    "area": round((right - left) * (bottom - top), 2),
                    "iscrowd": int(shape.ignored),
                    "track_id": shape.track,
                }
            )
    listed = [{"id": number, "name": name} for name, number in categories.items()]
    content = {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": listed}
    return json.dumps(content, ensure_ascii=False) + "\n"
