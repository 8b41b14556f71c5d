"""YOLO's text files: one an image, with a class and a box or an outline in fractions on each line."""

from pathlib import Path

import numpy as np
import yaml

from scenetune.classes import Kind
from scenetune.formats.drawn.shapes import Picture, Shape, corners
from scenetune.formats.table import line_error, read_text

FRACTIONS = (1, 1)  # the size that the coordinates refer to
NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")


def class_names(folder: Path) -> dict[int, str]:
    """From a list or a data set's YAML file, here or up to two folders above. There need be none."""
    for place in (folder, *folder.resolve().parents[:2]):
        for file in sorted(place.iterdir()):
            if file.suffix == ".names" or file.name in NAME_LISTS:
                return dict(enumerate(line.strip() for line in read_text(file, "list of classes").splitlines()))
            if file.name in ("data.yaml", "dataset.yaml") and (names := names_in(file)):
                return names
    return {}


def names_in(file: Path) -> dict[int, str]:
    try:
        names = yaml.safe_load(read_text(file, "data set file")).get("names") or ()
        return {int(key): str(name) for key, name in (names.items() if isinstance(names, dict) else enumerate(names))}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise line_error(file, 1, "it is not YAML with a list of names. Repair or remove the file") from error


def yolo(path: Path, names: dict[int, str]) -> list[Picture]:
    """Nothing for a text file of another kind, such as a list of images or a README."""
    lines = [
        (number, line.replace(",", " " if "." in line else ".").split())
        for number, line in enumerate(read_text(path, "label file").splitlines(), 1)
        if line.strip(" \t\x1a") and not line.lstrip().startswith("#")
    ]
    if path.name in NAME_LISTS or (lines and not any(cells[0].removesuffix(".0").isdecimal() for _, cells in lines)):
        return []
    shapes = []
    for number, cells in lines:
        try:
            kind, *values = map(float, cells)
            if len(values) in (4, 5):  # a fifth is a detector's confidence
                x, y, width, height = values[:4]
                points = corners([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
            elif len(values) >= 6:
                points = np.reshape(values, (-1, 2))
            else:
                raise ValueError
            shapes.append(Shape(Kind(int(kind), names.get(int(kind)) or None), "box", points))
        except (ValueError, OverflowError):
            raise line_error(path, number, "it is not a class, a centre and a size. Correct or remove it") from None
        if abs(points).max() > 3:
            raise line_error(path, number, "YOLO boxes are fractions of the image, not pixels. Convert them")
    return [Picture(path.name, FRACTIONS, shapes)]
