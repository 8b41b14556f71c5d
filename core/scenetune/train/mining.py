"""The windows that training looks at: on each view of an image, the labelled objects and the hardest of the rest.

Their features come from the scan itself, so a model is trained on the pyramid that it runs on.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image, Ints, Mask
from scenetune.detect.detector import Detector, whole_plan
from scenetune.detect.steps import values_of
from scenetune.detect.tasks import Patch
from scenetune.detections import covered_shares, overlaps
from scenetune.formats.stills import Still

MATCH = 0.5  # the overlap at which a window has found an object
FALSE_ALARM, IGNORED = -1, -2
HARD = -1.1  # a window that scores less is beyond the margin, and teaches nothing


@dataclass(frozen=True)
class View:
    image: Image
    xyxy: Floats
    ignored: Floats


def view_of(still: Still, image: Image, number: int, mirror: bool, seed: int) -> View:
    """View 0 is the image. Every other view is mirrored, and later ones are turned, resized and moved a little."""
    width, height = still.size_wh
    matrix: Array = np.eye(2, 3)
    if number >= 1 + mirror:
        random = np.random.default_rng([seed, number])
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-5, 5), random.uniform(0.85, 1.1))
        image = cv2.warpAffine(image, matrix, still.size_wh, borderMode=cv2.BORDER_REPLICATE)
    moved = []
    for xyxy in (still.xyxy, still.ignored):
        centres = (xyxy[:, :2] + xyxy[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
        half = (xyxy[:, 2:] - xyxy[:, :2]) / 2 * np.hypot(*matrix[0, :2])
        if mirror and number % 2:
            centres[:, 0] = width - centres[:, 0]
        moved.append(np.hstack([centres - half, centres + half]))
    return View(cv2.flip(image, 1) if mirror and number % 2 else image, *moved)


def cropped(view: View, side: int, number: int, seed: int) -> View:
    """At most `side` pixels each way, around one of the objects. Views take the objects in turn."""
    size, box = np.array(view.image.shape[1::-1]), view.xyxy[(number + seed) % len(view.xyxy)]
    kept = np.minimum(size, np.maximum(side, np.ceil(2 * (box[2:] - box[:2])))).astype(int)
    share = np.random.default_rng([seed, number]).uniform(0.4, 0.6, 2)
    left, top = corner = ((box[:2] + box[2:]) / 2 - share * kept).astype(int).clip(0, size - kept)
    image = view.image[top : top + kept[1], left : left + kept[0]]
    return View(image, view.xyxy - np.tile(corner, 2), view.ignored - np.tile(corner, 2))


@dataclass(frozen=True)
class Pool:
    """The first `truths` windows are the best fit to each object that the window can fit."""

    features: Floats
    places: Ints  # task, row and column
    xyxy: Floats
    found: Ints  # the truth that each window finds, FALSE_ALARM or IGNORED
    overlap: Floats  # the most that each has with a label
    truths: int


def mine(detector: Detector, view: View, earlier: Pool | None, room: int, seed: int) -> Pool:
    """The truths and up to `room` others, of which half may be new. A model without weights gets random ones."""
    model, search = detector.model, detector.search
    size_wh = view.image.shape[1], view.image.shape[0]
    tasks = whole_plan(model, size_wh, search.upscale, search.scale_step, search.overhang, search.scheme)
    patches = [task.patches[0] for task in tasks]
    values, random, trained = values_of(view.image, tasks), np.random.default_rng(seed), model.weights.any()
    truth_places, fitted = _truths(patches, view.xyxy, detector)
    needed = {place[0] for place in truth_places} | {len(tasks) // 2}
    maps = {number: task.features(values) for number, task in enumerate(tasks) if trained or number in needed}

    scored = [np.empty((0, 4))]
    for number, features in maps.items():
        shape = patches[number].wanted.shape
        scores = tasks[number].scores(features, HARD) if trained else random.random(shape, np.float32)
        rows, columns = np.nonzero((scores > HARD) & (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8))))
        scored.append(np.column_stack([scores[rows, columns], np.full(len(rows), number), rows, columns]))
    peaks = np.concatenate(scored)
    new = peaks[np.argsort(-peaks[:, 0], kind="stable")[: room // 2 if trained else room // 8 + 1], 1:].astype(int)
    old = np.empty((0, 3), int)
    if earlier:
        old = earlier.places[np.argsort(-(earlier.features @ model.weights.ravel()), kind="stable")]
    others = [place for place in dict.fromkeys(map(tuple, [*new.tolist(), *old.tolist()])) if place not in truth_places]
    places = np.array([*truth_places, *others[:room]], int).reshape(-1, 3)

    height, width, _ = model.weights.shape
    examples = np.empty((len(places), *model.weights.shape), np.float32)
    for example, (number, row, column) in zip(examples, places.tolist(), strict=True):
        example[:] = maps[number][row : row + height, :, column : column + width].transpose(0, 2, 1)
    xyxy = _boxes(patches, places, detector)
    overlap = overlaps(xyxy, np.vstack([view.xyxy[fitted], np.zeros(4)]))
    excused = np.vstack([view.xyxy[~fitted], view.ignored])
    found = np.where(overlap.max(axis=1) >= MATCH, overlap.argmax(axis=1), FALSE_ALARM)
    on_excused = (overlaps(xyxy, excused) > 0.3).any(axis=1) | (covered_shares(xyxy, view.ignored) > 0.7).any(axis=1)
    found[(found == FALSE_ALARM) & on_excused] = IGNORED
    found[: len(truth_places)] = np.arange(len(truth_places))
    features = examples.reshape(len(places), model.weights.size)
    return Pool(features, places, xyxy, found, overlap.max(axis=1), len(truth_places))


def _boxes(patches: list[Patch], places: Ints, detector: Detector) -> Floats:
    windows = np.empty((len(places), 4))
    for window, (number, row, column) in zip(windows, places.tolist(), strict=True):
        window[0::2], window[1::2] = patches[number].edges_x[column], patches[number].edges_y[row]
    return detector.model.geometry.objects(windows)


def _truths(patches: list[Patch], xyxy: Floats, detector: Detector) -> tuple[list[tuple[int, ...]], Mask]:
    """For each box that a window can fit, the window nearest in area and centre; and which boxes those are."""
    if not patches:
        return [], np.zeros(len(xyxy), bool)
    first = _boxes(patches, np.array([(number, 0, 0) for number in range(len(patches))]), detector)
    level_areas = (first[:, 2:] - first[:, :2]).prod(axis=1)
    places = []
    for box in xyxy:
        number = int(abs(np.log(level_areas / (box[2:] - box[:2]).prod())).argmin())
        centre, patch = (box[:2] + box[2:]) / 2, patches[number]
        row, column = (
            int(abs(edges.mean(axis=1) - at).argmin())
            for edges, at in ((patch.edges_y, centre[1]), (patch.edges_x, centre[0]))
        )
        places.append((number, row, column))
    fitted = overlaps(_boxes(patches, np.array(places, int).reshape(-1, 3), detector), xyxy).diagonal() >= MATCH
    return [place for place, fits in zip(places, fitted, strict=True) if fits], fitted
