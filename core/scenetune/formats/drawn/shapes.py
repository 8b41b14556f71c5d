"""Pictures and their shapes, whichever tool drew them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from scenetune.arrays import Floats, Size
from scenetune.classes import Kind, choose
from scenetune.detections import NO_ID
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_COORDINATE

OWN_KEY = "scenetune"  # under which a polygon's settings ride along in another tool's file
_IGNORE_LABELS = ("__ignore__", "ignore", "ignored", "dontcare")
_ROUND_CORNERS = 32


@dataclass(frozen=True, eq=False)
class Shape:
    kind: Kind
    form: Literal["box", "area", "line"]  # a line, or a point, encloses nothing
    points: Floats  # (n, 2) pixels; a box has its four corners
    ignored: bool = False
    track: int = NO_ID
    settings: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if not len(self.points) or not (abs(self.points) < MAX_COORDINATE).all():
            raise ValueError("a shape has no points, or an impossible one")
        if not NO_ID <= self.track < 2**31:
            raise ValueError(f"{self.track} is no track number")

    @property
    def xyxy(self) -> Floats:
        return np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])


@dataclass(frozen=True)
class Picture:
    name: str  # the image's file, as the tool wrote it; empty for a video's frame
    size_wh: Size | None
    shapes: list[Shape] = field(default_factory=list)
    frame: int | None = None  # counted from 0, where the format tells it
    embedded: str | None = None  # the image's file, in base64


def corners(xyxy: ArrayLike) -> Floats:
    left, top, right, bottom = np.asarray(xyxy, float).ravel()
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def ellipse(centre: ArrayLike, radii: ArrayLike) -> Floats:
    angles = np.linspace(0, 2 * np.pi, _ROUND_CORNERS, endpoint=False)
    return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) * np.asarray(radii) + np.asarray(centre))


@lru_cache(maxsize=4096)
def ignores_every_class(kind: Kind) -> bool:
    return any(map(kind.answers_to, _IGNORE_LABELS))


def object_kinds(kinds: Iterable[Kind]) -> list[Kind]:
    """Each class once. Beside named ones, shapes that have none are no class."""
    found = {kind for kind in set(kinds) if not ignores_every_class(kind)}
    return sorted(found - {Kind()} or found, key=str)


def wanted_kinds(kinds: Iterable[Kind], label: str | None, path: StrPath) -> set[Kind]:
    found = object_kinds(kinds)
    return {found[place] for place in choose(found, label, f"The label file {path}", "--label")} if found else set()
