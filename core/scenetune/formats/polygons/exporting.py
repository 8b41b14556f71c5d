"""Writing a scene's polygons for another tool."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scenetune.classes import usual_name
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, replacing
from scenetune.formats.polygons import annotators, deepstream, frigate, supervision
from scenetune.formats.polygons.parts import Choices, Export
from scenetune.formats.receipts import exporting
from scenetune.scene import Scene, reference

TARGETS: dict[str, Callable[[Export], str]] = {
    "frigate": partial(frigate.write, syntax="0.18"),
    "frigate-0.14": partial(frigate.write, syntax="0.14"),
    "frigate-0.13": partial(frigate.write, syntax="0.13"),
    "deepstream": deepstream.write,
    "labelme": annotators.write_labelme,
    "cvat": annotators.write_cvat,
    "supervision": supervision.write,
}


def export_polygons(scene: Scene, target: str, path: StrPath, choices: Choices | None = None) -> list[str]:
    """Returns what the target cannot express, as sentences. The size and the picture default to the scene's."""
    if target not in TARGETS:
        raise ScenetuneError(f"There is no format {target!r}. Choose from {', '.join(TARGETS)}.")
    choices = choices or Choices()
    picture = choices.picture
    size_wh = choices.size_wh or (scene.reference_size if picture is None else (picture.shape[1], picture.shape[0]))
    if picture is None and scene.reference_picture:
        picture = reference.decode(scene.reference_picture)
    zones = [zone if scene.sanity.enabled else zone.edit({"enabled": False}) for zone in scene.zones]
    export = Export(zones, replace(choices, size_wh=size_wh, picture=picture, scene_class=scene.outside.body_class))
    text = TARGETS[target](export)
    # Another camera's or class's polygons would not be written back.
    camera = f"camera {choices.camera}" if choices.camera else "the default camera"
    subject = f"polygons for {camera} and class {choices.label or usual_name(scene.outside.body_class)}"
    with exporting(path, subject), replacing(path) as scratch:
        scratch.write_bytes(text.encode())
    nothing = [] if scene.zones else ["The scene has no polygons, so the file has none."]
    return [*nothing, *export.losses, "Thresholds, perspective, fusion and streaks stay in the scene."]
