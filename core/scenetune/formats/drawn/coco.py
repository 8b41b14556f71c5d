"""COCO's annotation file."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, FiniteFloat, NonNegativeInt, ValidationError

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.formats.drawn.shapes import Picture, Shape, corners


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # ids come as numbers and as text, even in one file


class _Image(_Entry):
    id: str
    file_name: str
    width: NonNegativeInt | None = None
    height: NonNegativeInt | None = None


class _Category(_Entry):
    id: str
    name: str | None = None


class _Annotation(_Entry):
    image_id: str
    category_id: str = ""
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | tuple[()] | None = None
    iscrowd: bool | None = None
    ignore: bool | None = None
    track_id: int = NO_ID


class _File(_Entry):
    images: list[_Image]
    annotations: list[_Annotation] | None = None
    categories: list[_Category] | None = None


def recognises(content: object) -> bool:
    return isinstance(content, dict) and "images" in content


def read(content: object, path: StrPath) -> list[Picture]:
    """Crowds are ignored boxes. An annotation with no box, or a negative size, has no area."""
    try:
        file = _File.model_validate(content)
        names = {category.id: category.name for category in file.categories or ()}
        pictures = {
            image.id: Picture(image.file_name, (image.width, image.height) if image.width and image.height else None)
            for image in file.images
        }
        for box in file.annotations or ():
            if box.image_id not in pictures:
                raise ValueError(f"image {box.image_id} has a box and is not listed")
            left, top, width, height = box.bbox or (0, 0, 0, 0)
            points = corners([left, top, left + max(width, 0), top + max(height, 0)])
            kind, ignored = Kind.of(box.category_id, names.get(box.category_id)), bool(box.iscrowd or box.ignore)
            pictures[box.image_id].shapes.append(Shape(kind, "box", points, ignored, box.track_id))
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
