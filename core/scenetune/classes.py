"""Boxes of several classes, and choosing one of them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scenetune.arrays import Ints
from scenetune.detections import Detections
from scenetune.errors import OptionError

_PEOPLE = ("person", "pedestrian", "people", "human")
_MOST_LISTED = 20


class Kind(NamedTuple):
    """A class, by whichever of its number and its name are known."""

    number: int | None = None
    name: str | None = None

    @classmethod
    def of(cls, *marks: str | float | None) -> Self:
        """From cells that may each be a number or a name. -1 is the usual mark for "not given"."""
        texts = [str(mark).strip() for mark in marks if mark is not None]
        texts = [text.removesuffix(".0") for text in texts if text not in ("", "-1", "-1.0")]
        return cls(
            next((int(text) for text in texts if text.isdecimal()), None),
            next((text for text in texts if not text.isdecimal()), None),
        )

    def answers_to(self, wanted: str) -> bool:
        if self.name is not None and _plain(self.name) == _plain(wanted):
            return True
        return self.number is not None and self.number == Kind.of(wanted).number

    def __str__(self) -> str:
        if self.name is None:
            return "none" if self.number is None else str(self.number)
        return self.name if self.number is None else f"{self.name} ({self.number})"


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip(" .")


def choose(kinds: Sequence[Kind], wanted: str | None, owner: object, option: str = "--class") -> list[int]:
    """The places of the wanted class. With no wish, that is the only class, or else the one named for people."""
    if wanted is None and len(kinds) <= 1:
        return list(range(len(kinds)))
    for name in _PEOPLE if wanted is None else (wanted,):
        if places := [place for place, kind in enumerate(kinds) if kind.answers_to(name)]:
            return places
    listed = ", ".join(map(str, kinds[:_MOST_LISTED])) + (" and more" if len(kinds) > _MOST_LISTED else "")
    fault = "several classes" if wanted is None else f"no class {wanted!r}"
    choices = [kind.name or str(kind.number) for kind in kinds if kind != Kind()]
    raise OptionError(f"{owner} has {fault}.", f"Choose from {listed} with {option}.", option, choices)


@dataclass(frozen=True, eq=False)
class Classed:
    boxes: Detections
    kinds: tuple[Kind, ...]
    places: Ints  # of each box's class in `kinds`

    @classmethod
    def of(cls, boxes: Detections, marks: Iterable[tuple[str | float | None, ...]] | None = None) -> Self:
        """`marks` has, for each box, what `Kind.of` takes."""
        if marks is None:
            return cls(boxes, (Kind(),), np.zeros(len(boxes), np.int64))
        seen: dict[tuple[str | float | None, ...], int] = {}
        rows = np.array([seen.setdefault(mark, len(seen)) for mark in marks], np.int64)
        found = [Kind.of(*mark) for mark in seen]
        kinds = sorted(set(found), key=lambda kind: (kind.number or 0, kind.name or ""))
        place_of = {kind: place for place, kind in enumerate(kinds)}
        return cls(boxes, tuple(kinds), np.array([place_of[kind] for kind in found], np.int64)[rows])

    @property
    def has_classes(self) -> bool:
        return any(kind != Kind() for kind in self.kinds)

    def of_class(self, wanted: str | None, owner: object, option: str = "--class") -> Detections:
        """Boxes that carry no class at all are taken as they are."""
        if not self.has_classes:
            return self.boxes
        return self.boxes[np.isin(self.places, choose(self.kinds, wanted, owner, option))]
