"""The CAVIAR project's XML labels: a centre and a size for each person on each frame."""

from xml.etree import ElementTree

import numpy as np

from scenetune.detections import NO_ID, Detections
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes
from scenetune.formats.labels import MAX_FRAMES, Labels


def read_labels(path: StrPath) -> Labels:
    """The frames that the file lists are labelled. Boxes around groups are left out."""
    data = read_bytes(path, "label file")
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ScenetuneError(f"The label file {path} is not valid XML: {error}. Repair or export it again.") from error
    frames, rows = [], []
    for place, node in enumerate(root.iterfind(".//{*}frame"), 1):
        try:
            frames.append(_whole(node.attrib["number"], least=0))
            if len(node) and node.find("{*}objectlist") is None:
                raise ValueError("it has no <objectlist>")
            for person in node.iterfind("{*}objectlist/{*}object"):
                track = _whole(person.get("id", str(NO_ID)), least=NO_ID)
                rows += [(frames[-1], track, *_centre_and_size(box)) for box in person.iterfind("{*}box")]
        except (KeyError, ValueError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            frame = node.get("number", f"element {place}")
            raise ScenetuneError(f"Cannot use frame {frame} of {path}: {fault}. Correct or remove it.") from error
    if not frames:
        raise ScenetuneError(f"{path} is not a CAVIAR label file: it has no <frame>. Choose CAVIAR or MOTChallenge.")
    table = np.array(rows).reshape(-1, 6)
    boxes = Detections.from_centres(table[:, 2:4], table[:, 4], table[:, 5], frames=table[:, 0], ids=table[:, 1])
    return Labels.of(boxes, frames=frames)


def _whole(text: str, least: int) -> int:
    if not least <= int(text) <= MAX_FRAMES:
        raise ValueError(f"{text} is not from {least} to {MAX_FRAMES}")
    return int(text)


def _centre_and_size(box: ElementTree.Element) -> list[float]:
    values = [float(box.attrib[name]) for name in ("xc", "yc", "w", "h")]
    if not all(abs(value) < 1e7 for value in values) or min(values[2:]) < 0:
        raise ValueError("a box has a negative size or an impossible place")
    return values
