"""Dalal-Triggs HOG: its settings, and the block features of one pyramid level."""

from functools import cache
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from scenetune.arrays import Floats, Image, Size
from scenetune.detect import hog_kernel
from scenetune.detect.pyramid import Level
from scenetune.detect.strips import row_length, sampling
from scenetune.simd import padded

Side = Annotated[int, Field(ge=1, le=128)]


class Hog(BaseModel):
    """The features are OpenCV's, so weights trained there work here. Sizes are (x, y) in pixels."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    margin: ClassVar[int] = 0  # the histograms around a block that its normalisation reads

    kind: Literal["hog"] = "hog"
    cell: tuple[Side, Side] = (8, 8)
    block: tuple[Side, Side] = (16, 16)
    stride: tuple[Side, Side] = (8, 8)  # of blocks, and of windows
    bins: int = Field(9, ge=2, le=72)
    signed: bool = False
    gamma: bool = True  # take the square root of each pixel
    colour: bool = False  # use the strongest of three gradients, not luma's
    sigma: float = Field(4.0, gt=0)  # of the Gaussian over a block
    clip: float = Field(0.2, gt=0)  # of L2-Hys
    antialias: bool = False  # halve the image before sampling a small level from it

    @model_validator(mode="after")
    def _cells_fill_the_block(self) -> Self:
        if any(block % cell for block, cell in zip(self.block, self.cell, strict=True)):
            raise ValueError("a block must hold a whole number of cells")
        return self

    def cells(self, axis: int) -> int:
        return self.block[axis] // self.cell[axis]

    @property
    def channels(self) -> int:
        """The values of one block, ordered by cell column, cell row, then bin."""
        return self.cells(0) * self.cells(1) * self.bins

    @property
    def histogram_channels(self) -> int:
        return self.channels

    @property
    def ceilings(self) -> Floats:
        """The greatest value of each channel."""
        return np.ones(self.channels, np.float32)

    def blocks_in(self, window_wh: Size) -> Size:
        columns, rows = ((window_wh[axis] - self.block[axis]) // self.stride[axis] + 1 for axis in (0, 1))
        return columns, rows

    def cell_shares(self, axis: int, offsets: Floats) -> Floats:
        """How much a pixel counts in each cell, by its distance from the block's centre: shape (cells, ...)."""
        places = offsets + self.block[axis] / 2
        gaussian = np.exp(-((offsets - 0.5) ** 2) / (2 * self.sigma**2)) * (abs(offsets) < self.block[axis] / 2)
        shares = [(1 - abs(places / self.cell[axis] - 0.5 - cell)).clip(0) for cell in range(self.cells(axis))]
        return np.asarray(gaussian * np.array(shares))

    def edges(self, values: Floats) -> tuple[Floats, Floats]:
        """Features or weights, channels last, as one value a gradient direction; and those directions in radians."""
        turn = np.pi * (2 if self.signed else 1)
        return values.reshape(*values.shape[:-1], -1, self.bins).mean(axis=-2), (np.arange(self.bins) + 0.5) * (
            turn / self.bins
        )

    def features(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        """Normalised blocks as (rows, channels, columns). Spare columns follow, for kernels to read into.

        Block (column, row) starts at pixel (column * stride, row * stride) of the level with its border. Its values do
        not depend on which other blocks are asked for.
        """
        return self.normalised(self.histograms(planes, level, columns, rows), len(columns))

    def normalised(self, histograms: Floats, columns: int) -> Floats:
        """The features, in the histograms' own memory."""
        hog_kernel.normalise(histograms, columns, self.clip)
        return histograms

    def histograms(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        """As `features`, before normalising. The spare columns hold nothing of use."""
        votes_x, votes_y = _votes(self, 0), _votes(self, 1)
        if votes_x.shape[:2] == votes_y.shape[:2] == (1, 1) and self.cells(0) == self.cells(1) == 2:
            return self._piece(planes, level, columns, rows, votes_x[0, 0], votes_y[0, 0])
        # Any other block is a sum of pieces that have the usual two strides and two cells each way.
        shape = (len(rows), 2 * votes_x.shape[1], 2 * votes_y.shape[1], self.bins, row_length(len(columns)))
        whole = np.zeros(shape, np.float32)
        for piece_x, cells_x, piece_y, cells_y in np.ndindex(*votes_x.shape[:2], *votes_y.shape[:2]):
            piece = self._piece(
                planes,
                level,
                range(columns.start + 2 * piece_x, columns.stop + 2 * piece_x),
                range(rows.start + 2 * piece_y, rows.stop + 2 * piece_y),
                votes_x[piece_x, cells_x],
                votes_y[piece_y, cells_y],
            ).reshape(len(rows), 2, 2, self.bins, -1)
            whole[:, 2 * cells_x : 2 * cells_x + 2, 2 * cells_y : 2 * cells_y + 2, :, : len(columns)] += piece[
                ..., : len(columns)
            ]
        return np.ascontiguousarray(whole[:, : self.cells(0), : self.cells(1)]).reshape(len(rows), self.channels, -1)

    def _piece(
        self, planes: Image, level: Level, columns: range, rows: range, votes_x: Floats, votes_y: Floats
    ) -> Floats:
        histograms = np.empty((len(rows), 4 * self.bins, row_length(len(columns))), np.float32)
        counts = (0,) * len(planes), (0,) * self.stride[0], (0,) * self.stride[1]
        taps = sampling(self.stride, level, columns, rows)
        hog_kernel.block_histograms(planes, taps, votes_x, votes_y, *counts, self.signed, self.gamma, histograms)
        return histograms


@cache
def _votes(hog: Hog, axis: int) -> Floats:
    """Each pixel's weight in each cell along one axis; a block's weights are the product of two such tables.

    The shape is (pairs of strides, pairs of cells, pixel of a stride, 2 strides, 2 cells).
    """
    block, stride = hog.block[axis], hog.stride[axis]
    shares = hog.cell_shares(axis, np.arange(padded(block, 2 * stride)) + 0.5 - block / 2).T
    table = np.pad(shares, ((0, 0), (0, hog.cells(axis) % 2))).reshape(len(shares) // (2 * stride), 2, stride, -1, 2)
    return np.ascontiguousarray(table.transpose(0, 3, 2, 1, 4), np.float32)
