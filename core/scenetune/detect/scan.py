"""Slides any number of models over one shared pyramid, everywhere or only where they are wanted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Floats, Image, Mask, Size
from scenetune.detect import pyramid
from scenetune.detect.correlate import correlate
from scenetune.detect.model import Model
from scenetune.detect.pyramid import Level
from scenetune.detections import Detections
from scenetune.threads import map_threaded

# Given a model and the centres of its windows on one level, as a row of x and a column of y, and their height:
# which of those windows to score.
Wanted = Callable[[Model, Floats, Floats, float], Mask]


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


@dataclass(frozen=True)
class Task:
    """A rectangle of features, and the patches that share it."""

    level: Level
    columns: range
    rows: range
    patches: tuple[Patch, ...]

    @property
    def size(self) -> int:
        return len(self.columns) * len(self.rows)

    def features(self, planes: Image) -> Floats:
        return self.patches[0].model.description.hog.features(planes, self.level, self.columns, self.rows)

    def scores(self, features: Floats, patch: Patch) -> Floats:
        corner = (patch.columns.start - self.columns.start, patch.rows.start - self.rows.start)
        return correlate(
            features, patch.model.tiles, patch.model.description.bias, corner, len(patch.columns), len(patch.rows)
        )


def levels_for(models: Sequence[Model], size_wh: Size, upscale: float, scale_step: float, border: int) -> list[Level]:
    each = (pyramid.levels(size_wh, upscale, scale_step, border, model.geometry.window_wh) for model in models)
    return max(each, key=len)


def plan(models: Sequence[Model], levels: Sequence[Level], wanted: Wanted | None = None) -> list[Task]:
    """The work for one frame size. A restricted scan finds exactly the full scan's windows that are wanted."""
    tasks: list[Task] = []
    for level in levels:
        for number, model in enumerate(models):
            if patch := _patch(number, model, level, wanted):
                task = Task(level, *patch.blocks, (patch,))
                if tasks and (shared := _joined(tasks[-1], task)):
                    tasks[-1] = shared
                else:
                    tasks.append(task)
    return tasks


def scan(image: Image, tasks: Sequence[Task], model_count: int, min_score: float) -> list[Detections]:
    """Each model's windows that score above `min_score`, by level, then row, then column."""
    kinds = {patch.model.description.hog.colour for task in tasks for patch in task.patches}
    planes = {colour: pyramid.planes_of(image, colour) for colour in kinds}

    def work(task: Task) -> list[Floats]:
        features = task.features(planes[task.patches[0].model.description.hog.colour])
        return [_above(task.scores(features, patch), patch, min_score) for patch in task.patches]

    tables: list[list[Floats]] = [[np.empty((0, 5), np.float32)] for _ in range(model_count)]
    for task, found in zip(tasks, map_threaded(work, tasks), strict=True):
        for patch, table in zip(task.patches, found, strict=True):
            tables[patch.number].append(table)
    return [Detections(table[:, :4], table[:, 4]) for table in map(np.concatenate, tables)]


def _above(scores: Floats, patch: Patch, min_score: float) -> Floats:
    """Rows of left, top, right, bottom and score."""
    kept = scores > min_score if patch.wanted is None else (scores > min_score) & patch.wanted
    rows, columns = np.divmod(np.flatnonzero(kept), scores.shape[1])
    table = np.empty((len(rows), 5), np.float32)
    table[:, 0:4:2], table[:, 1:4:2], table[:, 4] = patch.edges_x[columns], patch.edges_y[rows], scores[rows, columns]
    return table


def _patch(number: int, model: Model, level: Level, wanted: Wanted | None) -> Patch | None:
    window, stride = model.description.window_wh, model.description.hog.stride
    if not level.holds(window):
        return None
    edges_x, edges_y = (
        level.to_source(
            axis,
            np.arange(level.positions(axis, window[axis], stride[axis]))[:, None] * stride[axis] + (0, window[axis]),
        ).astype(np.float32)
        for axis in (0, 1)
    )
    if wanted is None:
        return Patch(number, model, range(len(edges_x)), range(len(edges_y)), None, edges_x, edges_y)
    mask = wanted(model, edges_x.mean(axis=1), edges_y.mean(axis=1)[:, None], float(edges_y[0, 1] - edges_y[0, 0]))
    if not mask.any():
        return None
    columns, rows = (
        range(used[0], used[-1] + 1) for used in (np.flatnonzero(mask.any(axis)).tolist() for axis in (0, 1))
    )
    return Patch(number, model, columns, rows, mask[np.ix_(rows, columns)], edges_x[columns], edges_y[rows])


def _joined(first: Task, second: Task) -> Task | None:
    """One task for both, if they use the same features and that saves work."""
    if first.level != second.level or first.patches[0].model.description.hog != second.patches[0].model.description.hog:
        return None
    columns, rows = (
        range(min(one.start, other.start), max(one.stop, other.stop))
        for one, other in ((first.columns, second.columns), (first.rows, second.rows))
    )
    both = Task(first.level, columns, rows, first.patches + second.patches)
    return both if both.size <= first.size + second.size else None
