"""labelme's JSON, one file for each image. X-AnyLabeling writes it too."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.formats.drawn.shapes import OWN_KEY, Picture, Shape, corners, ellipse


class _Shape(BaseModel):
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: str | None = None  # early versions knew only polygons
    group_id: int | None = None
    flags: dict[str, bool] | None = None
    difficult: bool = False
    settings: dict[str, Any] | None = Field(None, alias=OWN_KEY)


class _File(BaseModel):
    shapes: list[_Shape]
    path: str | None = Field(None, alias="imagePath")
    data: str | None = Field(None, alias="imageData")
    width: NonNegativeInt | None = Field(None, alias="imageWidth")
    height: NonNegativeInt | None = Field(None, alias="imageHeight")


def recognises(content: object) -> bool:
    return isinstance(content, dict) and "shapes" in content


def read(content: object, path: StrPath) -> Picture:
    try:
        file = _File.model_validate(content)
        shapes = [_shape(shape) for shape in file.shapes]
    except ValueError as error:
        fault = describe(error) if isinstance(error, ValidationError) else f"{error}."
        raise ScenetuneError(f"Cannot use the labelme file {path}: {fault} Correct it in labelme.") from error
    size_wh = (file.width, file.height) if file.width and file.height else None
    return Picture(file.path or Path(path).name, size_wh, shapes, embedded=file.data)


def _shape(stored: _Shape) -> Shape:
    points, form = np.array(stored.points), (stored.shape_type or "polygon").lower()
    ignored = stored.difficult or any(
        on and flag.lower().startswith("ignore") for flag, on in (stored.flags or {}).items()
    )
    facts = ignored, NO_ID if stored.group_id is None else stored.group_id, stored.settings
    kind = Kind(name=stored.label)
    if form in ("rectangle", "mask"):  # a mask's points are those of its bounding box
        return Shape(kind, "box", corners([points.min(axis=0), points.max(axis=0)]), *facts)
    if form == "circle":
        return Shape(kind, "area", ellipse(points[0], np.linalg.norm(points[-1] - points[0])), *facts)
    encloses = form in ("polygon", "oriented_rectangle", "rotation") and len(points) > 2
    return Shape(kind, "area" if encloses else "line", points, *facts)


def write(picture: Picture, jpeg: bytes | None = None) -> str:
    """Without `jpeg`, the image must lie beside the file."""
    shapes = [
        {
            "label": shape.kind.name,
            "points": (shape.xyxy.reshape(2, 2) if shape.form == "box" else shape.points).round(3).tolist(),
            "group_id": None if shape.track == NO_ID else shape.track,
            "description": "",
            "shape_type": "rectangle" if shape.form == "box" else "polygon",
            "flags": {"ignore": True} if shape.ignored else {},
        }
        | ({OWN_KEY: shape.settings} if shape.settings else {})
        for shape in picture.shapes
    ]
    width, height = picture.size_wh or (None, None)
    content: dict[str, object] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": picture.name,
        "imageData": jpeg and base64.b64encode(jpeg).decode(),
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
