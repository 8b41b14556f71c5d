"""Calibration with labels: fit on the earlier labelled frames, and report on the later ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenetune.analysis.evaluation import Curve, Evaluation, evaluate
from scenetune.arrays import Ints
from scenetune.calibrate import box_shape, perspective
from scenetune.calibrate.proposals import Progress, Proposal, applied
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.search import search
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.formats import Labels
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene

TITLE = "Settings from labels"

LEAST_FRAMES = 4
HELD_OUT = 0.3
FIT_FRAMES, CHECK_FRAMES = 220, 80  # scanned at most
WARM_UP = 0.5  # seconds that streaks run before a frame is scored
STRETCH = 1.5  # seconds that are scored after one warm-up, where labels are dense
TRIALS = 240
TOLERATED_LOSS = 0.002  # of merit; less is chance


@dataclass(frozen=True)
class Validation:
    """On labelled frames that come after all those that the search saw. Curves are over every score."""

    frames: range  # of the clip
    frame_count: int
    before: Evaluation  # the scene that calibration started from
    without_labels: Evaluation
    with_labels: Evaluation
    min_scores: tuple[float, float, float]  # each one's operating point

    def rows(self) -> list[tuple[str, Evaluation, float]]:
        names = ("Before", "Calibrated without labels", "Calibrated with labels")
        return list(zip(names, (self.before, self.without_labels, self.with_labels), self.min_scores, strict=True))


def operating_figures(curve: Curve, min_score: float) -> tuple[float, float, float, float]:
    """Precision, recall, F1 and false positives a frame."""
    at = int((curve.scores >= min_score).sum()) - 1
    if at < 0:
        return 0.0, 0.0, 0.0, 0.0
    return float(curve.precision[at]), float(curve.recall[at]), float(curve.f1[at]), float(curve.false_per_frame[at])


@dataclass(frozen=True)
class _Stretch:
    """Some labelled frames with their warm-ups, renumbered as a sample."""

    sample: Sample
    labels: Labels

    @classmethod
    def of(cls, footage: Sample, labels: Labels, frames: Ints, first: int, most: int) -> Self:
        video = footage.video
        warm_up = int(np.clip(round(WARM_UP * video.fps), 2, 15))
        groups: list[list[int]] = []
        for frame in frames.tolist():
            if groups and frame - groups[-1][-1] <= warm_up and frame - groups[-1][0] < max(STRETCH * video.fps, 8):
                groups[-1].append(frame)
            else:
                groups.append([frame])

        def bursts_for(chosen: list[list[int]]) -> list[range]:
            bursts: list[range] = []
            for group in chosen:
                start = max(first, group[0] - warm_up)
                if bursts and start <= bursts[-1].stop:
                    start = bursts.pop().start
                bursts.append(range(start, group[-1] + 1))
            return bursts

        for count in range(min(len(groups), most), 0, -1):
            chosen = [groups[at] for at in ((np.arange(count) + 0.5) * len(groups) / count).astype(int)]
            if sum(map(len, bursts_for(chosen))) <= most:
                break
        sample, scored = replace(footage, bursts=tuple(bursts_for(chosen))), np.concatenate(chosen)
        rows = np.isin(labels.boxes.frames, scored)
        boxes = labels.boxes[rows]
        renumbered = boxes.replace(frames=np.searchsorted(sample.source_frames, boxes.frames))
        return cls(sample, Labels.of(renumbered, labels.ignored[rows], np.searchsorted(sample.source_frames, scored)))

    def boxes(self, windows: Windows, scene: Scene) -> Detections:
        return self.sample.trace(windows, scene).final.boxes

    def judge(self, windows: Windows, scene: Scene) -> Evaluation:
        return evaluate(self.boxes(windows, scene), self.labels)


def usable_frames(labels: Labels, frames: range) -> Ints:
    """Checked before any work is done."""
    usable = labels.frames[(labels.frames >= frames.start) & (labels.frames < frames.stop)]
    if len(usable) < LEAST_FRAMES:
        raise ScenetuneError(
            f"The labels cover {len(usable)} of frames {frames.start} to {frames.stop - 1}, and calibration needs "
            f"{LEAST_FRAMES}. Label more, or calibrate without labels."
        )
    return usable


def refine(
    footage: Sample,
    labels: Labels,
    frames: range,
    scenes: tuple[Scene, Scene],
    max_false_per_frame: float | None,
    seed: int,
    progress: Progress,
) -> tuple[list[Proposal], Validation]:
    """`scenes` are the one before calibration and the one from the footage alone."""
    original, scene = scenes
    usable = usable_frames(labels, frames)
    split = round(len(usable) * (1 - HELD_OUT))
    fit = _Stretch.of(footage, labels, usable[:split], frames.start, FIT_FRAMES)
    check = _Stretch.of(footage, labels, usable[split:], frames.start, CHECK_FRAMES)
    fit_windows = fit.sample.scan(scene, "Scanning the labelled frames", progress)
    check_windows = check.sample.scan(scene, "Scanning the later labelled frames", progress)
    before = check.judge(check.sample.scan(original, "Scanning them as before", progress), original)
    without_labels = check.judge(check_windows, scene)

    people = fit.labels.boxes[~fit.labels.ignored]
    if len(people):
        proposals = _fitted(fit, fit_windows, scene, people, max_false_per_frame, seed, progress)
    else:
        proposals = [Proposal(TITLE, "Left alone: the earlier labelled frames have nobody on them.")]
    tuned = applied(scene, proposals)
    with_labels = check.judge(check_windows, tuned)
    if _merit(with_labels, max_false_per_frame) < _merit(without_labels, max_false_per_frame) - TOLERATED_LOSS:
        text = "Left alone: what suited the earlier labels did worse on the later ones."
        proposals = [Proposal(TITLE, text), _threshold(scene, fit.judge(fit_windows, scene).curve, max_false_per_frame)]
        tuned = applied(scene, proposals)
        with_labels = check.judge(check_windows, tuned)
    checked = range(int(usable[split]), int(usable[-1]) + 1)
    min_scores = (original.output.min_score, scene.output.min_score, tuned.output.min_score)
    return proposals, Validation(checked, len(check.labels.frames), before, without_labels, with_labels, min_scores)


def _fitted(
    fit: _Stretch,
    windows: Windows,
    scene: Scene,
    people: Detections,
    max_false_per_frame: float | None,
    seed: int,
    progress: Progress,
) -> list[Proposal]:
    size_wh = windows.layout.size_wh

    def merit(candidate: Scene) -> float:
        return _merit(fit.judge(windows, candidate), max_false_per_frame)

    found = fit.boxes(windows, scene)
    shape = box_shape.from_labels(scene, found[found.scores >= scene.output.min_score], people, size_wh)
    if scene.perspective and shape.changes:
        moved = perspective.reshaped(scene.perspective, scene.box, shape.changes["box"])
        shape = replace(shape, changes=shape.changes | {"perspective": moved})
    proposals = [shape]
    scene = applied(scene, proposals)
    from_labels = perspective.propose(people, size_wh)[0]
    if from_labels.changes and merit(applied(scene, [from_labels])) > merit(scene) + TOLERATED_LOSS:
        proposals.append(replace(from_labels, title="Perspective from labels"))
        scene = applied(scene, proposals[-1:])
    caution = 0.05 / np.sqrt(len(people)) if people.ids.min() < 0 else 0.006 / np.sqrt(len(np.unique(people.ids)))
    changes = search(scene, merit, float(caution), TRIALS, seed, progress)
    text = f"{len(changes)} settings changed together, on {len(people)} labels in {len(fit.labels.frames)} frames."
    proposals.append(Proposal(TITLE, text if changes else "Left alone: no change was clearly better.", changes))
    scene = scene.edit(changes)
    return [*proposals, _threshold(scene, fit.judge(windows, scene).curve, max_false_per_frame)]


def _merit(evaluation: Evaluation, max_false_per_frame: float | None) -> float:
    """The aim, steadied by the whole curve."""
    curve = evaluation.curve
    aim = curve.f1 if max_false_per_frame is None else curve.recall[curve.false_per_frame <= max_false_per_frame]
    return (float(aim.max(initial=0)) + evaluation.ap50) / 2


def _threshold(scene: Scene, curve: Curve, max_false_per_frame: float | None) -> Proposal:
    title = "Threshold from labels"
    if not curve.recall.max(initial=0):
        return Proposal(title, "Left alone: no labelled person was found.")
    if max_false_per_frame is None:
        # The middle of the plateau holds up better on other frames than its highest point.
        plateau = curve.scores[curve.f1 >= curve.f1.max() - 0.01]
        score, aim = float(plateau.max() + plateau.min()) / 2, "the best F1"
    else:
        too_many = curve.scores[curve.false_per_frame > max_false_per_frame]
        score = float(too_many.max() + 1e-3 if len(too_many) else curve.scores.min())
        aim = f"at most {max_false_per_frame:g} false positives a frame"
    score = min(score, 0.9999)
    half = float(np.clip(np.ceil(scene.output.half_strength * score / (1 - score) * 1000) / 1000, 0.001, 1000))
    text = f"Boxes are reported from strength {half:.2f}, for {aim} on the earlier labels."
    return Proposal(title, text, {"output.half_strength": half, "output.min_score": 0.5})
