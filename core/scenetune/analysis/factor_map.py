"""What metric scaling multiplies a body window's weight by, at each place in the frame."""

import numpy as np

from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune.pipeline import scaling
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene

_SURE_SCORE = 1e6  # above any threshold


def factor_map(scene: Scene, layout: Layout, cells: int, height: float | None = None) -> Floats:
    """Shape (cells, cells), for objects centred on each cell. They are `height` pixels tall.

    With no height, each is as tall as the perspective expects there, but no smaller than the least that is scaled.
    """
    geometry = scaling.shaped_geometry(scene, layout, "body")
    left, top, right, bottom = geometry.object_box
    shares = (np.arange(cells) + 0.5) / cells
    x, y = np.tile(shares, cells), np.repeat(shares, cells)
    heights = np.full(len(x), height or (bottom - top) * max(1.0, scene.scaling.min_scale) / layout.upscale)
    if height is None and scene.perspective and (plane := scene.perspective.plane).slope < 2:
        heights = np.maximum(heights, layout.size_wh[1] * plane.height(x, y) / (1 - plane.slope / 2))
    around_centre = np.array([0, 0, *geometry.window_wh]) - np.tile([left + right, top + bottom], 2) / 2
    centres = np.column_stack([x, y, x, y]) * np.tile(layout.size_wh, 2)
    body = Detections(centres + np.outer(heights / (bottom - top), around_centre), _SURE_SCORE)
    windows = Windows(layout, range(1), np.zeros(1), np.zeros((1, 2)), body, Detections())
    kept = scaling.scale_weights(scene, windows, scaling.above_threshold(scene, windows, "body"), "body")
    return kept.factors.reshape(cells, cells)
