"""Moving along the trade-off between speed and accuracy to stay within a time budget."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from time import perf_counter

from scenetune.arrays import Image
from scenetune.detect.detector import Detector
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError

MEMORY = 3  # frames; one slow frame moves nothing
HEADROOM = 0.85  # a slower pace must be expected to take at most this share of the budget


@dataclass(frozen=True)
class Pace:
    pyramid: str
    every: int  # frames
    cost: float  # its usual share of the exact scan's time


# From the most accurate to the fastest.
PACES = (
    Pace("exact", 1, 1.0),
    Pace("fast", 1, 0.6),
    Pace("faster", 1, 0.5),
    Pace("fastest", 1, 0.28),
    Pace("fastest", 2, 0.14),
    Pace("fastest", 4, 0.07),
)


class Governor:
    """Chooses the most accurate pace that fits the budget, or else the fastest, from the times that it is told."""

    def __init__(self, budget: float, paces: Sequence[Pace]) -> None:
        if not 0 < budget < math.inf:
            raise ScenetuneError(f"The time budget must be a positive number of seconds, not {budget}.")
        self._budget, self._paces, self._place = budget, paces, 0
        self._costs = [pace.cost for pace in paces]
        self._recent: deque[float] = deque(maxlen=MEMORY)
        self._overran: tuple[int, float] | None = None  # the place that was just left for being slow, and its time

    @property
    def pace(self) -> Pace:
        return self._paces[self._place]

    def record(self, seconds: float) -> None:
        """How long a frame took at the present pace."""
        self._recent.append(max(seconds, 1e-9))
        if len(self._recent) < MEMORY:
            return
        usual = median(self._recent)
        unit = usual / self._costs[self._place]
        if self._overran:
            # Without its true cost, that pace could look affordable again at once. The limit is for a passing load.
            place, its_time = self._overran
            self._costs[place], self._overran = min(its_time / unit, 2 * self._paces[place].cost), None
        fitting = (
            place
            for place, cost in enumerate(self._costs)
            if cost * unit <= self._budget * (HEADROOM if place < self._place else 1)
        )
        chosen = next(fitting, len(self._paces) - 1)
        if chosen != self._place:
            self._overran = (self._place, usual) if chosen > self._place else None
            self._place = chosen
            self._recent.clear()


@dataclass(frozen=True)
class Paced:
    objects: Detections
    pace: Pace  # that this image was scanned at
    seconds: float


class AdaptiveDetector:
    """`Detector.objects` within a budget of seconds an image. It skips none, since it has no streaks to fill in."""

    def __init__(self, detector: Detector, budget: float) -> None:
        self._detector = detector
        self._governor = Governor(budget, [pace for pace in PACES if pace.every == 1])

    def objects(self, image: Image, min_score: float | None = None) -> Paced:
        pace, started = self._governor.pace, perf_counter()
        found = self._detector.objects(image, min_score, pace.pyramid)
        seconds = perf_counter() - started
        self._governor.record(seconds)
        return Paced(found, pace, seconds)
