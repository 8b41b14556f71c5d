"""The one container for boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from scenetune.arrays import Array, Floats, Ints, Mask
from scenetune.errors import ScenetuneError

NO_ID = -1


@dataclass(frozen=True, eq=False, init=False)
class Detections:
    """Boxes on one frame or many, as parallel read-only arrays.

    Coordinates are pixels of the source frame, whose top-left corner is (0, 0); boxes may leave it. Where the boxes
    span several frames, they are in the order of their frames.
    """

    xyxy: Floats  # (n, 4): left, top, right, bottom
    scores: Floats
    frames: Ints  # counted from 0
    ids: Ints  # the streak or labelled track, or NO_ID
    predicted: Mask  # true where a streak bridged a gap
    descriptors: Array  # (n, k) appearance; k may be 0

    def __init__(
        self,
        xyxy: ArrayLike = (),
        scores: ArrayLike = 1.0,
        frames: ArrayLike = 0,
        ids: ArrayLike = NO_ID,
        predicted: ArrayLike = False,
        descriptors: Array | None = None,
    ) -> None:
        """A single value in place of a column stands for every box."""
        boxes = np.asarray(xyxy, np.float32)
        if boxes.size == 0:
            boxes = boxes.reshape(0, 4)
        if boxes.ndim != 2 or boxes.shape[1] != 4:
            raise ScenetuneError(f"xyxy must have shape (n, 4), not {boxes.shape}.")
        count = len(boxes)
        self._freeze(
            xyxy=boxes,
            scores=_column("scores", scores, np.float32, count),
            frames=_column("frames", frames, np.int32, count),
            ids=_column("ids", ids, np.int32, count),
            predicted=_column("predicted", predicted, np.bool_, count),
            descriptors=np.empty((count, 0), np.uint8) if descriptors is None else descriptors,
        )

    def _freeze(self, **columns: Array) -> None:
        for name, column in columns.items():
            flags = column.flags
            if flags.writeable or not flags.c_contiguous:
                column = column.view() if flags.c_contiguous else column.copy()
                column.setflags(write=False)
            self.__dict__[name] = column

    @classmethod
    def from_centres(cls, centres: Floats, widths: Floats, heights: Floats, **columns: Any) -> Self:
        half = np.array([widths, heights]).T / 2
        return cls(np.concatenate([centres - half, centres + half], axis=1), **columns)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """All rows, in the order given."""
        filled = [part for part in parts if len(part)] or parts[:1]
        if len(filled) <= 1:
            return filled[0] if filled else cls()
        return cls(**{name: np.concatenate([getattr(part, name) for part in filled]) for name in _COLUMNS})

    def columns(self) -> dict[str, Array]:
        return dict(self.__dict__)

    def replace(self, **columns: Any) -> Self:
        if "xyxy" in columns or "descriptors" in columns:
            return type(self)(**(self.columns() | columns))
        changed = object.__new__(type(self))  # the blocks do this often, and the other columns need no second check
        changed.__dict__.update(self.__dict__)
        changed._freeze(
            **{name: _column(name, new, getattr(self, name).dtype, len(self)) for name, new in columns.items()}
        )
        return changed

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: slice | Mask | Ints) -> Self:
        taken = object.__new__(type(self))
        if isinstance(rows, slice):
            taken._freeze(**{name: column[rows] for name, column in self.columns().items()})
        else:
            chosen = np.arange(len(self))[rows] if np.asarray(rows).dtype.kind == "b" else rows
            taken._freeze(**{name: column.take(chosen, axis=0) for name, column in self.columns().items()})
        return taken

    def __eq__(self, other: object) -> bool:
        """The same boxes, scores, frames, ids and predictions. Descriptors are working data and do not count."""
        return isinstance(other, Detections) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in _COLUMNS if name != "descriptors"
        )

    def rows_in(self, frames: range) -> slice:
        start, stop = self.frames.searchsorted(np.array([frames.start, frames.stop], np.int32))
        return slice(int(start), int(stop))

    def in_frames(self, frames: range) -> Self:
        return self[self.rows_in(frames)]

    def on_frame(self, frame: int) -> Self:
        return self.in_frames(range(frame, frame + 1))

    def frame_starts(self, frames: range) -> Ints:
        """The first row of each frame, and then the end of the last."""
        return self.frames.searchsorted(np.arange(frames.start, frames.stop + 1, dtype=np.int32))

    @property
    def widths(self) -> Floats:
        return self.xyxy[:, 2] - self.xyxy[:, 0]

    @property
    def heights(self) -> Floats:
        return self.xyxy[:, 3] - self.xyxy[:, 1]

    @property
    def centres(self) -> Floats:
        return (self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2


_COLUMNS = [field.name for field in fields(Detections)]


def _column(name: str, values: ArrayLike, dtype: DTypeLike, count: int) -> Array:
    column = np.asarray(values, dtype)
    if column.ndim == 0:
        return column.repeat(count)
    if column.shape != (count,):
        raise ScenetuneError(f"{name} must have shape ({count},), one value a box, not {column.shape}.")
    return column


def overlaps(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """Intersection over union of every first box with every second one, shape (n, m)."""
    return paired_overlaps(first_xyxy[:, None], second_xyxy[None])


def paired_overlaps(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """Intersection over union, box by box. All axes but the last broadcast."""
    first, second = np.asarray(first_xyxy, np.float64), np.asarray(second_xyxy, np.float64)
    shared = _shared_areas(first, second)
    return np.asarray(shared / np.maximum(_areas(first) + _areas(second) - shared, 1e-12))


def covered_shares(first_xyxy: Floats, second_xyxy: Floats) -> Floats:
    """The share of each first box that lies inside each second one, shape (n, m)."""
    first = first_xyxy[:, None]
    return np.asarray(_shared_areas(first, second_xyxy[None]) / np.maximum(_areas(first), 1e-12))


def _areas(xyxy: Floats) -> Floats:
    return np.asarray((xyxy[..., 2] - xyxy[..., 0]) * (xyxy[..., 3] - xyxy[..., 1]))


def _shared_areas(first: Floats, second: Floats) -> Floats:
    sides = (np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])).clip(0)
    return np.asarray(sides[..., 0] * sides[..., 1])
