"""Frigate's object masks and zones, in the syntaxes of 0.13, of 0.14 to 0.17, and of 0.18."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import yaml

from scenetune.arrays import Array, Floats, Size
from scenetune.classes import usual_name
from scenetune.errors import OptionError, OptionNote, ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.polygons.parts import Choices, Export, Imported, keys_for, quoted
from scenetune.formats.yaml_files import read_yaml

Syntax = Literal["0.13", "0.14", "0.18"]

_THOUSANDTHS = (1000, 1000)


class _Text(str):
    """Written in quotes, which every version of YAML reads as text."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(_Text, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), '"'))


def read(path: StrPath, choices: Choices) -> Imported:
    config = read_yaml(path, "Frigate file")
    camera = _camera(config, path, choices.camera)

    def setting(*keys: str) -> Any:
        """A camera's own value replaces the global one, except that maps are merged."""
        own, shared = _at(camera, *keys), _at(config, *keys)
        return shared | own if isinstance(own, dict) and isinstance(shared, dict) else shared if own is None else own

    sides = [str(setting("detect", side)) for side in ("width", "height")]
    stated = (int(sides[0]), int(sides[1])) if all(side.isdecimal() and int(side) for side in sides) else None
    filters = setting("objects", "filters")
    classes = list(map(str, filters)) if isinstance(filters, dict) else []
    found, label = Imported(path, stated or choices.size_wh), _label(choices, sorted({*classes, "person", "car"}))

    def add(name: str, coordinates: object, settings: dict[str, Any]) -> None:
        points = _fractions(coordinates, f"{quoted(name)} in {path}", choices, stated)
        same = [zone for zone in found.zones if np.array_equal(zone.points, points.round(6)) and zone.enabled]
        if "kind" in settings or not any(zone.kind == "exclude" for zone in same):
            found.add(name, points, settings)

    sources = {f"{label} mask": ("objects", "filters", label, "mask"), "Object mask": ("objects", "mask")}
    if choices.motion_masks:
        sources["Motion mask"] = ("motion", "mask")
    elif setting("motion", "mask"):
        fact = "Motion masks are left out, since they drop no object."
        found.notes.append(OptionNote.of(fact, "--motion-masks takes them.", "--motion-masks"))
    for title, keys in sources.items():
        for name, coordinates, enabled in _masks(setting(*keys), title):
            add(name, coordinates, {"enabled": enabled})
    for other in classes:
        if other != label and _at(filters, other, "mask"):
            fact = f"The masks for {quoted(other)} are left out."
            found.notes.append(OptionNote.of(fact, "--label chooses the class.", "--label"))

    required, alerting = (_names(setting("review", "alerts", key)) for key in ("required_zones", "labels"))
    zones = camera.get("zones")
    for key, zone in zones.items() if isinstance(zones, dict) else ():
        name, enabled = _name(zone, key), key in required and _is_enabled(zone)
        applies = all(label in names for names in (_names(_at(zone, "objects")), alerting) if names)
        add(name, _at(zone, "coordinates"), {"kind": "keep-only", "enabled": enabled and applies})
        if enabled and not applies:
            fact = f"The zone {quoted(name)} is not for {quoted(label)}, so it is switched off."
            found.notes.append(OptionNote.of(fact, "--label chooses the class.", "--label"))
        elif not enabled:
            found.notes.append(
                f"The zone {quoted(name)} drops nothing in Frigate, so it is keep-only and switched off."
            )
    return found


def _label(choices: Choices, offered: Sequence[str] = ()) -> str:
    label = choices.label or usual_name(choices.scene_class)
    if label.isdecimal() and not choices.label:
        fact = f"The scene's class is the number {label}, and Frigate needs its name."
        if offered:
            raise OptionError(fact, "Give it with --label.", "--label", offered)
        raise ScenetuneError(f"{fact} Give it as the export's class (--label).")
    return label


def _names(value: object) -> list[str]:
    """A list, or one text with commas."""
    names = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [name for name in (str(name).strip() for name in names) if name]


