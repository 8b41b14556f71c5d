"""COCO's annotation file."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, FiniteFloat, NonNegativeFloat, NonNegativeInt, ValidationError

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.formats.drawn.shapes import Picture, Shape, corners


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: NonNegativeInt = 0
    height: NonNegativeInt = 0


class _Category(BaseModel):
    id: int
    name: str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, NonNegativeFloat, NonNegativeFloat]
    iscrowd: bool = False
    ignore: bool = False
    track_id: int = NO_ID


class _File(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def recognises(content: object) -> bool:
    return isinstance(content, dict) and "images" in content and "annotations" in content


def read(content: object, path: StrPath) -> list[Picture]:
    """Crowds are ignored boxes."""
    try:
        file = _File.model_validate(content)
        names = {category.id: category.name for category in file.categories}
        pictures = {
            image.id: Picture(image.file_name, (image.width, image.height) if image.width * image.height else None)
            for image in file.images
        }
        for box in file.annotations:
            if box.image_id not in pictures:
                raise ValueError(f"an annotation is on image {box.image_id!r}, which is not listed")
            left, top, width, height = box.bbox
            kind, points = (
                Kind(box.category_id, names.get(box.category_id)),
                corners([left, top, left + width, top + height]),
            )
            pictures[box.image_id].shapes.append(Shape(kind, "box", points, box.iscrowd or box.ignore, box.track_id))
    except ValueError as error:
        fault = describe(error) if isinstance(error, ValidationError) else f"{error}."
        raise ScenetuneError(f"Cannot use the COCO file {path}: {fault} Correct it or export it again.") from error
    return list(pictures.values())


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
