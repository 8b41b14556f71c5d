"""The CAVIAR project's XML labels: a centre and a size for each person on each frame."""

from xml.etree import ElementTree

import numpy as np

from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_COORDINATE, MAX_FRAMES, Labels

_BOX = ("xc", "yc", "w", "h")


def read(root: ElementTree.Element, path: StrPath) -> Labels:
    """The frames that the file lists are labelled. Boxes around groups are left out."""
    frames, rows = [], []
    for place, node in enumerate(root.iterfind(".//frame"), 1):
        try:
            frames.append(_whole(node.attrib["number"], least=0))
            if len(node) and node.find("objectlist") is None:
                raise ValueError("it has no <objectlist>")
            for person in node.iterfind("objectlist/object"):
                track = _whole(person.get("id", str(NO_ID)), least=NO_ID)
                rows += [(frames[-1], track, *_centre_and_size(box)) for box in person.iterfind("box")]
        except (KeyError, ValueError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            frame = node.get("number", f"element {place}")
            raise ScenetuneError(f"Cannot use frame {frame} of {path}: {fault}. Correct or remove it.") from error
    if not frames:
        raise ScenetuneError(f"{path} is not a CAVIAR label file: it has no <frame>. Choose CAVIAR or CVAT XML.")
    table = np.array(rows).reshape(-1, 6)
    boxes = Detections.from_centres(table[:, 2:4], table[:, 4], table[:, 5], frames=table[:, 0], ids=table[:, 1])
    return Labels.of(boxes, frames=frames)


def write(labels: Labels) -> str:
    """The format has no ignored boxes."""
    people, root = labels.boxes[~labels.ignored], ElementTree.Element("dataset", name="Scenetune")
    lists = {
        frame: ElementTree.SubElement(ElementTree.SubElement(root, "frame", number=str(frame)), "objectlist")
        for frame in labels.frames.tolist()
    }
    rows = np.column_stack([people.centres, people.widths, people.heights]).tolist()
    for frame, track, values in zip(people.frames.tolist(), people.ids.tolist(), rows, strict=True):
        place = {name: f"{round(value, 2):g}" for name, value in zip(_BOX, values, strict=True)}
        ElementTree.SubElement(ElementTree.SubElement(lists[frame], "object", id=str(track)), "box", place)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def _whole(text: str, least: int) -> int:
    if not least <= int(text) <= MAX_FRAMES:
        raise ValueError(f"{text} is not from {least} to {MAX_FRAMES}")
    return int(text)


def _centre_and_size(box: ElementTree.Element) -> list[float]:
    values = [float(box.attrib[name]) for name in _BOX]
    if not all(abs(value) < MAX_COORDINATE for value in values) or min(values[2:]) < 0:
        raise ValueError("a box has a negative size or an impossible place")
    return values
