"""Site training: the body model, refitted on this camera's people and background."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenetune.arrays import Floats, Image, Ints, Mask, Size
from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.tracks import count_people
from scenetune.detect.model import Model
from scenetune.detections import Detections, overlaps
from scenetune.errors import ScenetuneError
from scenetune.pipeline.preprocess import preprocess
from scenetune.pipeline.scaling import shaped_geometry
from scenetune.pipeline.scanner import load_detectors
from scenetune.pipeline.windows import Windows
from scenetune.progress import Progress
from scenetune.scene import Scene
from scenetune.scene.storage import unsaved_models_folder
from scenetune.train.examples import window_example
from scenetune.train.svm import fit_svm
from scenetune_resources import bundled_models

TITLE = "Site training"

LEAST_PEOPLE, LEAST_POSITIVES = 3, 40
MOST_POSITIVES, MOST_NEGATIVES, RANDOM_NEGATIVES = 1200, 2500, 1500
CLEAR = 0.3  # a negative overlaps anything that may be a person by less than this
HELD_OUT = 0.3
COST = 0.01
BLEND = 0.3  # the site's share; the rest keeps what the model knows about people who were not in the clip
TRAINED_FROM = " at this site"


@dataclass(frozen=True)
class Examples:
    features: Floats
    frames: Floats
    positive: Mask


def name_after(base: str) -> str:
    """Without the folder, since a site model is passed around with its scene."""
    return Path(base).name + TRAINED_FROM


def original_model(scene: Scene) -> str:
    """The bundled model that the scene's site model came from, so that calibrating again does not drift."""
    name = load_detectors(scene)[0].model.description.name
    base = name.removesuffix(TRAINED_FROM)
    return base if base != name and base in bundled_models() else scene.scan.body_model


def propose(
    scene: Scene,
    sample: Sample,
    windows: Windows,
    people: Detections,
    doubtful: Detections,
    labelled_frames: Ints | None,
    progress: Progress,
) -> Proposal:
    """`people` are the positives. Nothing near them or near a `doubtful` box is taken as a negative.

    With `labelled_frames` only those frames are used.
    """
    if len(people) < LEAST_POSITIVES or count_people(people) < LEAST_PEOPLE:
        return Proposal(TITLE, "Left alone: a model trained on so few objects would miss others.")
    model = load_detectors(scene)[0].model
    is_refitted = model.description.name.endswith(TRAINED_FROM)
    if is_refitted and labelled_frames is None:
        return Proposal(TITLE, "Left alone: this is a site model already. To train again, choose the original model.")
    frames = np.arange(len(sample)) if labelled_frames is None else labelled_frames
    examples = _collect(scene, model, sample, windows, people, doubtful, frames, progress)
    later = examples.frames > np.quantile(examples.frames[examples.positive], 1 - HELD_OUT)
    if min((part & kind).sum() for part in (later, ~later) for kind in (examples.positive, ~examples.positive)) < 10:
        return Proposal(TITLE, "Left alone: there are too few examples to check a new model on.")
    progress(TITLE, 0.9)
    original = np.append(model.weights.ravel(), model.description.bias)
    before, after = (
        _quality(solution, examples.features[later], examples.positive[later])
        for solution in (original, _refit(original, examples, ~later))
    )
    figures = f"On {later.sum():,} unseen examples from later frames, AP went from {before:.3f} to {after:.3f}."
    if after <= before:
        return Proposal(TITLE, f"Left alone: the refitted model was no better. {figures}")
    solution = _refit(original, examples, np.ones_like(later))
    note = f"Refitted on {examples.positive.sum()} views of one camera's objects."
    name = model.description.name if is_refitted else name_after(scene.scan.body_model)
    description = model.description.model_copy(update={"bias": float(solution[-1]), "name": name, "note": note})
    refitted = Model(description, solution[:-1].reshape(model.weights.shape).astype(np.float32))
    path = unsaved_models_folder() / f"{refitted.fingerprint[:8]}.npz"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        refitted.save(path)
    except OSError, ScenetuneError:
        return Proposal(TITLE, f"Left alone: the new model cannot be written to {path.parent}.")
    return Proposal(TITLE, f"Refitted on {examples.positive.sum():,} views. {figures}", {"scan.body_model": str(path)})


