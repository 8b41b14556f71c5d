"""Slides any number of models over one shared pyramid, everywhere or only where they are wanted."""

from collections.abc import Callable, Sequence

import numpy as np

from scenetune.arrays import Floats, Mask, Size
from scenetune.detect.maps import Area, plan_maps
from scenetune.detect.model import Model
from scenetune.detect.pyramid import Level
from scenetune.detect.pyramid import levels as pyramid_levels
from scenetune.detect.scheme import Scheme, scheme_for
from scenetune.detect.tasks import Patch, Task

__all__ = ["Task", "Wanted", "levels_for", "plan"]

# Given a model and the centres of its windows on one level, as a row of x and a column of y, and their height:
# which of those windows to score.
Wanted = Callable[[Model, Floats, Floats, float], Mask]


def levels_for(models: Sequence[Model], size_wh: Size, upscale: float, scale_step: float, border: int) -> list[Level]:
    each = (pyramid_levels(size_wh, upscale, scale_step, border, model.geometry.window_wh) for model in models)
    return max(each, key=len)


def plan(
    models: Sequence[Model], levels: Sequence[Level], wanted: Wanted | None = None, pyramid: str | Scheme = "exact"
) -> list[Task]:
    """The work for one frame size. A restricted scan finds exactly the full scan's windows that are wanted."""
    scheme = scheme_for(pyramid)
    areas: list[Area] = []
    patches: list[list[Patch]] = []
    for level in (each for each in levels if each.number % scheme.thinning == 0):
        for number, model in enumerate(models):
            if patch := _patch(number, model, level, wanted):
                area = Area(model.description.hog, level, *patch.blocks)
                # Models share their features where that saves work.
                if areas and areas[-1][:2] == area[:2] and area.joined(areas[-1]).size <= area.size + areas[-1].size:
                    areas[-1] = area.joined(areas[-1])
                    patches[-1].append(patch)
                else:
                    areas.append(area)
                    patches.append([patch])
    return [
        Task(area.level, area.columns, area.rows, tuple(sharing), its_map)
        for area, sharing, its_map in zip(areas, patches, plan_maps(areas, scheme), strict=True)
    ]


def _patch(number: int, model: Model, level: Level, wanted: Wanted | None) -> Patch | None:
    window, stride = model.description.window_wh, model.description.hog.stride
    if not level.holds(window):
        return None
    edges_x, edges_y = (
        level.to_source(
            axis,
            np.arange(level.positions(axis, window[axis], stride[axis]))[:, None] * stride[axis] + (0, window[axis]),
        ).astype(np.float32)
        for axis in (0, 1)
    )
    if wanted is None:
        everywhere = np.ones((len(edges_y), len(edges_x)), bool)
        return Patch(number, model, range(len(edges_x)), range(len(edges_y)), everywhere, edges_x, edges_y)
    mask = wanted(model, edges_x.mean(axis=1), edges_y.mean(axis=1)[:, None], float(edges_y[0, 1] - edges_y[0, 0]))
    if not mask.any():
        return None
    columns, rows = (
        range(used[0], used[-1] + 1) for used in (np.flatnonzero(mask.any(axis)).tolist() for axis in (0, 1))
    )
    return Patch(
        number, model, columns, rows, np.ascontiguousarray(mask[np.ix_(rows, columns)]), edges_x[columns], edges_y[rows]
    )
