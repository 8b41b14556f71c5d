"""Dalal-Triggs HOG: its settings, and the block features of one pyramid level."""

from functools import cache, lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from scenetune.arrays import Array, Floats, Image, Size
from scenetune.detect import hog_kernel
from scenetune.detect.pyramid import WEIGHT_ONE, Level
from scenetune.simd import LANES, padded

Side = Annotated[int, Field(ge=1, le=128)]


class Hog(BaseModel):
    """The features are OpenCV's, so weights trained there work here. Sizes are (x, y) in pixels."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    cell: tuple[Side, Side] = (8, 8)
    block: tuple[Side, Side] = (16, 16)
    stride: tuple[Side, Side] = (8, 8)  # of blocks, and of windows
    bins: int = Field(9, ge=2, le=72)
    signed: bool = False
    gamma: bool = True  # take the square root of each pixel
    colour: bool = False  # use the strongest of three gradients, not luma's
    sigma: float = Field(4.0, gt=0)  # of the Gaussian over a block
    clip: float = Field(0.2, gt=0)  # of L2-Hys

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

    def blocks_in(self, window_wh: Size) -> Size:
        columns, rows = ((window_wh[axis] - self.block[axis]) // self.stride[axis] + 1 for axis in (0, 1))
        return columns, rows

    def features(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        """Normalised blocks as (rows, channels, columns). Spare columns follow, for kernels to read into.

        Block (column, row) starts at pixel (column * stride, row * stride) of the level with its border. Its values do
        not depend on which other blocks are asked for.
        """
        features = self.histograms(planes, level, columns, rows)
        hog_kernel.normalise(features, len(columns), self.clip)
        return features

    def histograms(self, planes: Image, level: Level, columns: range, rows: range) -> Floats:
        """As `features`, before normalising. The spare columns hold nothing of use."""
        votes_x, votes_y = _votes(self, 0), _votes(self, 1)
        if votes_x.shape[:2] == votes_y.shape[:2] == (1, 1) and self.cells(0) == self.cells(1) == 2:
            return self._piece(planes, level, columns, rows, votes_x[0, 0], votes_y[0, 0])
        # Any other block is a sum of pieces that have the usual two strides and two cells each way.
        shape = (len(rows), 2 * votes_x.shape[1], 2 * votes_y.shape[1], self.bins, _row_length(len(columns)))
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
        histograms = np.empty((len(rows), 4 * self.bins, _row_length(len(columns))), np.float32)
        counts = (0,) * len(planes), (0,) * self.stride[0], (0,) * self.stride[1]
        sampling = _sampling(self.stride, level, columns, rows)
        hog_kernel.block_histograms(planes, *sampling, votes_x, votes_y, *counts, self.signed, self.gamma, histograms)
        return histograms


def _row_length(columns: int) -> int:
    return padded(columns) + 2 * LANES


@lru_cache(maxsize=2048)
def _sampling(stride: Size, level: Level, columns: range, rows: range) -> tuple[Array, Array, Array, Array]:
    """Where the kernel reads the source, with one more pixel all round for the gradients.

    Columns are ordered by their place within a stride, so that a vector holds the same pixel of eight blocks and
    no later step has to shuffle lanes.
    """
    strides = np.arange(padded(len(columns) + 1) + LANES) + columns.start
    source_x, weight_x = level.taps(0, strides * stride[0] + np.arange(-1, stride[0] - 1)[:, None])
    source_y, weight_y = level.taps(1, np.arange(rows.start * stride[1] - 1, (rows.stop + 1) * stride[1] + 1))
    return source_x, (weight_x / WEIGHT_ONE).astype(np.float32), source_y, weight_y.astype(np.uint16)


@cache
def _votes(hog: Hog, axis: int) -> Floats:
    """Each pixel's weight in each cell along one axis; a block's weights are the product of two such tables.

    The shape is (pairs of strides, pairs of cells, pixel of a stride, 2 strides, 2 cells).
    """
    block, stride = hog.block[axis], hog.stride[axis]
    pixels, cells = np.arange(padded(block, 2 * stride))[:, None], np.arange(padded(hog.cells(axis), 2))
    gaussian = np.exp(-((pixels - block / 2) ** 2) / (2 * hog.sigma**2)) * (pixels < block)
    shares = (1 - abs((pixels + 0.5) / hog.cell[axis] - 0.5 - cells)).clip(0)
    table = (gaussian * shares).reshape(-1, 2, stride, len(cells) // 2, 2)
    return np.ascontiguousarray(table.transpose(0, 3, 2, 1, 4), np.float32)
