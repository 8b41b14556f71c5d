"""A linear model's score at every place on a feature map.

Written out because BLAS is twice as slow or fast with the kernel that it happens to choose.
"""

import numpy as np

from scenetune.arrays import Array, Floats
from scenetune.detect.strips import Count
from scenetune.jit import inlined, kernel
from scenetune.simd import LANES, Lanes, fma, load, load_one, padded, splat, store

TILE_HEIGHTS = (6, 5, 4)  # with two vectors across, eight to twelve sums stay in registers


def tiled(weights: Floats) -> Floats:
    """From (rows, columns, channels) to the order in which the kernel reads them."""
    rows, columns, channels = weights.shape
    height = min(TILE_HEIGHTS, key=lambda height: -rows % height)
    whole_tiles = np.pad(weights.astype(np.float32), ((0, -rows % height), (0, 0), (0, 0)))
    return np.ascontiguousarray(whole_tiles.reshape(-1, height, columns, channels).transpose(0, 2, 3, 1))


def correlate(features: Floats, tiles: Floats, bias: float, corner: tuple[int, int], columns: int, rows: int) -> Floats:
    """The scores of (rows, columns) windows from block (x, y) on. Each row of `features` needs two spare vectors."""
    height = tiles.shape[3]
    scores = np.empty((rows + 2 * height, padded(columns, 2 * LANES)), np.float32)
    scores.fill(bias)
    read = features[corner[1] : corner[1] + rows + len(tiles) * height - 1]
    _add_products(read, corner[0], tiles, (0,) * height, scores)
    return scores[height:-height, :columns]


Pair = tuple[Lanes, Lanes]


@inlined
def _add_product(sums: Pair, values: Pair, weight: Lanes) -> Pair:
    return fma(values[0], weight, sums[0]), fma(values[1], weight, sums[1])


@inlined
def _add_to(scores: Array, at: int, sums: Pair) -> None:
    store(scores, at, load(scores, at) + sums[0])
    store(scores, at + LANES, load(scores, at + LANES) + sums[1])


@kernel
def _add_products(features: Array, first_column: int, tiles: Array, tile_rows: Count, scores: Array) -> None:
    """Each row of features is read once for a tile of the model's rows, and adds to as many rows of scores."""
    feature_rows, channels, step = features.shape
    tile_count, model_columns, height = tiles.shape[0], tiles.shape[1], len(tile_rows)
    rows, width = scores.shape[0] - 2 * height, scores.shape[1]
    for row in range(feature_rows):
        for column in range(0, width, 2 * LANES):
            for tile in range(tile_count):
                score_row = row - tile * height
                if score_row < 0 or score_row - height + 1 >= rows:
                    continue
                a = b = c = d = e = f = (splat(0.0), splat(0.0))
                weight = tile * model_columns * channels * height
                for shift in range(model_columns):
                    at = row * channels * step + first_column + column + shift
                    for _ in range(channels):
                        values = load(features, at), load(features, at + LANES)
                        a = _add_product(a, values, load_one(tiles, weight))
                        b = _add_product(b, values, load_one(tiles, weight + 1))
                        c = _add_product(c, values, load_one(tiles, weight + 2))
                        d = _add_product(d, values, load_one(tiles, weight + 3))
                        if height > 4:
                            e = _add_product(e, values, load_one(tiles, weight + 4))
                        if height > 5:
                            f = _add_product(f, values, load_one(tiles, weight + 5))
                        at += step
                        weight += height
                for above, sums in enumerate((a, b, c, d, e, f)):
                    if above < height:
                        _add_to(scores, (score_row + height - above) * width + column, sums)
