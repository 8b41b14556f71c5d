"""The scan of one image as short steps, which run on all threads at once or a few at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.detect.maps import Map, MapValues
from scenetune.detect.pyramid import Level, planes_of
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
    level: Level
    computed: bool
    run: Callable[[], float | None]  # gives the seconds that it spent on scoring


def values_of(image: Image, tasks: Sequence[Task]) -> MapValues:
    return MapValues({colour: planes_of(image, colour) for colour in {task.map.area.hog.colour for task in tasks}})


class SteppedScan:
    """However its steps are spread, the windows are the same. The image may be reused once this exists."""

    def __init__(self, image: Image, tasks: Sequence[Task], model_count: int, min_score: float) -> None:
        self._values, self._tasks, self._min_score = values_of(image, tasks), tasks, min_score
        self._model_count = model_count
        self._tables: dict[int, list[Floats]] = {}
        self._times: list[tuple[_Step, float, float]] = []
        shared = {each: stage for task in tasks for stage, each in enumerate(task.map.ancestors)}
        steps = [
            _Step(stage, each.area.level, each.parent is None, partial(self._values.fill, each, rows))
            for each, stage in shared.items()
            for rows in _strips(each)
        ]
        steps += [
            _Step(len(shared), task.level, task.map.parent is None, partial(self._score, number))
            for number, task in enumerate(tasks)
        ]
        self._waiting = deque(sorted(steps, key=lambda step: step.stage))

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
        for stage in sorted({step.stage for step in self._waiting}):
            map_threaded(self._take, [step for step in self._waiting if step.stage == stage])
        self._waiting.clear()
        tables: list[list[Floats]] = [[np.empty((0, 5), np.float32)] for _ in range(self._model_count)]
        for number, task in enumerate(self._tasks):
            for patch, table in zip(task.patches, self._tables[number], strict=True):
                tables[patch.number].append(table)
        return [Detections(table[:, :4], table[:, 4]) for table in map(np.concatenate, tables)]

    def level_times(self) -> list[LevelTime]:
        """What the steps so far took, summed over the threads, largest level first."""
        times: dict[int, LevelTime] = {}
        for step, seconds, scoring in self._times:
            time = times.setdefault(step.level.number, LevelTime(step.level.number, step.level.size_wh, False))
            time.computed |= step.computed
            time.features += seconds - scoring
            time.scoring += scoring
        return [times[number] for number in sorted(times)]

    def _take(self, step: _Step) -> None:
        started = perf_counter()
        scoring = step.run() or 0.0
        self._times.append((step, perf_counter() - started, scoring))

    def _score(self, number: int) -> float:
        task = self._tasks[number]
        features = task.features(self._values)
        started = perf_counter()
        self._tables[number] = task.windows(features, self._min_score)
        return perf_counter() - started


def _strips(shared: Map) -> list[range]:
    rows = shared.area.rows
    count = 1 if shared.parent else -(-shared.area.size // STRIP_BLOCKS)
    height = -(-len(rows) // count)
    return [rows[start : start + height] for start in range(0, len(rows), height)]
