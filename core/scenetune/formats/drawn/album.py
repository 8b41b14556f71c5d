"""Pictures with the bounding box of each object. Labels and training sets are made of this."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from scenetune.classes import Kind
from scenetune.detections import NO_ID
from scenetune.formats.drawn.shapes import Picture, Shape
from scenetune.formats.labels import MAX_COORDINATE


@dataclass
class Album:
    """The boxes are columns, since a data set has too many for an object each."""

    pictures: list[Picture] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)  # places in `pictures`
    corners: array[float] = field(default_factory=lambda: array("d"))  # two opposite ones: x, y, x, y
    kinds: list[Kind] = field(default_factory=list)
    ignored: list[bool] = field(default_factory=list)
    tracks: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, pictures: Iterable[Picture]) -> Self:
        """From their shapes. Outlines that share a group are the pieces of one partly hidden object."""
        album = cls()
        for picture in pictures:
            album.pictures.append(picture)
            groups: dict[object, list[Shape]] = {}
            for shape in picture.shapes:
                if shape.form != "line":
                    is_piece = shape.form == "area" and shape.track != NO_ID
                    groups.setdefault((shape.kind, shape.track) if is_piece else shape, []).append(shape)
            for pieces in groups.values():
                xs, ys = np.concatenate([piece.points for piece in pieces]).T.tolist()
                album.add(pieces[0].kind, (min(xs), min(ys), max(xs), max(ys)), pieces[0].ignored, pieces[0].track)
        return album

    def add(self, kind: Kind, xyxy: Sequence[float], ignored: bool = False, track: int = NO_ID) -> None:
        """A box on the last picture. Raises ValueError."""
        if not sum(map(abs, xyxy)) < 4 * MAX_COORDINATE:
            raise ValueError("a box has an impossible corner")
        self.owners.append(len(self.pictures) - 1)
        self.corners.extend(xyxy)
        self.kinds.append(kind)
        self.ignored.append(ignored)
        self.tracks.append(track)

    def extend(self, other: Self) -> None:
        before = len(self.pictures)
        self.pictures += other.pictures
        self.owners += [before + owner for owner in other.owners]
        self.corners += other.corners
        self.kinds += other.kinds
        self.ignored += other.ignored
        self.tracks += other.tracks
