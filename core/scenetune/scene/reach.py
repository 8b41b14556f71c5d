"""The lengths that bandwidths and gates are shares of."""

import numpy as np

from scenetune.arrays import Floats


def reach_units[Sides: (float, Floats)](widths: Sides, heights: Sides) -> tuple[Sides, Sides]:
    """Across and down. For an upright object both are its height, but a wider one's windows scatter farther."""
    return np.maximum(heights, 2 * widths), heights
