"""Reading another tool's polygons."""

from pathlib import Path

import numpy as np

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.documents import read_json, read_xml
from scenetune.formats.drawn import cvat, labelme
from scenetune.formats.polygons import annotators, deepstream, frigate, supervision
from scenetune.formats.polygons.parts import Choices, Imported
from scenetune.scene import Scene, Zone

_SAME_PLACE = 0.002  # of the frame; the formats round to less


def import_polygons(path: StrPath, choices: Choices | None = None) -> Imported:
    """Each is an exclusion, unless its format says otherwise. Nothing else is taken from the file."""
    found = _read(path, choices or Choices())
    if not found.zones:
        raise ScenetuneError(" ".join([f"{path} has no polygon to import.", *found.notes[:3], "Choose another file."]))
    return found


def _read(path: StrPath, choices: Choices) -> Imported:
    ending = Path(path).suffix.lower()
    if ending in (".yml", ".yaml"):
        return frigate.read(path, choices)
    if ending in (".txt", ".ini", ".cfg", ".conf"):
        return deepstream.read(path, choices)
    if ending == ".json":
        content = read_json(path, "polygon file")
        if labelme.recognises(content):
            return annotators.read([labelme.read(content, path)], path, choices)
        if isinstance(content, list):
            return supervision.read(content, path, choices)
    elif ending in (".xml", ".zip") and cvat.recognises(root := read_xml(path, "polygon file")):
        return annotators.read(cvat.read(root, path), path, choices)
    raise ScenetuneError(
        f"{path} is in no format of polygons that Scenetune reads. "
        "Use Frigate (.yml), DeepStream (.txt), labelme or supervision (.json), or CVAT (.xml, .zip)."
    )


def with_polygons(scene: Scene, found: Imported) -> Scene:
    """The scene with those of the polygons that it lacks, and their frame size if it has none."""
    new = [zone for zone in found.zones if not any(_is_same(zone, held) for held in scene.zones)]
    return scene.edit({"zones": [*scene.zones, *new], "reference_size": scene.reference_size or found.size_wh})


def _is_same(first: Zone, second: Zone) -> bool:
    alike = (first.kind, len(first.points)) == (second.kind, len(second.points))
    return alike and np.allclose(first.points, second.points, atol=_SAME_PLACE)
