"""Polygons as the shapes of labelme and CVAT."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.files import StrPath
from scenetune.formats.drawn import Picture, Shape, cvat, labelme
from scenetune.formats.drawn.shapes import wanted_kinds
from scenetune.formats.polygons.parts import Choices, Export, Imported, own_settings
from scenetune.limits import checked_size


def read(pictures: Sequence[Picture], path: StrPath, choices: Choices) -> Imported:
    """Each shape once, for the whole clip: a track counts by its first shape. A box that moves is a label."""
    kinds = (shape.kind for picture in pictures for shape in picture.shapes if shape.form != "line")
    wanted = None if choices.label is None else wanted_kinds(kinds, choices.label, path)
    tracks: dict[object, tuple[Picture, Shape]] = {}
    moving: set[object] = set()
    for picture in pictures:
        for shape in picture.shapes:
            in_video = shape.track != NO_ID and not picture.name and picture.frame is not None
            key: object = shape.track if in_video else (shape.kind, shape.points.tobytes(), str(shape.settings))
            _, first = tracks.setdefault(key, (picture, shape))
            if shape.form == "box" and not np.array_equal(shape.points, first.points):
                moving.add(key)
    found, left_out = Imported(path, (pictures[0].size_wh if pictures else None) or choices.size_wh), Counter[str]()
    for key, (picture, shape) in tracks.items():
        if shape.form == "line" or key in moving:
            left_out["lines, points and two-point polygons" if shape.form == "line" else "moving boxes"] += 1
        elif wanted is None or shape.kind in wanted:
            name = shape.kind.name or f"Polygon {len(found.zones) + 1}"
            found.add(name, shape.points / choices.size_for(path, picture.size_wh), shape.settings)
    found.notes += [f"{count} {what} are left out." for what, count in left_out.items()]
    return found


def _picture(export: Export, tool: str) -> Picture:
    size_wh = export.choices.size_for("The scene")
    shapes = [
        Shape(Kind(name=zone.name), "area", np.array(zone.points) * size_wh, settings=own_settings(zone))
        for zone in export.zones
    ]
    if any(shape.settings for shape in shapes):
        export.losses.append(f"{tool} shows only names and outlines. The other settings ride along for an import.")
    return Picture("frame.jpg", size_wh, shapes, 0)


def write_labelme(export: Export) -> str:
    """labelme opens no file without its image."""
    picture, image = _picture(export, "labelme"), export.choices.picture
    if image is None:
        image = np.full((1, 1, 3), 128, np.uint8)
        export.losses.append("The scene has no picture, so labelme shows grey. Give the footage with --picture.")
    image = cv2.resize(image, checked_size(export.choices.size_for("The scene"), "the export"))
    return labelme.write(picture, cv2.imencode(".jpg", image)[1].tobytes())


def write_cvat(export: Export) -> str:
    export.losses.append("The polygons are on frame 0. The CVAT task needs a label with each polygon's name.")
    return cvat.write([_picture(export, "CVAT")], as_video=True)