def _refit(original: Floats, examples: Examples, used: Mask) -> Floats:
    features, positive = examples.features, examples.positive
    site = fit_svm(features[used & positive], features[used & ~positive], COST)
    return np.asarray((1 - BLEND) * original + BLEND * site)


def _quality(solution: Floats, features: Floats, positive: Mask) -> float:
    hits = positive[np.argsort(-(features @ solution[:-1].astype(np.float32)))]
    return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].mean())


def _collect(
    scene: Scene,
    model: Model,
    sample: Sample,
    windows: Windows,
    people: Detections,
    doubtful: Detections,
    frames: Ints,
    progress: Progress,
) -> Examples:
    random, geometry = np.random.default_rng(0), shaped_geometry(scene, windows.layout, "body")
    (width, height), (left, top, right, bottom) = geometry.window_wh, geometry.object_box

    def windows_round(boxes: Detections) -> Detections:
        scales = boxes.heights[:, None] / (bottom - top)
        corners = boxes.centres - scales * ((left + right) / 2, (top + bottom) / 2)
        return Detections(np.hstack([corners, corners + scales * (width, height)]), frames=boxes.frames)

    def pick(boxes: Detections, most: int, chances: Floats | None = None) -> Detections:
        keys = random.random(len(boxes)) if chances is None else random.exponential(size=len(boxes)) / chances
        return boxes[np.sort(np.argsort(keys)[:most])]

    # Everybody counts about equally, however long they stayed.
    _, streak, sightings = np.unique(people.ids, return_inverse=True, return_counts=True)
    positives = windows_round(pick(people, MOST_POSITIVES // 2, sightings[streak] ** -0.5))
    raw = pick(windows.body[np.isin(windows.body.frames, frames)], 30 * MOST_NEGATIVES)
    hard = _clear_of(raw.replace(xyxy=geometry.objects(raw.xyxy)), people, doubtful)
    hard = pick(hard, MOST_NEGATIVES, hard.scores - windows.layout.floor + 0.05)
    anywhere = _clear_of(_random_boxes(scene, windows.layout.size_wh, frames, people, random), people, doubtful)
    negatives = [windows_round(hard), windows_round(anywhere)]

    def examples_on(frame: int, image: Image) -> list[tuple[Floats, int, bool]]:
        image, found = preprocess(image, scene.scan.preprocessing), []
        for x0, y0, x1, y1 in positives.on_frame(frame).xyxy.tolist():
            for window in ((x0, y0, x1, y1), (x1, y0, x0, y1)):  # and mirrored
                found.append((window_example(model.description, image, window), frame, True))
        for boxes in negatives:
            found += [
                (window_example(model.description, image, window), frame, False)
                for window in boxes.on_frame(frame).xyxy.tolist()
            ]
        return found

    by_frame = sample.each(examples_on, TITLE, lambda stage, done: progress(stage, 0.9 * done))
    features, frame_of, positive = zip(*(example for found in by_frame for example in found), strict=True)
    return Examples(np.array(features), np.array(frame_of, float), np.array(positive))


def _random_boxes(
    scene: Scene, size_wh: Size, frames: Ints, people: Detections, random: np.random.Generator
) -> Detections:
    """Of the sizes that the scan will try at each place."""
    size = np.array(size_wh)
    feet = random.random((RANDOM_NEGATIVES, 2))
    heights = random.choice(people.heights, len(feet))
    if scene.perspective:
        expected = scene.perspective.plane.height(*feet.T) * size[1]
        heights = np.where(expected > people.heights.min() / 2, expected, heights)
    heights = heights * random.uniform(0.7, 1.3, len(feet))
    centres = feet * size - np.outer(heights, (0, 0.5))
    frames = np.sort(random.choice(frames, len(feet)))
    return Detections.from_centres(centres, heights * np.median(people.widths / people.heights), heights, frames=frames)


def _clear_of(boxes: Detections, people: Detections, doubtful: Detections) -> Detections:
    clear = np.ones(len(boxes), bool)
    for frame in np.unique(boxes.frames).tolist():
        rows = boxes.rows_in(range(frame, frame + 1))
        others = np.vstack([people.on_frame(frame).xyxy, doubtful.on_frame(frame).xyxy])
        clear[rows] = overlaps(boxes.xyxy[rows], others).max(axis=1, initial=0) < CLEAR
    return boxes[clear]
