"""The scan of one image as short steps, which run on all threads at once or a few at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from time import perf_counter
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Image, Size
from scenetune.detect.maps import Map, MapValues
from scenetune.detect.pyramid import planes_of
from scenetune.detect.tasks import Task
from scenetune.detections import Detections
from scenetune.threads import map_threaded

STRIP_BLOCKS = 8000  # a larger shared map is computed in strips, or the other threads would wait for it


@dataclass
class LevelTime:
    number: int
    size_wh: Size
    computed: bool  # from the image
    features: float = 0.0  # seconds
    scoring: float = 0.0


class _Step(NamedTuple):
    stage: int  # it needs every step of a lower stage
    map: Map
    rows: range
    task: int | None = None  # without one, it fills rows of a shared map


def values_of(image: Image, tasks: Sequence[Task]) -> MapValues:
    return MapValues({colour: planes_of(image, colour) for colour in {task.map.area.hog.colour for task in tasks}})


class SteppedScan:
    """However its steps are spread, the windows are the same. The image may be reused once this exists."""

    def __init__(self, image: Image, tasks: Sequence[Task], model_count: int, min_score: float) -> None:
        self._values, self._tasks, self._min_score = values_of(image, tasks), tasks, min_score
        self._model_count = model_count
        self._tables = [np.empty((0, 6), np.float32)] * (len(tasks) + 1)
        self._times: list[tuple[_Step, float, float]] = []
        self._waiting = deque(_steps_of(tuple(tasks)))

    @property
    def steps_left(self) -> int:
        return len(self._waiting)

    def advance(self, seconds: float = 0.0) -> bool:
        """Take steps on this thread until `seconds` have passed, and at least one. True once none is left."""
        deadline = perf_counter() + seconds
        while self._waiting:
            self._take(self._waiting.popleft())
            if perf_counter() >= deadline:
                break
        return not self._waiting

    def finish(self) -> list[Detections]:
        """Take the steps that are left. Gives each model's windows, by level, then row, then column."""
        for _, steps in groupby(self._waiting, attrgetter("stage")):
            map_threaded(self._take, list(steps))
        self._waiting.clear()
        table = np.concatenate(self._tables)
        own = (table.compress(table[:, 5] == number, axis=0) for number in range(self._model_count))
        return [Detections(rows[:, :4], rows[:, 4]) for rows in own]

    def level_times(self) -> list[LevelTime]:
        """What the steps so far took, summed over the threads, largest level first."""
        times: dict[int, LevelTime] = {}
        for step, features, scoring in self._times:
            level = step.map.area.level
            time = times.setdefault(level.number, LevelTime(level.number, level.size_wh, False))
            time.computed |= step.map.parent is None
            time.features += features
            time.scoring += scoring
        return [times[number] for number in sorted(times)]

    def _take(self, step: _Step) -> None:
        started = perf_counter()
        if step.task is None:
            self._values.fill(step.map, step.rows)
            ended = featured = perf_counter()
        else:
            features, featured = self._values.features(step.map), perf_counter()
            self._tables[step.task], ended = self._tasks[step.task].windows(features, self._min_score), perf_counter()
        self._times.append((step, featured - started, ended - featured))


@lru_cache(maxsize=16)
def _steps_of(tasks: tuple[Task, ...]) -> list[_Step]:
    shared = {each: stage for task in tasks for stage, each in enumerate(task.map.ancestors)}
    steps = [_Step(stage, each, rows) for each, stage in shared.items() for rows in _strips(each)]
    steps += [_Step(len(shared), task.map, task.rows, number) for number, task in enumerate(tasks)]
    return sorted(steps, key=attrgetter("stage"))


def _strips(shared: Map) -> list[range]:
    rows = shared.area.rows
    count = 1 if shared.parent else -(-shared.area.size // STRIP_BLOCKS)
    height = -(-len(rows) // count)
    return [rows[start : start + height] for start in range(0, len(rows), height)]
