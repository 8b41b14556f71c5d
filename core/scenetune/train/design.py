"""The choices made before training: the window, the cells and the upscale, from the shapes and sizes of the boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenetune.arrays import Floats
from scenetune.detect.fhog import Fhog
from scenetune.detect.hog import Hog
from scenetune.detect.model import Description, Features, Search
from scenetune.detect.pyramid import MAX_LEVEL_PIXELS
from scenetune.detect.scheme import Scheme, scheme_for
from scenetune.detections import covered_shares, overlaps
from scenetune.formats.stills import Still

PART_SHARE = 1 / 3
SMALLEST_SIDE = 8.0  # pixels; smaller objects are not worth the upscale
SIZE_MARGIN = 0.8  # objects this much smaller than the small ones among the labels are still found
FEWEST_CELLS, MOST_CELLS = 25, 60  # on the object
PIXELS_A_CELL = 3.0  # of a usual object, below which more cells show nothing new


@dataclass(frozen=True)
class Options:
    """What is left at None is chosen from the labels."""

    name: str = "object"
    features: Literal["hog", "fhog"] = "fhog"
    method: Literal["mmod", "svm"] = "mmod"
    colour: bool = False
    mirror: bool = True  # off for objects whose mirror image is something else
    part: bool = False  # learn the upper third of each box
    cost: float | None = None  # C
    cell: int | None = None
    upscale: float | None = None
    scale_step: float = 1.1
    pyramid: str | Scheme = "exact"
    label: str = ""  # the class, for the record


def upper_share(xyxy: Floats, share: float) -> Floats:
    return np.column_stack([xyxy[:, :3], xyxy[:, 1] + (xyxy[:, 3] - xyxy[:, 1]) * share])


def design(stills: Sequence[Still], options: Options) -> Description:
    """For a part model, the stills' boxes are already the parts."""
    boxes = np.concatenate([still.xyxy for still in stills])
    sides = boxes[:, 2:] - boxes[:, :2]
    sizes = np.sqrt(sides.prod(axis=1))
    aspect = float(np.median(sides[:, 0] / sides[:, 1]).clip(1 / 12, 12))
    cells_a_side = math.sqrt(np.clip((np.median(sizes) / PIXELS_A_CELL) ** 2, FEWEST_CELLS, MOST_CELLS))
    smallest = SIZE_MARGIN * max(SMALLEST_SIDE, float(np.quantile(sizes, 0.03)))
    # Small cells do what a large upscale would, on fewer pixels.
    cell = options.cell or next((cell for cell in (8, 6) if cells_a_side * cell / smallest <= 2), 4)
    width, height = (cells_a_side * cell * aspect**power for power in (0.5, -0.5))
    window = tuple((max(1, round(side / cell)) + 2) * cell for side in (width, height))  # with a cell of context
    left, top = (window[0] - width) / 2, (window[1] - height) / 2
    most = math.sqrt(MAX_LEVEL_PIXELS / 8 / max(math.prod(still.size_wh) for still in stills))
    max_overlap, max_covered = _crowding(stills)
    return Description(
        name=options.name,
        hog=_features(options, cell),
        window_wh=(window[0], window[1]),
        object_box=(left, top, left + width, top + height),
        whole_box=(left, top, left + width, top + height / (PART_SHARE if options.part else 1)),
        bias=0,
        search=Search(
            upscale=options.upscale or round(min(most, cells_a_side * cell / smallest), 3),
            scale_step=options.scale_step,
            overhang=2 * cell,
            scheme=scheme_for(options.pyramid),
            max_overlap=max_overlap,
            max_covered=max_covered,
        ),
    )


def _features(options: Options, cell: int) -> Features:
    if options.features == "fhog":
        return Fhog(kind="fhog", cell=cell, colour=options.colour, antialias=True)
    side, block = (cell, cell), (2 * cell, 2 * cell)
    return Hog(cell=side, block=block, stride=side, sigma=cell / 2, colour=options.colour, antialias=True)


def _crowding(stills: Sequence[Still]) -> tuple[float, float]:
    """Suppression must allow the overlaps that all but a few of the labelled objects have."""
    limits = []
    for measure, low, high in ((overlaps, 0.3, 0.5), (covered_shares, 0.6, 0.95)):
        pairs = (measure(still.xyxy, still.xyxy) * (1 - np.eye(len(still.xyxy))) for still in stills)
        closest = np.concatenate([each.max(axis=1, initial=0) for each in pairs])
        limits.append(round(float(np.quantile(closest, 0.97).clip(low, high)), 3))
    return limits[0], limits[1]
