"""The places on a feature map where a linear model scores above a threshold.

Every window gets a rough score from features and weights that are rounded to bytes. The few that come within the
rounding's margin of the threshold get their exact score, so that the rounding shows in no result.
"""

from typing import NamedTuple

import numpy as np

from scenetune.arrays import Array, Floats, Mask
from scenetune.detect.byte_lanes import PAIRS, add_pair_products, load_pairs, store_pairs, sums_as_floats
from scenetune.jit import inlined, kernel, subroutine
from scenetune.simd import (
    LANES,
    Lanes,
    floor,
    fma,
    lanes_below,
    load,
    load_one,
    lowest_bit,
    minimum,
    padded,
    splat,
    store,
    total,
    where_less,
)

STEPS = 80  # of a rounded feature, from 0 to 1
TILE = 4  # rows of the model that share each load of features; on two rows of features, eight sums stay in registers
USUAL_LENGTH = 1.3  # of one block's features
MARGIN_SIGMAS = 5.0  # of an estimate that errs high: on footage, noise and patterns, errors stay under half the margin
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class Filter(NamedTuple):
    """A model's weights, in the order in which the kernels read them."""

    exact: Floats  # (rows, channels, columns), with the columns filled up to whole vectors
    columns: int
    bias: float
    rounded: Floats  # (tiles, columns, pairs of channels, TILE); the bits of each are a pair of bytes, twice
    row_units: Floats  # what 1 in a row's sum is worth
    margin: float


# A model's number, its first window's block across and down, which windows are wanted, their edges, and its filter.
Slide = tuple[int, int, int, Mask, Floats, Floats, tuple[Floats, int, float, Floats, Floats, float]]


