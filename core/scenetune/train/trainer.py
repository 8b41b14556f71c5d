"""Training a detector for any object from labelled images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median_low
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from scenetune.analysis.evaluation import evaluate
from scenetune.arrays import Floats
from scenetune.detect.detector import Detector
from scenetune.detect.model import Description, Model
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError, describe
from scenetune.formats.stills import Still, as_labels
from scenetune.progress import Progress, quietly
from scenetune.threads import map_threaded
from scenetune.train.design import PART_SHARE, Options, design
from scenetune.train.mining import Pool, cropped, mine, view_of
from scenetune.train.mmod import Mmod
from scenetune.train.scoring import detect_all, parts_of
from scenetune.train.window_svm import WindowSvm

ROUNDS = 4  # the first takes random negatives, the others hard ones
MOST_STILLS = 1000
MOST_BACKGROUNDS = 200
MOST_VALIDATED = 100  # images
ENOUGH_OBJECTS = 350  # fewer are seen in more views
MOST_VIEWS = 8
VIEW_SIDE = 1600  # upscaled pixels of each view but the first, which has shown all the background
WINDOWS_KEPT = 16_000  # in all
USUAL_THRESHOLD = -0.2  # the bias puts every model's best threshold here, which is what a scene's defaults suit


class _Method(NamedTuple):
    solver: type[Mmod] | type[WindowSvm]
    costs: tuple[float, ...]
    usual_cost: float
    folds: int


METHODS = {
    "mmod": _Method(Mmod, (3.0, 10.0, 30.0, 100.0), 30.0, 5),
    "svm": _Method(WindowSvm, (0.001, 0.01, 0.1, 1.0), 0.1, 10),
}


@dataclass(frozen=True)
class Trained:
    model: Model
    cost: float
    validation: dict[float, float]  # AP on held-out images, by C; empty if there was no search
    notes: list[str]


def train_detector(
    stills: Sequence[Still], options: Options, backgrounds: Sequence[Still] = (), progress: Progress = quietly
) -> Trained:
    """Seeded. Whatever is not labelled counts as background, as does all of `backgrounds`."""
    notes = [
        f"{limit} of the {len(given)} {kind} were used, evenly spread."
        for given, limit, kind in ((stills, MOST_STILLS, "images"), (backgrounds, MOST_BACKGROUNDS, "negatives"))
        if len(given) > limit
    ]
    stills = spread(parts_of(stills, PART_SHARE) if options.part else stills, MOST_STILLS)
    objects = sum(len(still.xyxy) for still in stills)
    if not objects:
        raise ScenetuneError("The labels have no box to learn from. Label some objects first.")
    if options.cost is not None and not 0 < options.cost < math.inf:
        raise ScenetuneError(f"The cost must be above 0, not {options.cost}. Leave it out to have it chosen.")
    try:
        description = design(stills, options)
    except ValidationError as error:
        raise ScenetuneError(f"Cannot train with these options. {describe(error)}") from error
    method = METHODS[options.method]
    cost = options.cost or method.usual_cost
    views = max(1 + options.mirror, min(MOST_VIEWS, math.ceil(ENOUGH_OBJECTS / objects)))
    miner = _Miner(stills, spread(backgrounds, MOST_BACKGROUNDS), views, options.mirror, progress)
    detector = _detector(description, np.zeros(math.prod(description.weight_shape) + 1))
    validation: dict[float, float] = {}
    threshold: float | None = None

    with threadpool_limits(1, "blas"):  # its threads would fight ours
        for number in range(ROUNDS):
            stage = f"Round {number + 1} of {ROUNDS}"
            pools = miner.mine(detector, stage)
            if not any(pool.truths for pool in pools):
                raise ScenetuneError("No labelled box fits a window: they are too small or too thin. Check the labels.")
            solver = method.solver(pools, detector.search)
            if number == ROUNDS - 1 and options.cost is None:
                validation, thresholds = _cross_validate(miner, solver, method, description, progress)
                cost = max(validation, key=validation.__getitem__, default=cost)
                threshold, stage = thresholds.get(cost), "Fitting"
            rising = [each for each in method.costs if each < cost] + [cost]  # each starts from the one before
            detector = _detector(description, solver.fit(range(len(pools)), rising, partial(progress, stage, 1))[-1])

    if unfit := objects - sum(own[0].truths for own in miner.pools[: len(stills)]):
        notes.append(f"Boxes too small, too far outside or too unlike the usual shape to learn from: {unfit}.")
    if options.cost is None and not validation:
        notes.append("Only one image has usable boxes, so C was not cross-validated.")
    record = {"method": options.method, "cost": cost, "mirror": options.mirror, "label": options.label}
    record |= {"images": len(stills), "objects": objects, "views": views}
    image_height = median_low(still.size_wh[1] for still in stills)
    threshold, shift = (0.0, 0.0) if threshold is None else (USUAL_THRESHOLD, USUAL_THRESHOLD - threshold)
    search = detector.search.model_copy(update={"threshold": threshold, "image_height": image_height})
    learnt = detector.model.description
    final = learnt.model_copy(update={"search": search, "training": record, "bias": learnt.bias + shift})
    return Trained(Model(final, detector.model.weights), cost, validation, notes)


def spread(stills: Sequence[Still], limit: int) -> list[Still]:
    count = min(limit, len(stills))
    return [stills[number * len(stills) // count] for number in range(count)]


def _detector(description: Description, solution: Floats) -> Detector:
    weights = solution[:-1].reshape(description.weight_shape).astype(np.float32)
    return Detector(Model(description.model_copy(update={"bias": float(solution[-1])}), weights))


class _Miner:
    """Keeps a pool for each view of each image."""

    def __init__(
        self, stills: list[Still], backgrounds: list[Still], views: int, mirror: bool, progress: Progress
    ) -> None:
        self.stills, self._all, self._mirror, self._progress = stills, stills + backgrounds, mirror, progress
        self._views = [views if len(still.xyxy) else 1 for still in self._all]
        self._room = min(160, max(16, WINDOWS_KEPT // sum(self._views)))
        self.pools: list[list[Pool]] = [[] for _ in self._all]

    def mine(self, detector: Detector, stage: str) -> list[Pool]:
        side = math.ceil(VIEW_SIDE / detector.search.upscale)

        def work(number: int) -> list[Pool]:
            still, earlier, pools = self._all[number], self.pools[number], []
            image, room = still.read(), self._room + 4 * len(still.xyxy)
            for each in range(self._views[number]):
                self._progress(stage, number / len(self._all))
                view = view_of(still, image, each, self._mirror, number)
                view = cropped(view, side, each, number) if each else view
                pools.append(mine(detector, view, earlier[each] if earlier else None, room, number))
            return pools

        self.pools = map_threaded(work, range(len(self._all)))
        return [pool for own in self.pools for pool in own]


def _cross_validate(
    miner: _Miner, solver: Mmod | WindowSvm, method: _Method, description: Description, progress: Progress
) -> tuple[dict[float, float], dict[float, float]]:
    """For each C, the AP and the threshold of best F1 on images that were held out.

    Folds are runs of images, since neighbours are often frames of one clip. All views of an image stay together.
    """
    usable = [number for number in range(len(miner.stills)) if miner.pools[number][0].truths]
    if len(usable) < 2:
        return {}, {}
    starts = [int(run[0]) for run in np.array_split(usable, min(method.folds, len(usable)))]
    folds = list(map(range, [0, *starts[1:]], [*starts[1:], len(miner.stills)], strict=True))
    owners = [number for number, own in enumerate(miner.pools) for _ in own]
    held_out = [spread([miner.stills[number] for number in fold], MOST_VALIDATED // len(folds)) for fold in folds]

    def work(number: int) -> list[Detections]:
        tick = partial(progress, "Cross-validating", number / len(folds))
        chosen = [place for place, owner in enumerate(owners) if owner not in folds[number]]
        found = (
            detect_all(_detector(description, solution), held_out[number], None, lambda *_: tick())
            for solution in solver.fit(chosen, method.costs, tick)
        )
        return [boxes.replace(frames=boxes.frames + sum(map(len, held_out[:number]))) for boxes in found]

    labels = as_labels([still for fold in held_out for still in fold])
    by_cost = zip(*map_threaded(work, range(len(folds))), strict=True)
    judged = {
        cost: evaluate(Detections.concatenate(found), labels) for cost, found in zip(method.costs, by_cost, strict=True)
    }
    thresholds = {cost: _best_threshold(each.curve.scores, each.curve.f1) for cost, each in judged.items()}
    return {cost: each.ap50 for cost, each in judged.items()}, thresholds


def _best_threshold(falling_scores: Floats, f1: Floats) -> float:
    """Midway between the last box that the best F1 takes and the first that it leaves."""
    if not len(f1):
        return 0.0
    best = int(f1.argmax())
    return round(float(np.append(falling_scores, -1)[best : best + 2].mean()), 4)
