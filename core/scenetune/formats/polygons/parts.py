"""What the polygon formats share."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import ValidationError

from scenetune.arrays import Array, Floats, Image, Size
from scenetune.errors import OptionError, ScenetuneError, describe
from scenetune.files import StrPath
from scenetune.scene import CHECKS, Zone, outline_fault
from scenetune.scene.zones import MAX_POLYGONS, MAX_VERTICES


@dataclass(frozen=True)
class Choices:
    """What a format may need to be told."""

    size_wh: Size | None = None  # the frame that pixels refer to
    camera: str | None = None  # Frigate's name for it, or DeepStream's stream number
    label: str | None = None  # the class: whose masks in Frigate, which shapes from an annotation tool
    motion_masks: bool = False  # take Frigate's as exclusions
    picture: Image | None = None  # a frame, for labelme to show
    scene_class: str | None = None  # what the scene looks for, which `label` overrides

    def size_for(self, owner: object, stated: Size | None = None) -> Size:
        if size_wh := stated or self.size_wh:
            return size_wh
        fact = f"{owner} does not tell the size of the frame."
        raise OptionError(fact, "Give it with --size, such as 1280x720.", "--size")


@dataclass
class Imported:
    path: StrPath
    size_wh: Size | None = None
    zones: list[Zone] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was left out or changed

    def add(self, name: str, fractions: ArrayLike, settings: dict[str, Any] | None = None) -> None:
        """An outline that crosses itself is cut into its loops, and one that encloses nothing is left out."""
        points = np.asarray(fractions, float).reshape(-1, 2)
        if len(self.zones) >= MAX_POLYGONS:
            raise ScenetuneError(f"{self.path} has more than {MAX_POLYGONS} polygons. Choose some with --label.")
        if not (abs(points - 0.5) <= 10.5).all():
            raise ScenetuneError(f"{quoted(name)} in {self.path} lies far outside the frame. Check the frame's size.")
        if len(points) > MAX_VERTICES:
            raise ScenetuneError(f"{quoted(name)} in {self.path} has more than {MAX_VERTICES} points. Simplify it.")
        points = without_repeats(points.round(6))
        fault = outline_fault(tuple(map(tuple, points.tolist())))
        outlines = [points] if fault is None else pieces_of(shapely.Polygon(points if len(points) > 2 else None))
        if fault:
            outcome = f"is cut into {len(outlines)}" if outlines else "is left out"
            self.notes.append(f"{quoted(name)} {outcome}: {fault}.")
        for outline in outlines:
            try:
                zone = Zone.model_validate((settings or {}) | {"name": name, "points": outline.tolist()})
            except ValidationError as error:
                raise ScenetuneError(f"Cannot use {quoted(name)} in {self.path}. {describe(error)}") from error
            self.zones.append(zone)


@dataclass
class Export:
    zones: list[Zone]
    choices: Choices
    losses: list[str] = field(default_factory=list)  # what the target cannot express

    def leave_out(self, unwanted: Iterable[Zone], reason: str) -> None:
        gone = list(unwanted)
        self.zones = [zone for zone in self.zones if zone not in gone]
        self.losses += [f"{quoted(zone.name)} is left out: {reason}." for zone in gone]

    def keep_plain_tests(self, target: str, keeps_disabled: bool = False) -> None:
        """For a target that tests the foot of a box once, and drops it or not."""
        self.leave_out((zone for zone in self.zones if not (zone.enabled or keeps_disabled)), "it is switched off")
        self.leave_out(
            (zone for zone in self.zones if zone.kind == "raise-threshold"), f"{target} has no threshold by place"
        )
        for zone in self.zones:
            if zone.anchor != "foot":
                self.losses.append(f"{quoted(zone.name)} has the {zone.anchor} anchor; {target} will test the foot.")
            if zone.checks != CHECKS:
                self.losses.append(f"{quoted(zone.name)} is tested at some checks only; {target} has just one.")

    def keep_one_kind(self, reason: str) -> bool:
        """Exclusions go before keep-only polygons. Returns whether exclusions are what is kept."""
        excludes = any(zone.kind == "exclude" for zone in self.zones)
        self.leave_out((zone for zone in self.zones if excludes and zone.kind != "exclude"), reason)
        return excludes

    def placed(self, units_wh: Size, clip: bool = True) -> list[tuple[Zone, Array]]:
        """Each outline in whole units, of which the frame has `units_wh`. Clipping can cut a polygon into several."""
        placed = []
        for zone in self.zones:
            outlines = [np.array(zone.points)]
            if clip and not ((outlines[0] >= 0) & (outlines[0] <= 1)).all():
                outlines = pieces_of(shapely.Polygon(zone.points).intersection(shapely.box(0, 0, 1, 1)))
                self.losses.append(f"{quoted(zone.name)} is cut off at the edge of the frame.")
            whole = [without_repeats(np.rint(outline * units_wh).astype(int)) for outline in outlines]
            whole = [points for points in whole if len(points) > 2 and shapely.Polygon(points).area > 0]
            if not whole:
                self.losses.append(f"{quoted(zone.name)} is left out: too little of it is in the frame.")
            placed += [(zone, points) for points in whole]
        return placed


def quoted(name: str) -> str:
    """On one line, whatever it holds, so that it can stand in a comment."""
    text = json.dumps(name, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(name)


def keys_for(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Distinct identifiers of letters, digits and underscores."""
    used, keys = set(taken), []
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
        key = stem = stem if re.match(r"[a-z].", stem) else f"area_{stem}".rstrip("_")
        number = 1
        while key in used:
            number += 1
            key = f"{stem}_{number}"
        used.add(key)
        keys.append(key)
    return keys


def own_settings(zone: Zone) -> dict[str, Any]:
    """What rides along in a format that stores only shapes."""
    return zone.model_dump(mode="json", exclude={"name", "points"}, exclude_defaults=True)


def without_repeats(points: Array) -> Array:
    """Some tools repeat the first point at the end, and a double click repeats any."""
    return np.asarray(points[(points != np.roll(points, -1, axis=0)).any(axis=1)])


def pieces_of(shape: Any) -> list[Floats]:
    pieces = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    outlines = [np.array(piece.exterior.coords[:-1]).round(6) for piece in pieces if piece.area > 0]
    return [points for points in outlines if outline_fault(tuple(map(tuple, points.tolist()))) is None]
