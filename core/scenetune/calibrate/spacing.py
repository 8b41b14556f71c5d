"""Taking a few of many, evenly."""

import numpy as np

from scenetune.arrays import Ints


def evenly_spaced(count: int, most: int) -> Ints:
    """Places among `count`, rising from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)
