"""Felzenszwalb's HOG: its settings, and the 31 features of each cell of one pyramid level."""

from functools import cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from scenetune.arrays import Floats, Image, Size
from scenetune.detect import fhog_kernel
from scenetune.detect.fhog_kernel import BINS, CHANNELS, CLIP
from scenetune.detect.pyramid import Level
from scenetune.detect.strips import row_length, sampling


class Fhog(BaseModel):
    """With these defaults the features are dlib's: 18 signed directions, 9 unsigned ones and 4 energies.

    It has the methods of `Hog`, with a block of one cell.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    margin: ClassVar[int] = 1
    channels: ClassVar[int] = CHANNELS
    histogram_channels: ClassVar[int] = BINS
    ceilings: ClassVar[Floats] = np.array([2 * CLIP] * (CHANNELS - 4) + [CLIP * BINS**0.5] * 4, np.float32)

    kind: Literal["fhog"]
    cell: int = Field(8, ge=2, le=32, multiple_of=2)  # pixels a side
    gamma: bool = False  # take the square root of each pixel
    colour: bool = False  # use the strongest of three gradients, not luma's
    noise: float = Field(0.01, gt=0)  # a block much weaker than this is not raised to full contrast
    antialias: bool = False  # halve the image before sampling a small level from it

    @property
    def stride(self) -> Size:
        return self.cell, self.cell

    @property
    def block(self) -> Size:
        return self.stride

    def cells(self, axis: int) -> int:
        return 1

    def blocks_in(self, window_wh: Size) -> Size:
        return window_wh[0] // self.cell, window_wh[1] // self.cell

    def cell_shares(self, axis: int, offsets: Floats) -> Floats:
        return np.asarray((1 - abs(offsets) / self.cell).clip(0)[None])

    def edges(self, values: Floats) -> tuple[Floats, Floats]:
        half = BINS // 2
        return values[..., : 3 * half].reshape(*values.shape[:-1], 3, half).mean(axis=-2), np.arange(
            half
        ) * np.pi / half

    def features(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        around = (range(each.start - 1, each.stop + 1) for each in (columns, rows))
        return self.normalised(self.histograms(planes, level, *around), len(columns))

    def normalised(self, histograms: Floats, columns: int) -> Floats:
        """The features of all but the outermost cells, of which there are `columns` in a row."""
        return fhog_kernel.normalised(histograms, columns, self.noise**2, row_length(columns))

    def histograms(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        taps = sampling(self.stride, level, columns, rows, self.cell // 2)
        counts = (0,) * len(planes), (0,) * self.cell
        shape = len(rows), BINS, row_length(len(columns))
        return fhog_kernel.cell_histograms(planes, taps, _votes(self.cell), *counts, self.gamma, shape)


@cache
def _votes(cell: int) -> Floats:
    """As the kernel takes them, with four spare values, since it loads eight at a time."""
    shares = Fhog(kind="fhog", cell=cell).cell_shares(0, np.arange(2 * cell) + 0.5 - cell).reshape(2, cell)
    return np.pad(np.einsum("ax,by->xyba", shares, shares).ravel(), (0, 4)).astype(np.float32)
