"""One level's histograms from another's.

A cell is a weighted sum of pixels. The second paper interpolates between the two nearest cells, which blurs. The fitted
weights instead combine the four nearest cells so that their weighting of the pixels is closest to the wanted cell's.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenetune.arrays import Array, Floats, Ints
from scenetune.detect.model import Features
from scenetune.detect.pyramid import Level
from scenetune.detect.strips import row_length
from scenetune.jit import kernel, subroutine
from scenetune.simd import LANES, fma, load, load_one, maximum, padded, store, transpose_tile

TAPS = 4
_PHASES = 32  # places between two blocks that have weights of their own
_REACH = 3  # blocks each way that taps are chosen from


@dataclass(frozen=True)
class Taps:
    """Along one axis, the source cells of each target cell. Arrays are (cells a block, target blocks, TAPS)."""

    blocks: Ints
    cells: Ints
    weights: Floats

    @property
    def span(self) -> range:
        return range(int(self.blocks.min()), int(self.blocks.max()) + 1)


def taps(hog: Features, axis: int, source: Level, target: Level, blocks: range, fitted: bool) -> Taps:
    """A block's taps do not depend on which other blocks are asked for."""
    stride, half = hog.stride[axis], hog.block[axis] / 2
    ratio = source.size_wh[axis] / target.size_wh[axis]
    centres = (np.arange(blocks.start, blocks.stop) * stride + half - target.border) * ratio + source.border
    before, phase = np.divmod(np.rint((centres - half) / stride * _PHASES).astype(int), _PHASES)
    table = _table(hog, axis, round(ratio, 2), fitted)
    return Taps(table.blocks[:, phase] + before[:, None], table.cells[:, phase], table.weights[:, phase])


@lru_cache(maxsize=1024)
def _table(hog: Features, axis: int, ratio: float, fitted: bool) -> Taps:
    """The taps of a block whose centre lies each of the phases beyond that of source block 0."""
    stride, cells = hog.stride[axis], hog.cells(axis)
    reach = (_REACH + 1) * stride + hog.block[axis] * max(1, ratio)
    x = np.arange(-int(reach), int(reach)) + 0.5
    blocks, kinds = (each.ravel() for each in np.meshgrid(np.arange(-_REACH, _REACH + 1), np.arange(cells)))
    given = hog.cell_shares(axis, x - np.arange(-_REACH, _REACH + 1)[:, None] * stride).reshape(len(blocks), -1)
    wanted = hog.cell_shares(axis, (x - np.arange(_PHASES)[:, None] * stride / _PHASES) / ratio)
    areas = given.sum(axis=1)
    offsets = given @ x / areas - (wanted @ x / wanted.sum(axis=2))[..., None]
    if fitted:
        chosen = np.argsort(abs(offsets), axis=2, kind="stable")[..., :TAPS]
        near = given[chosen]
        products = near @ near.swapaxes(2, 3)
        ridge = 1e-3 * products.max() * np.eye(TAPS)  # cells that nearly coincide would get large opposite weights
        weights = np.linalg.solve(products + ridge, near @ wanted[..., None])[..., 0]
    else:
        left, right = np.where(offsets <= 0, offsets, -np.inf), np.where(offsets > 0, offsets, np.inf)
        chosen = np.stack([left.argmax(axis=2), right.argmin(axis=2)] * 2, axis=2)
        weights = np.stack([right.min(axis=2), -left.max(axis=2)] * 2, axis=2)
    own_areas = areas.reshape(cells, -1)[:, :1, None]
    weights *= own_areas / (weights * areas[chosen]).sum(axis=2, keepdims=True)
    return Taps(blocks[chosen], kinds[chosen], weights)


class Resampler:
    """Makes one rectangle of a level from a rectangle of another that starts at `corner`."""

    def __init__(self, across: Taps, down: Taps, corner: tuple[int, int], channels: int, gain: float) -> None:
        cells_x, cells_y = len(across.cells), len(down.cells)
        self._shape = down.cells.shape[1], channels, row_length(across.cells.shape[1])
        self._source_columns = range(across.span.start - corner[0], across.span.stop - corner[0])
        lines_x = (across.blocks - across.span.start) * cells_x + across.cells
        lines_y = (down.blocks - corner[1]) * channels + down.cells * (channels // (cells_x * cells_y))
        self._tables = tuple(
            _whole_vectors(table, kind)
            for lines, weights in ((lines_x, across.weights), (lines_y, down.weights * gain))
            for table, kind in ((lines, np.int64), (weights, np.float32))
        )

    def __call__(self, source: Floats) -> Floats:
        rows, channels, width = self._shape
        shape = padded(rows), channels, width
        return _resample(source, self._source_columns.start, len(self._source_columns), self._tables, shape)[:rows]


def _whole_vectors(table: Array, kind: type) -> Array:
    """The last block is repeated to fill a vector."""
    count = table.shape[1]
    return np.ascontiguousarray(table[:, np.minimum(np.arange(padded(count)), count - 1)], kind)


@subroutine
def _blend_and_turn(
    source: Array,
    reading: tuple[int, int, int],
    lines: Array,
    weights: Array,
    blended: Array,
    target: Array,
    writing: tuple[int, int],
) -> None:
    """Blend whole lines of the source, and write them as columns. Doing it twice resamples both axes in vectors."""
    (start, step, length), (target_start, target_step) = reading, writing
    for first in range(0, len(lines), LANES):
        for line in range(first, first + LANES):
            a, b = start + lines[line, 0] * step, start + lines[line, 1] * step
            c, d = start + lines[line, 2] * step, start + lines[line, 3] * step
            weight_a, weight_b = load_one(weights, TAPS * line), load_one(weights, TAPS * line + 1)
            weight_c, weight_d = load_one(weights, TAPS * line + 2), load_one(weights, TAPS * line + 3)
            for at in range(0, length, LANES):
                sums = fma(load(source, a + at), weight_a, load(source, b + at) * weight_b)
                sums = fma(load(source, c + at), weight_c, fma(load(source, d + at), weight_d, sums))
                store(blended, (at + line - first) * LANES, maximum(sums, 0.0))
        for at in range(0, length, LANES):
            transpose_tile(blended, at * LANES, LANES, target, target_start + at * target_step + first, target_step)


@kernel
def _resample(
    source: Array,
    first_column: int,
    columns: int,
    tables: tuple[Array, ...],
    shape: tuple[int, int, int],
) -> Array:
    """Channels are ordered by cell column, cell row, then bin. One bin at a time stays in the cache."""
    lines_x, weights_x, lines_y, weights_y = tables
    cells_x, cells_y, (rows, channels, width) = len(lines_x), len(lines_y), shape
    target = np.empty(shape, np.float32)
    bins, step = channels // (cells_x * cells_y), cells_y * rows
    turned = np.empty((columns + LANES) * cells_x * step, np.float32)
    blended = np.empty((max(columns, rows) + LANES) * LANES, np.float32)
    for number in range(bins):
        for x in range(cells_x):
            reading = (x * cells_y * bins + number) * source.shape[2] + first_column, source.shape[2], columns
            for y in range(cells_y):
                writing = x * step + y * rows, cells_x * step
                _blend_and_turn(source, reading, lines_y[y], weights_y[y], blended, turned, writing)
        for x in range(cells_x):
            for y in range(cells_y):
                writing = ((x * cells_y + y) * bins + number) * width, channels * width
                _blend_and_turn(turned, (y * rows, step, rows), lines_x[x], weights_x[x], blended, target, writing)
    return target
