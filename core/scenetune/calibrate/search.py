"""A seeded joint search over the settings that need no new scan."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Floats
from scenetune.pipeline.scanner import FLOOR
from scenetune.progress import Progress
from scenetune.scene import Scene
from scenetune.threads import map_threaded

STAGE = "Searching the settings"
BROOD = 4  # trials a generation; fixed, so that the result does not depend on the number of threads


@dataclass(frozen=True)
class Knob:
    """Moves some settings together. One unit is a change that is worth trying."""

    paths: tuple[str, ...]
    unit: float
    low: float
    high: float
    moved: Callable[[float, float], float]

    def changes(self, scene: Scene, units: float) -> dict[str, float]:
        values = (self.moved(scene.get(path), units * self.unit) for path in self.paths)
        return {
            path: round(min(self.high, max(self.low, value)), 4) for path, value in zip(self.paths, values, strict=True)
        }


def _added(value: float, step: float) -> float:
    return value + step


def _scaled(value: float, step: float) -> float:
    return value * math.exp(step)


def _raised(value: float, step: float) -> float:
    """For ratios and decays, whose logarithm is the natural size."""
    return float(value ** math.exp(step))


def _both_branches(axis: str) -> tuple[str, str]:
    return f"grouping.bandwidth.{axis}", f"fusion.bandwidth.{axis}"


KNOBS = (
    Knob(("thresholds.body",), 0.2, FLOOR, 2, _added),
    Knob(("thresholds.part",), 0.15, FLOOR, 2, _added),
    Knob(("scaling.theta",), 0.4, -3, 3, _added),
    Knob(("scaling.size_power",), 0.35, -2, 2, _added),
    Knob(("scaling.size_fit",), 0.6, 0, 5, _scaled),
    Knob(("motion.enough",), 0.3, 0.1, 1, _scaled),
    Knob(_both_branches("x"), 0.3, 0.015, 0.3, _scaled),
    Knob(_both_branches("y"), 0.3, 0.03, 0.5, _scaled),
    Knob(_both_branches("scale"), 0.3, 1.03, 1.6, _raised),
    Knob(("merge.bandwidth.x", "final.bandwidth.x"), 0.3, 0.01, 0.3, _scaled),
    Knob(("merge.fusion_gain",), 0.7, 0.1, 10, _scaled),
    Knob(("merge.stand_in_gain",), 0.8, 0.02, 10, _scaled),
    Knob(("streaks.gap_decay",), 0.6, 0, 0.99, _raised),
    Knob(("streaks.hidden_decay",), 0.8, 0, 0.995, _raised),
    Knob(("streaks.score_memory",), 0.6, 0, 0.97, _raised),
    Knob(("streaks.place_memory",), 0.15, 0, 0.8, _added),
    Knob(("streaks.size_memory",), 0.6, 0, 0.97, _raised),
    Knob(("final.overlap_penalty",), 0.8, 0, 0.99, _raised),
    Knob(("final.edge_penalty",), 1.0, 0, 0.99, _raised),
    Knob(("box.width",), 0.05, 0.25, 4, _scaled),
)


def search(
    scene: Scene, merit: Callable[[Scene], float], caution: float, trials: int, seed: int, progress: Progress
) -> dict[str, float]:
    """The changes that raise `merit` most. A unit of change must earn `caution`, or few labels would be overfitted.

    It is an evolution strategy that turns a few knobs at a time: the merit is a staircase, with no gradient to follow.
    """

    def changes_at(place: Floats) -> dict[str, float]:
        turned = (knob.changes(scene, units) for knob, units in zip(KNOBS, place.tolist(), strict=True) if units)
        return {path: value for changes in turned for path, value in changes.items()}

    def value_at(place: Floats) -> float:
        return merit(scene.edit(changes_at(place))) - caution * float(abs(place).sum() + place @ place) / 2

    random = np.random.default_rng(seed)
    best: Floats = np.zeros(len(KNOBS))
    best_value = value_at(best)
    for done in range(0, trials, BROOD):
        progress(STAGE, done / trials)
        brood = np.tile(best, (BROOD, 1))
        for place in brood:
            turned = random.choice(len(KNOBS), random.integers(1, 4), replace=False)
            place[turned] = np.where(
                random.random(len(turned)) < 0.15, 0, place[turned] + random.normal(size=len(turned))
            )
        values = map_threaded(value_at, list(brood))
        if max(values) > best_value:
            best, best_value = brood[int(np.argmax(values))], max(values)
    for knob in np.flatnonzero(best):  # some only rode along with a good change
        simpler = np.where(np.arange(len(best)) == knob, 0, best)
        if (value := value_at(simpler)) >= best_value:
            best, best_value = simpler, value
    return changes_at(best)
