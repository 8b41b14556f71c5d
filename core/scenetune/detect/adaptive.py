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
DOUBT = 1.25  # how far a pace's cost commonly is from the usual one
SURE_SHARE = 0.5  # a pace that should take only this share of the budget need not wait its turn
TRIAL_FRAMES = 30  # a slower pace that is left again within these has failed
MOST_PATIENCE = 500  # frames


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
        self._recent: deque[float] = deque(maxlen=MEMORY)
        self._frames_here, self._came_from = 0, 0
        self._patience = [MEMORY] * len(paces)  # frames at a faster pace before each is tried

    @property
    def pace(self) -> Pace:
        return self._paces[self._place]

    def record(self, seconds: float) -> None:
        """How long a frame took at the present pace."""
        self._recent.append(seconds)
        self._frames_here += 1
        if len(self._recent) < MEMORY:
            return
        here, usual = self._place, median(self._recent)
        chosen = next((place for place in range(len(self._paces)) if self._may_fit(place, usual)), len(self._paces) - 1)
        if self._frames_here > TRIAL_FRAMES:
            self._patience[here] = MEMORY
        elif chosen > here < self._came_from:
            chosen, self._patience[here] = self._came_from, min(4 * self._patience[here], MOST_PATIENCE)
        if chosen != here:
            self._place, self._came_from, self._frames_here = chosen, here, 0
            self._recent.clear()

    def _may_fit(self, place: int, seconds_here: float) -> bool:
        """The usual costs are only a guide, so a slower pace that is close is tried, less often after each failure."""
        share = seconds_here * self._paces[place].cost / self.pace.cost / self._budget
        if place >= self._place:
            return share <= 1
        is_due = self._frames_here >= self._patience[place] and seconds_here <= self._budget
        return share <= (DOUBT if is_due else SURE_SHARE)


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
