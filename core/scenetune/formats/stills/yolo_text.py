"""YOLO's text files: one an image, with a class and a box or an outline in fractions on each line."""

from pathlib import Path
from typing import NamedTuple

from scenetune.classes import Kind
from scenetune.errors import ScenetuneError, line_error
from scenetune.files import read_text
from scenetune.formats.drawn import Album, Picture
from scenetune.formats.yaml_files import read_yaml

FRACTIONS = (1, 1)  # the size that the coordinates refer to
_NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_FARTHEST = 3  # images; beyond this, they are pixels


class DataSet(NamedTuple):
    names: dict[int, str]
    has_key_points: bool = False  # they follow each box, and could pass for an outline


def data_set_of(folder: Path) -> DataSet:
    """From a list of names or a YAML file, here or up to two folders above. There need be none."""
    for place in (folder, *folder.resolve().parents[:2]):
        for name in sorted(file.name for file in place.iterdir()):
            if name.endswith(".names") or name in _NAME_LISTS:
                return DataSet(dict(enumerate(map(str.strip, read_text(place / name, "list of classes").splitlines()))))
            if name in ("data.yaml", "dataset.yaml") and (found := _described_in(place / name)).names:
                return found
    return DataSet({})


def _described_in(file: Path) -> DataSet:
    content = read_yaml(file, "data set file")
    try:
        names = content.get("names") or ()
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return DataSet({int(number): str(name) for number, name in numbered if name}, "kpt_shape" in content)
    except (AttributeError, TypeError, ValueError) as error:
        raise ScenetuneError(f"{file} has no list of names. Repair or remove the file.") from error


def add_yolo(album: Album, path: Path, data_set: DataSet) -> None:
    """Adds nothing for a text file of another kind, such as a list of images or a README."""
    lines = [
        (number, line.replace(",", " " if "." in line else ".").split())
        for number, line in enumerate(read_text(path, "label file").splitlines(), 1)
    ]
    lines = [(number, cells) for number, cells in lines if cells and cells[0][0] not in "#\x1a"]
    if path.name in _NAME_LISTS or (lines and not any(cells[0].removesuffix(".0").isdecimal() for _, cells in lines)):
        return
    album.pictures.append(Picture(path.name, FRACTIONS))
    for number, cells in lines:
        try:
            kind, *values = map(float, cells)
            xyxy = _bounds(values[:4] if data_set.has_key_points else values)
            album.add(Kind(int(kind), data_set.names.get(int(kind)) or None), xyxy)
        except ValueError, OverflowError:
            raise line_error(path, number, "it is not a class, a centre and a size. Correct or remove it") from None
        if max(xyxy) > _FARTHEST or min(xyxy) < -_FARTHEST:
            raise line_error(path, number, "YOLO boxes are fractions of the image, not pixels. Convert them")


def _bounds(values: list[float]) -> tuple[float, float, float, float]:
    if len(values) in (4, 5):  # a fifth is a detector's confidence
        x, y, width, height = values[:4]
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2
    if len(values) < 6 or len(values) % 2:
        raise ValueError
    xs, ys = values[::2], values[1::2]
    return min(xs), min(ys), max(xs), max(ys)
