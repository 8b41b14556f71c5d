"""The units of a scan: one rectangle of features, and the windows that are scored on it."""

from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Array, Floats, Image, Mask
from scenetune.detect.correlate import correlate
from scenetune.detect.maps import Map, MapValues
from scenetune.detect.model import Model
from scenetune.detect.pyramid import Level
from scenetune.jit import kernel


@dataclass(frozen=True)
class Patch:
    """One model's windows on one level. Places count block strides."""

    number: int  # of the model
    model: Model
    columns: range
    rows: range
    wanted: Mask  # (rows, columns)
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
        return _above(np.ascontiguousarray(scores), np.float32(min_score), self.wanted, self.edges_x, self.edges_y)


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


@kernel
def _above(scores: Array, min_score: np.float32, wanted: Array, edges_x: Array, edges_y: Array) -> Array:
    count = 0
    for row in range(wanted.shape[0]):
        for column in range(wanted.shape[1]):
            count += (scores[row, column] > min_score) & wanted[row, column]
    table, filled = np.empty((count, 5), np.float32), 0
    for row in range(wanted.shape[0]):
        for column in range(wanted.shape[1] if filled < count else 0):
            if scores[row, column] > min_score and wanted[row, column]:
                table[filled, 0], table[filled, 2] = edges_x[column, 0], edges_x[column, 1]
                table[filled, 1], table[filled, 3] = edges_y[row, 0], edges_y[row, 1]
                table[filled, 4], filled = scores[row, column], filled + 1
    return table
