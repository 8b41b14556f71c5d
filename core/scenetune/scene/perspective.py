"""How tall an object is for the place where it stands. Places and heights are fractions of the frame."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import field_validator

from scenetune.arrays import Floats, Mask
from scenetune.scene.fields import Settings, setting
from scenetune.scene.zones import Outline, checked_outline

FRAME_HEIGHTS = "frame heights"

# Children spread the heights downwards, though calibration may have seen none.
CHILD = 0.6  # of an adult's height
SHORT_SIDE = 4.0  # how many times less a shortfall counts, down to that


class Plane(Settings):
    """On flat ground, height is linear in the foot's place. It is 0 on the horizon."""

    top: float = setting(
        "At the top", "With its foot in the middle of the first row.", within=(-50, 50), unit=FRAME_HEIGHTS
    )
    bottom: float = setting(
        "At the bottom", "With its foot in the middle of the last row.", within=(-50, 50), unit=FRAME_HEIGHTS
    )
    tilt: float = setting(
        "Tilt", "How much taller at the right edge than at the left.", 0.0, within=(-50, 50), unit=FRAME_HEIGHTS
    )

    @classmethod
    def through(cls, x: float, foot: float, height: float, slope: float, tilt: float) -> Self:
        top = height - slope * foot - tilt * (x - 0.5)
        return cls(top=round(float(top), 5), bottom=round(float(top + slope), 5), tilt=round(float(tilt), 5))

    @property
    def slope(self) -> float:
        return self.bottom - self.top

    def height(self, x: ArrayLike, foot: ArrayLike) -> Floats:
        return np.asarray(self.top + self.slope * np.asarray(foot) + self.tilt * (np.asarray(x) - 0.5))

    def horizon(self) -> tuple[float, float] | None:
        """Its rows at the left and right edges, or None if height does not grow down the frame."""
        if self.slope <= 0:
            return None
        return (self.tilt / 2 - self.top) / self.slope, (-self.tilt / 2 - self.top) / self.slope


class Perspective(Settings):
    """The expected height, and how sure that is."""

    plane: Plane = setting("Expected height", "For each place on the ground.")
    spread: float = setting(
        "Spread", "The sigma of heights at one place, as a share of the height.", 0.12, within=(0.02, 2)
    )
    surest: tuple[float, float] = setting(
        "Surest place", "The middle of the evidence.", (0.5, 0.5), unit="of the frame"
    )
    slope_doubt: float = setting(
        "Doubt up and down", "The sigma of bottom less top.", 0.0, within=(0, 50), unit=FRAME_HEIGHTS
    )
    tilt_doubt: float = setting("Doubt across", "The sigma of the tilt.", 0.0, within=(0, 50), unit=FRAME_HEIGHTS)

    def doubt(self, x: ArrayLike, foot: ArrayLike) -> Floats:
        """The sigma of the expected height, which grows away from the evidence."""
        across, down = np.asarray(x) - self.surest[0], np.asarray(foot) - self.surest[1]
        return np.asarray(np.sqrt((self.tilt_doubt * across) ** 2 + (self.slope_doubt * down) ** 2))

    def misfit(self, x: ArrayLike, foot: ArrayLike, height: ArrayLike) -> Floats:
        """By how many sigmas a height exceeds the expected one."""
        expected = self.plane.height(x, foot)
        height = np.asarray(height)
        adult = expected.clip(0)
        excused = (adult - height).clip(0, (1 - CHILD) * adult) * (1 - 1 / SHORT_SIDE)
        usual = self.spread * (height + adult) / 2
        return np.asarray((height + excused - expected) / np.sqrt(usual**2 + self.doubt(x, foot) ** 2))


class Region(Settings):
    """Where each size is searched for."""

    perspective: Perspective = setting("Perspective", "A copy, so that editing the scene's own scans nothing again.")
    shortest: float = setting(
        "Shortest", "The least height sought, over the expected one.", 0.55, within=(0, 1), unit="times"
    )
    tallest: float = setting("Tallest", "The greatest, likewise. Doubt widens both.", 1.3, within=(1, 20), unit="times")
    floor: Outline | None = setting(
        "Floor", "An outline that the foot must lie in, for as long as it holds the keep-only polygons.", None
    )

    @field_validator("floor")
    @classmethod
    def _is_polygon(cls, floor: Outline | None) -> Outline | None:
        return floor if floor is None else checked_outline(floor)

    def holds(self, x: Floats, foot: Floats, height: Floats | float) -> Mask:
        """The arguments broadcast."""
        expected, doubt = self.perspective.plane.height(x, foot), self.perspective.doubt(x, foot)
        inside: Mask = (self.shortest * (expected - doubt) <= height) & (self.tallest * (expected + doubt) >= height)
        if self.floor:
            import shapely

            inside &= shapely.intersects_xy(shapely.Polygon(self.floor), x.clip(0, 1), foot.clip(0, 1))
        return inside
