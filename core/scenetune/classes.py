"""Boxes of several classes, and choosing one of them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from scenetune.arrays import Array, Ints
from scenetune.detections import Detections
from scenetune.errors import OptionError

Mark = str | float | None  # a cell that may hold a class's number or name

_PEOPLE = ("person", "pedestrian", "people", "human")
_MOST_LISTED = 20


class Kind(NamedTuple):
    """A class, by whichever of its number and its name are known."""

    number: int | None = None
    name: str | None = None

    @classmethod
    def of(cls, *marks: Mark) -> Self:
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


def usual_name(name: str | None) -> str:
    """As in COCO, whose names are in lower case. No class at all means people."""
    return "person" if name is None or _plain(name) in _PEOPLE else name.lower()


def _printable(kind: Kind) -> str:
    """A line break or an escape code in a file's name for a class must not reach the terminal."""
    return str(kind) if str(kind).isprintable() else repr(str(kind))


def choose(
    kinds: Sequence[Kind], wanted: str | None, owner: object, option: str = "--class", usual: Sequence[str] = _PEOPLE
) -> list[int]:
    """The places of the wanted class. With no wish, that is the only class, or else one with a `usual` name."""
    if wanted is None and len({_plain(kind.name) if kind.name else kind.number for kind in kinds}) <= 1:
        return list(range(len(kinds)))
    for name in usual if wanted is None else (wanted,):
        if named := {kind for kind in kinds if kind.answers_to(name)}:
            named |= {Kind(kind.number) for kind in named if kind.number is not None}  # rows that leave the name out
            return [place for place, kind in enumerate(kinds) if kind in named]
    listed = ", ".join(map(_printable, kinds[:_MOST_LISTED])) + (" and more" if len(kinds) > _MOST_LISTED else "")
    fault = "several classes" if wanted is None else f"no class {wanted!r}"
    choices = [kind.name or str(kind.number) for kind in kinds if kind != Kind()]
    raise OptionError(f"{owner} has {fault}.", f"Choose from {listed} with {option}.", option, choices)


def choose_people(kinds: Sequence[Kind], numbers: Sequence[int], owner: object, option: str = "--class") -> list[int]:
    """As `choose` with no wish, for a detector's boxes. Their only class may be a parked car, until somebody comes.

    `numbers` are those that stand for people where classes have no names.
    """
    places = choose(kinds, None, owner, option)
    named = [kinds[place] for place in places if kinds[place].name]
    only = named[0] if named else kinds[places[0]]
    if any(map(only.answers_to, _PEOPLE)) if named else only.number in numbers:
        return places
    fact = f"{owner} shows only the class {_printable(only)}, which may not be the one that you look for."
    raise OptionError(fact, f"Name the class with {option}.", option, [only.name or str(only.number)])


@dataclass(frozen=True, eq=False)
class Classed:
    boxes: Detections
    kinds: tuple[Kind, ...]
    places: Ints  # of each box's class in `kinds`

    @classmethod
    def of(cls, boxes: Detections, *columns: Sequence[Mark] | Array) -> Self:
        """Each column has a class's number or name for every box."""
        rows, marks = np.zeros(len(boxes), np.int64), list[tuple[Mark, ...]]([()])
        for column in columns:
            values, places = distinct(column)
            pairs, rows = distinct(rows * len(values) + places)
            marks = [(*marks[pair // len(values)], values[pair % len(values)]) for pair in pairs]
        found = [Kind.of(*mark) for mark in marks]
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

    def of_people(self, numbers: Sequence[int], owner: object) -> Detections:
        if not self.has_classes:
            return self.boxes
        return self.boxes[np.isin(self.places, choose_people(self.kinds, numbers, owner))]


def distinct(column: Sequence[Any] | Array) -> tuple[list[Any], Ints]:
    """The values that occur, and the place of each row's among them."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        values = np.unique(column)
        return values.tolist(), np.searchsorted(values, column)
    place_of = {value: place for place, value in enumerate(dict.fromkeys(column))}
    return list(place_of), np.fromiter(map(place_of.__getitem__, column), np.int64, len(column))
