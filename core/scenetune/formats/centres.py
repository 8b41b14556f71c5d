"""Whether a table's bare x and y are a box's centre, as in Roboflow, or its top left corner, as is usual."""

import numpy as np

from scenetune.arrays import Floats, Size
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath

_LEAST_CUT = 5  # boxes; fewer can line up by chance
_CLEARLY_MORE = 3


def are_centres(places: Floats, sizes: Floats, size_wh: Size | None, path: StrPath) -> bool:
    """Detectors that give centres cut their boxes off at the frame, so under the right reading these line up."""
    pixel = 1 if (places + sizes).max() > 2 else 0.001  # or they are fractions of the frame
    if (places - sizes / 2 < -pixel).any():
        return False
    cut = _cut_off(places - sizes / 2, sizes, pixel)
    if cut >= max(_LEAST_CUT, _CLEARLY_MORE * _cut_off(places, sizes, pixel)):
        return True
    limit = np.add(size_wh or np.inf, 1) if pixel == 1 else 1 + pixel
    # Corners look the same if their detector lets boxes overhang, and nobody came near the left or the top.
    if (places + sizes > limit).any() and (places + sizes / 2 <= limit).all():
        raise ScenetuneError(
            f"x and y in {path} may be corners or centres: its boxes keep within the frame only as centres. "
            "Name the columns xc and yc if they are, or else left and top."
        )
    return False


def _cut_off(corners: Floats, sizes: Floats, pixel: float) -> int:
    """The most boxes of different sizes that end on one outermost line."""
    gaps = np.hstack([abs(corners), (corners + sizes).max(axis=0) - (corners + sizes)])
    lengths = np.rint(np.tile(sizes, 2) / pixel)
    return max(len(np.unique(lengths[gaps[:, side] < pixel / 10, side])) for side in range(4))