def _camera(config: object, path: StrPath, wanted: str | None) -> dict[str, Any]:
    cameras = _at(config, "cameras")
    if cameras is None and isinstance(config, dict) and config.keys() & {"objects", "zones", "motion"}:
        return config  # one camera's settings, cut out of a larger file
    if not isinstance(cameras, dict) or not cameras:
        raise ScenetuneError(f"{path} has no cameras. Choose Frigate's config.yml.")
    if wanted is None and len(cameras) == 1:
        (wanted,) = cameras
    if wanted not in cameras:
        fault = "several cameras" if wanted is None else f"no camera {quoted(wanted)}"
        names = list(map(str, cameras))
        raise OptionError(f"{path} has {fault}.", f"Choose from {', '.join(names)} with --camera.", "--camera", names)
    return cameras[wanted] if isinstance(cameras[wanted], dict) else {}


def _at(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _name(entry: object, key: object) -> str:
    name = _at(entry, "friendly_name")
    return name if name and isinstance(name, str) else str(key)


def _is_enabled(entry: object) -> bool:
    value = _at(entry, "enabled")
    return not (isinstance(value, str) and value.lower() in ("false", "no", "off", "0"))


def _masks(value: object, title: str) -> Iterator[tuple[str, object, bool]]:
    if isinstance(value, dict):
        yield from ((_name(mask, key), _at(mask, "coordinates"), _is_enabled(mask)) for key, mask in value.items())
    elif value:
        masks = value if isinstance(value, list) else [value]
        yield from ((f"{title} {number}", mask, True) for number, mask in enumerate(masks, 1) if mask)


def _fractions(coordinates: Any, owner: str, choices: Choices, stated: Size | None) -> Floats:
    """A zone may be a list of points. Whole numbers above 1 are pixels."""
    try:
        text = ",".join(coordinates) if isinstance(coordinates, list) else coordinates
        points = np.array(text.strip(" ,\n").split(","), float).reshape(-1, 2)
    except ValueError, TypeError, AttributeError:
        raise ScenetuneError(f"The coordinates of {owner} are not x,y pairs of numbers. Correct them.") from None
    if np.isfinite(points).all() and points.max() > (2 if (points % 1).any() else 1):
        return np.asarray(points / choices.size_for(f"{owner} is in pixels, and the file", stated))
    return points


def write(export: Export, syntax: Syntax) -> str:
    camera, label = export.choices.camera or "camera", _label(export.choices)
    export.keep_plain_tests("Frigate", keeps_disabled=syntax == "0.18")
    size_wh = export.choices.size_for("The scene") if syntax == "0.13" else None
    placed = export.placed(size_wh or _THOUSANDTHS)
    masks: dict[str, dict[str, object]] = {}
    zones: dict[str, dict[str, object]] = {}
    notes = [f"For Frigate {'0.14 to 0.17' if syntax == '0.14' else syntax}. Merge it into your camera's settings."]
    required = []
    for key, (zone, points) in zip(keys_for((zone.name for zone, _ in placed), [camera]), placed, strict=True):
        entry: dict[str, object] = {"coordinates": _coordinates(points, in_pixels=size_wh is not None)}
        if syntax == "0.18":
            entry = {"friendly_name": _Text(zone.name), "enabled": zone.enabled} | entry
        elif zone.kind == "exclude":
            notes.append(f"Mask {len(masks) + 1} is {quoted(zone.name)}.")
        (masks if zone.kind == "exclude" else zones)[_Text(key)] = entry
        if zone.kind == "keep-only" and zone.enabled:
            required.append(_Text(key))

    settings: dict[str, object] = {"detect": {"width": size_wh[0], "height": size_wh[1]}} if size_wh else {}
    if masks:
        mask = masks if syntax == "0.18" else [entry["coordinates"] for entry in masks.values()]
        settings["objects"] = {"filters": {_Text(label): {"mask": mask}}}
    if zones:
        settings["zones"] = zones
        export.losses.append("Keep-only polygons become zones, which can limit alerts but drop no box.")
    if required and syntax != "0.13":
        settings["review"] = {"alerts": {"required_zones": required}}
    if placed and syntax != "0.18":
        export.losses.append("This syntax has no free names. Masks' names are in comments, and zones' are simplified.")
    if size_wh:
        notes.append("Coordinates are pixels of the detect stream, which must have the size below.")
    text = yaml.dump({"cameras": {_Text(camera): settings}}, Dumper=_Dumper, sort_keys=False, width=10**9)
    return "".join(f"# {note}\n" for note in [*notes, *export.losses]) + text


def _coordinates(points: Array, in_pixels: bool) -> _Text:
    """Frigate compares each value with "1.0" as text, so it takes 1.000 for a pixel."""
    return _Text(",".join(f"{value if in_pixels else value / 1000:g}" for value in points.ravel().tolist()))
