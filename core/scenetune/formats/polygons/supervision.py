"""The JSON of supervision's examples: a list of polygons, each a list of [x, y] in pixels."""

import json

import numpy as np
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.formats.polygons.parts import Choices, Export, Imported


def read(content: object, path: StrPath, choices: Choices) -> Imported:
    try:
        polygons = TypeAdapter(list[list[tuple[FiniteFloat, FiniteFloat]]]).validate_python(content)
    except ValidationError as error:
        raise ScenetuneError(f"{path} is not a list of polygons of [x, y] points. {describe(error)}") from error
    size_wh = choices.size_for(path)
    found = Imported(path, size_wh)
    for number, points in enumerate(polygons, 1):
        found.add(f"Polygon {number}", np.reshape(points, (-1, 2)) / size_wh)
    return found


def write(export: Export) -> str:
    export.keep_plain_tests("a default PolygonZone")
    excludes = export.keep_one_kind("the list has no kinds, and holds the exclusions")
    width, height = export.choices.size_for("The scene")
    rows = [json.dumps(points.tolist()) for _, points in export.placed((width, height))]
    export.losses.append(
        f"The list has no names, kinds or frame size. Its pixels are for {width}x{height}; "
        f"{'drop' if excludes else 'keep only'} the boxes that trigger any zone."
    )
    return "[\n" + ",\n".join(f"  {row}" for row in rows) + "\n]\n"
