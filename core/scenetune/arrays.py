"""Names for the kinds of array that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[Any]  # uint8, (height, width, 3) in BGR order or (height, width) grey
Size = tuple[int, int]  # width, height

# Once it has seen a block this large freed, glibc keeps freed frames and feature maps for reuse. Otherwise it hands
# them back to the system, and faulting them in again takes a fifth of the time of decoding. No page is touched.
np.empty(31 << 20, np.uint8)
