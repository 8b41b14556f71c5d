"""Which levels of the pyramid are computed from the image, and where the others come from."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from scenetune.errors import ScenetuneError


class Scheme(BaseModel):
    """The second paper's algorithm 1 and its variants. The default approximates nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    per_octave: int | None = Field(None, ge=0)  # levels computed in each octave; 0 is the first alone, None is all
    up_to: int | None = Field(None, ge=1)  # this level and all smaller ones are computed
    images: Literal["fast", "slow"] = "fast"  # sampled from the frame, or shrunk from one level to the next
    histograms: Literal["direct", "progressive"] = "direct"  # from the computed level, or from the level beside
    interpolation: Literal["fitted", "bilinear"] = "fitted"
    enlarged: float = Field(0.0, ge=0, lt=1)  # the share of a gap that is made from the smaller computed level
    enlarge_first: bool = False  # level 0 too, which moves every computed level down
    power_law: bool = False  # resample finished features and correct their strength, as Dollár et al. do
    thinning: int = Field(1, ge=1)  # only every nth level is scanned

    def parent(self, number: int, scale_step: float) -> int | None:
        """The level that this one is resampled from, or None if it is computed."""
        if self.per_octave is None or (self.up_to is not None and number >= self.up_to):
            return None
        computed = 0
        if self.per_octave:
            period = max(1, round(math.log(2) / math.log(scale_step) / self.per_octave))
            before = min(period - 1, round(period * self.enlarged))
            first = before if self.enlarge_first else 0
            computed = (number - first + before) // period * period + first
        computed = min(computed, self.up_to or computed)
        if computed == number:
            return None
        return computed if self.histograms == "direct" else number + (1 if computed > number else -1)


# From the most accurate to the fastest.
SCHEMES = {
    "exact": Scheme(),
    "fast": Scheme(per_octave=2, enlarged=0.15),
    "faster": Scheme(per_octave=1, enlarged=0.38, enlarge_first=True),
    "fastest": Scheme(per_octave=1, enlarged=0.38, enlarge_first=True, thinning=2),
}

POWER_LAW = Scheme(per_octave=1, enlarged=0.4, interpolation="bilinear", power_law=True)


def algorithm_1(up_to: int | None = None) -> Scheme:
    """As the paper prints it: below `up_to`, one level an octave is computed and the rest are interpolated."""
    return Scheme(per_octave=1, up_to=up_to, interpolation="bilinear")


def scheme_for(pyramid: str | Scheme) -> Scheme:
    if isinstance(pyramid, Scheme):
        return pyramid
    if pyramid not in SCHEMES:
        raise ScenetuneError(f"pyramid must be a Scheme or one of {', '.join(SCHEMES)}, not {pyramid!r}.")
    return SCHEMES[pyramid]