def prepared(weights: Floats, bias: float, ceilings: Floats) -> Filter:
    """From (rows, columns, channels), and the greatest value of each channel."""
    rows, columns, channels = weights.shape
    whole = np.pad(weights.astype(np.float64), ((0, -rows % TILE), (0, 0), (0, channels % 2)))
    highest = np.pad(np.ceil(ceilings * STEPS), (0, channels % 2))

    def greatest_sums(values: Floats) -> Floats:
        return np.asarray(np.maximum(*(((sign * values).clip(0) @ highest).sum(axis=1) for sign in (1, -1))))

    # Each row is scaled so that no features can overflow its 16-bit sum.
    units = np.maximum(greatest_sums(whole) / 32767, abs(whole).max(axis=(1, 2)) / 126).clip(1e-30)
    while (overflowing := greatest_sums(rounded := _rounded_weights(whole / units[:, None, None])) > 32767).any():
        units[overflowing] *= 1.02
    from_weights = ((rounded * units[:, None, None] - whole) ** 2).sum() * USUAL_LENGTH**2 / (2 * channels)
    # On a regular pattern, every block's features are rounded the same way.
    from_features = ((whole**2).sum() + (whole.sum(axis=(0, 1)) ** 2).sum()) / (12 * STEPS**2)
    pairs = rounded.astype(np.int8).reshape(-1, TILE, columns, padded(channels, 2) // 2, 2).transpose(0, 2, 3, 1, 4)
    return Filter(
        np.pad(weights.astype(np.float32).transpose(0, 2, 1), ((0, 0), (0, 0), (0, -columns % LANES))).copy(),
        columns,
        float(bias),
        np.concatenate([pairs, pairs], axis=4).copy().view(np.float32)[..., 0].copy(),
        (units / STEPS).astype(np.float32),
        float(
            MARGIN_SIGMAS * np.sqrt(from_weights + from_features) + abs(whole.sum()) / (4 * STEPS) + 1e-5 * abs(bias)
        ),
    )


def _rounded_weights(weights: Floats) -> Floats:
    """Each error is made up for by the next weight of its row, so that the errors cannot add up."""
    by_channel = weights.transpose(0, 2, 1)
    running = np.rint(by_channel.reshape(len(weights), -1).cumsum(axis=1))
    return np.asarray(np.diff(running, prepend=0).reshape(by_channel.shape).transpose(0, 2, 1))


@subroutine
def _round(features: Floats, ceilings: Floats, rounded: Array) -> None:
    """`rounded` is (rows and a spare one, pairs of channels, columns)."""
    rows, channels, width = features.shape
    for row in range(rows):
        for pair in range(rounded.shape[1]):
            one, two = 2 * pair, min(2 * pair + 1, channels - 1)
            for column in range(0, width, LANES):
                first = minimum(load(features, (row * channels + one) * width + column), load_one(ceilings, one))
                second = minimum(load(features, (row * channels + two) * width + column), load_one(ceilings, two))
                both = fma(floor(fma(second, STEPS, 0.5)), 256.0, fma(first, STEPS, 0.5))
                store_pairs(rounded, (row * rounded.shape[1] + pair) * width + column, both)


Two = tuple[Lanes, Lanes]


@inlined
def _add_products(sums: Two, values: Two, weight: Lanes) -> Two:
    return add_pair_products(sums[0], values[0], weight), add_pair_products(sums[1], values[1], weight)


@inlined
def _add_to(scores: Array, at: int, sums: Lanes, unit: Lanes) -> None:
    first, second = sums_as_floats(sums)
    store(scores, at, fma(first, unit, load(scores, at)))
    store(scores, at + LANES, fma(second, unit, load(scores, at + LANES)))


@subroutine
def _score_roughly(rounded: Array, left: int, top: int, tiles: Array, row_units: Array, scores: Array) -> None:
    """`scores` has a tile of spare rows above and below. Each row of features adds to a tile of its rows."""
    _, pairs, step = rounded.shape
    rows, width = len(scores) - 2 * TILE, scores.shape[1]
    for at in range(0, scores.size, LANES):
        store(scores, at, splat(0.0))
    for row in range(0, min(rows + len(row_units), len(rounded) - top) - 1, 2):
        for column in range(0, width, PAIRS):
            for tile in range(len(tiles)):
                score_row = row - tile * TILE
                if score_row < 0 or score_row - TILE + 1 >= rows:
                    continue
                a = b = c = d = (splat(0.0), splat(0.0))
                weight = tile * tiles.shape[1] * pairs * TILE
                for shift in range(tiles.shape[1]):
                    at = (top + row) * pairs * step + left + column + shift
                    for _ in range(pairs):
                        values = load_pairs(rounded, at), load_pairs(rounded, at + pairs * step)
                        a = _add_products(a, values, load_one(tiles, weight))
                        b = _add_products(b, values, load_one(tiles, weight + 1))
                        c = _add_products(c, values, load_one(tiles, weight + 2))
                        d = _add_products(d, values, load_one(tiles, weight + 3))
                        at += step
                        weight += TILE
                for above, sums in enumerate((a, b, c, d)):
                    at, unit = (score_row + TILE - above) * width + column, load_one(row_units, tile * TILE + above)
                    _add_to(scores, at, sums[0], unit)
                    _add_to(scores, at + width, sums[1], unit)


@inlined
def _score(features: Array, left: int, top: int, weights: Array, columns: int) -> float:
    lines, step, width = len(weights) * weights.shape[1], features.shape[2], weights.shape[2]
    sums = splat(0.0)
    for column in range(0, columns, LANES):
        a = b = c = d = splat(0.0)  # four sums, since each addition waits for the one before
        at = top * features.shape[1] * step + left + column
        for line in range(lines - lines % 4, lines):
            a = fma(load(features, at + line * step), load(weights, line * width + column), a)
        for line in range(0, lines - 3, 4):
            a = fma(load(features, at + line * step), load(weights, line * width + column), a)
            b = fma(load(features, at + (line + 1) * step), load(weights, (line + 1) * width + column), b)
            c = fma(load(features, at + (line + 2) * step), load(weights, (line + 2) * width + column), c)
            d = fma(load(features, at + (line + 3) * step), load(weights, (line + 3) * width + column), d)
        sums = sums + where_less(load(_LANE_NUMBERS, 0), columns - column, a + b + (c + d), 0.0)
    return float(total(sums))


@kernel
def windows_above(features: Floats, ceilings: Floats, slides: tuple[Slide, ...], used: int, min_score: float) -> Floats:
    """Rows of left, top, right, bottom, score and the model's number, for the first `used` of the slides.

    Each row of `features` needs two spare vectors. One call serves all models, since each call may wait for the GIL.
    """
    rounded = np.empty((len(features) + 1, (features.shape[1] + 1) // 2, features.shape[2]), np.uint16)
    _round(features, ceilings, rounded)
    table, count = np.empty((0, 6), np.float32), 0
    for slide in range(used):
        number, left, top, wanted, edges_x, edges_y, (exact, columns, bias, tiles, row_units, margin) = slides[slide]
        rough = np.empty((len(edges_y) + 2 * TILE, (len(edges_x) + PAIRS - 1) // PAIRS * PAIRS), np.float32)
        _score_roughly(rounded, left, top, tiles, row_units, rough)
        least, most = min_score - bias - margin, 0
        for at in range(0, rough.size, LANES):
            most += LANES * (lanes_below(least, load(rough, at)) != 0)
        earlier, table = table, np.empty((count + most, 6), np.float32)
        for row in range(count):
            for field in range(6):
                table[row, field] = earlier[row, field]
        for row in range(len(edges_y)):
            for first in range(0, len(edges_x), LANES):
                near = lanes_below(least, load(rough, (row + TILE) * rough.shape[1] + first))
                while near:
                    column, near = first + lowest_bit(near), near & (near - 1)
                    if column < len(edges_x) and wanted[row, column]:
                        table[count, 0], table[count, 2] = edges_x[column, 0], edges_x[column, 1]
                        table[count, 1], table[count, 3] = edges_y[row, 0], edges_y[row, 1]
                        table[count, 4] = _score(features, left + column, top + row, exact, columns) + bias
                        table[count, 5] = number
                        count += table[count, 4] > np.float32(min_score)
    return table[:count]
