"""The units of a scan: one rectangle of features, and the windows that are scored on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scenetune.arrays import Floats, Image, Mask
from scenetune.detect.correlate import Slide, windows_above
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
    wanted: Mask  # (rows, columns)
    edges_x: Floats  # (columns, 2): left and right in the source
    edges_y: Floats

    @property
    def blocks(self) -> tuple[range, range]:
        rows, columns, _ = self.model.weights.shape
        return range(self.columns.start, self.columns.stop + columns - 1), range(
            self.rows.start, self.rows.stop + rows - 1
        )


@dataclass(frozen=True, eq=False)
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

    def windows(self, features: Floats, min_score: float) -> Floats:
        """Rows of left, top, right, bottom, score and the model's number."""
        return windows_above(features, self.map.area.hog.ceilings, self._slides, len(self.patches), float(min_score))

    @cached_property
    def _slides(self) -> tuple[Slide, ...]:
        """A lone patch is there twice, so that one compiled kernel serves one model and two."""
        slides = tuple(
            (
                patch.number,
                patch.columns.start - self.columns.start,
                patch.rows.start - self.rows.start,
                patch.wanted,
                patch.edges_x,
                patch.edges_y,
                patch.model.filter[:],
            )
            for patch in self.patches
        )
        return slides * 2 if len(slides) == 1 else slides

    def scores(self, features: Floats, min_score: float) -> Floats:
        """The first patch's as (rows, columns), with `min_score` in place of any that is lower."""
        patch = self.patches[0]
        rows, columns = (np.arange(count, dtype=np.float32).repeat(2).reshape(-1, 2) for count in patch.wanted.shape)
        numbered = replace(self, patches=(replace(patch, edges_x=columns, edges_y=rows),))
        table = numbered.windows(features, min_score)
        scores = np.full(patch.wanted.shape, min_score, np.float32)
        scores[table[:, 1].astype(int), table[:, 0].astype(int)] = table[:, 4]
        return scores
