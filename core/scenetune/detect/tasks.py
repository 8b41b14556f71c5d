"""The units of a scan: one rectangle of features, and the windows that are scored on it."""

from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Floats, Image, Mask
from scenetune.detect.correlate import correlate
from scenetune.detect.maps import Map, MapValues
from scenetune.detect.model import Model
from scenetune.detect.pyramid import Level


@dataclass(frozen=True)
class Patch:
    """One model's windows on one level. Places count block strides."""

    number: int  # of the model
    model: Model
    columns: range
    rows: range
    wanted: Mask | None
    edges_x: Floats  # (columns, 2): left and right in the source
    edges_y: Floats

    @property
    def blocks(self) -> tuple[range, range]:
        rows, columns, _ = self.model.weights.shape
        return range(self.columns.start, self.columns.stop + columns - 1), range(
            self.rows.start, self.rows.stop + rows - 1
        )

    def above(self, scores: Floats, min_score: float) -> Floats:
        """Rows of left, top, right, bottom and score."""
        kept = scores > min_score if self.wanted is None else (scores > min_score) & self.wanted
        rows, columns = np.divmod(np.flatnonzero(kept), scores.shape[1])
        table = np.empty((len(rows), 5), np.float32)
        table[:, 0:4:2], table[:, 1:4:2], table[:, 4] = self.edges_x[columns], self.edges_y[rows], scores[rows, columns]
        return table


@dataclass(frozen=True)
class Task:
    """A rectangle of features, and the patches that share it."""

    level: Level
    columns: range
    rows: range
    patches: tuple[Patch, ...]
    map: Map

    @property
    def size(self) -> int:
        return len(self.columns) * len(self.rows)

    def features(self, planes: Image | MapValues) -> Floats:
        """Given the same `MapValues`, the tasks of an approximated pyramid share their computed levels."""
        values = planes if isinstance(planes, MapValues) else MapValues({self.map.area.hog.colour: planes})
        return values.features(self.map)

    def scores(self, features: Floats, patch: Patch) -> Floats:
        corner = (patch.columns.start - self.columns.start, patch.rows.start - self.rows.start)
        return correlate(
            features, patch.model.tiles, patch.model.description.bias, corner, len(patch.columns), len(patch.rows)
        )
