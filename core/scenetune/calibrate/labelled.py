"""Calibration with labels: fit on the earlier labelled frames, and report on the later ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenetune.analysis.evaluation import Curve, Evaluation, evaluate
from scenetune.arrays import Floats, Ints
from scenetune.calibrate import box_shape, perspective, site_model
from scenetune.calibrate.proposals import Proposal, applied
from scenetune.calibrate.sample import PAUSE, Sample, cadence_of
from scenetune.calibrate.search import search
from scenetune.calibrate.tracks import count_people, in_full_view
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.formats import Labels
from scenetune.pipeline.outside import BoxSource
from scenetune.pipeline.scaling import shaped_geometry
from scenetune.pipeline.windows import Windows
from scenetune.progress import Progress
from scenetune.scene import Scene

TITLE = "Settings from labels"
RESCAN = "Scanning them with the new model"

LEAST_FRAMES = 4  # three parts to fit on, and one to check
HELD_OUT = 0.3
FIT_FRAMES, CHECK_FRAMES = 220, 80  # scanned at most
WARM_UP = 0.5  # seconds that streaks run before a frame is scored
STRETCH = 1.5  # seconds that are scored after one warm-up, where labels are dense
TRIALS = 200
PARTS = 3
CAUTION = 0.01  # the merit that a unit of change must earn with one labelled person; less with more
FIRM_MOTION = {"motion.most_loss": 1.5, "motion.unchanged_share": 0.03}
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
                bursts.append(cadence_of(footage.source).among(range(start, group[-1] + 1)))
            return bursts

        for count in range(min(len(groups), most), 0, -1):
            chosen = [groups[at] for at in ((np.arange(count) + 0.5) * len(groups) / count).astype(int)]
            if sum(map(len, bursts_for(chosen))) <= most:
                break
        sample, scored = replace(footage, bursts=tuple(bursts_for(chosen))), np.concatenate(chosen)
        rows = np.isin(labels.boxes.frames, scored)
        boxes = labels.boxes[rows]
        renumbered = boxes.replace(frames=np.searchsorted(sample.source_frames, boxes.frames))
        own = Labels.of(renumbered, labels.ignored[rows], np.searchsorted(sample.source_frames, scored))
        return cls(sample, replace(own, regions=labels.regions))

    def boxes(self, windows: Windows, scene: Scene) -> Detections:
        return self.sample.trace(windows, scene).final.boxes

    def judge(self, windows: Windows, scene: Scene) -> Evaluation:
        return evaluate(self.boxes(windows, scene), self.labels)


def usable_frames(labels: Labels, frames: range, source: BoxSource | None) -> Ints:
    """Those that the detector looks at. Checked before any work is done."""
    usable = labels.frames[np.isin(labels.frames, cadence_of(source).among(frames))]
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
    train: bool,
    seed: int,
    progress: Progress,
) -> tuple[list[Proposal], Validation]:
    """`scenes` are the one before calibration and the one from the footage alone."""
    original, scene = scenes
    usable = usable_frames(labels, frames, footage.source)
    split = round(len(usable) * (1 - HELD_OUT))
    fit = _Stretch.of(footage, labels, usable[:split], frames.start, FIT_FRAMES)
    check = _Stretch.of(footage, labels, usable[split:], frames.start, CHECK_FRAMES)
    fit_windows = fit.sample.scan(scene, "Scanning the labelled frames", progress)
    check_windows = check.sample.scan(scene, "Scanning the later labelled frames", progress)
    before = check.judge(check.sample.scan(original, "Scanning them as before", progress), original)
    without_labels = check.judge(check_windows, scene)

    if fit.labels.ignored.all():
        proposals = [Proposal(TITLE, "Left alone: the earlier labelled frames have nobody on them.")]
    else:
        proposals = _fitted(fit, fit_windows, scene, max_false_per_frame, seed, progress)
        if train and not footage.source and scene.reference_picture:
            proposals.append(_trained(fit, fit_windows, applied(scene, proposals), progress))
    tuned = applied(scene, proposals)
    tuned_windows = fit_windows, check_windows
    if tuned.scan != scene.scan:
        tuned_windows = fit.sample.scan(tuned, RESCAN, progress), check.sample.scan(tuned, RESCAN, progress)
    tuned_merit = _merit(check.judge(tuned_windows[1], tuned), max_false_per_frame)
    if _merit(without_labels, max_false_per_frame) - tuned_merit > TOLERATED_LOSS:
        proposals = [Proposal(TITLE, "Left alone: what suited the earlier labels did worse on the later ones.")]
        tuned, tuned_windows = scene, (fit_windows, check_windows)
    proposals.append(_threshold(tuned, fit.judge(tuned_windows[0], tuned).curve, max_false_per_frame))
    tuned = applied(scene, proposals)
    with_labels = check.judge(tuned_windows[1], tuned)
    checked = range(int(usable[split]), int(usable[-1]) + 1)
    min_scores = (original.output.min_score, scene.output.min_score, tuned.output.min_score)
    return proposals, Validation(checked, len(check.labels.frames), before, without_labels, with_labels, min_scores)


def _fitted(
    fit: _Stretch, windows: Windows, scene: Scene, max_false_per_frame: float | None, seed: int, progress: Progress
) -> list[Proposal]:
    """One streak that happens to outlast an occlusion is worth several points of AP, and says nothing about tomorrow.

    So the frames are cut into parts with their own streaks, and a change is worth little more than in its worst part.
    """
    size_wh, people = windows.layout.size_wh, fit.labels.boxes[~fit.labels.ignored]
    parts = [range(part[0], part[-1] + 1) for part in np.array_split(fit.labels.frames, PARTS)]
    restarts = np.searchsorted([part.stop for part in parts], np.arange(len(windows.frames)), "right")
    windows = replace(windows, times=windows.times + restarts * PAUSE)
    parts = [part for part in parts if len(people.in_frames(part))]

    def merits(candidate: Scene) -> Floats:
        boxes = fit.boxes(windows, candidate)
        return np.array([_merit(evaluate(boxes, fit.labels, part), max_false_per_frame) for part in parts])

    def gain_over(start: Scene) -> Callable[[Scene], float]:
        before = merits(start)

        def gain(candidate: Scene) -> float:
            gains = merits(candidate) - before
            return float(0.75 * gains.min() + 0.25 * gains.mean())

        return gain

    found = fit.boxes(windows, scene)
    shape = box_shape.from_labels(scene, found[found.scores >= scene.output.min_score], people, size_wh)
    if scene.perspective and shape.changes:
        moved = perspective.reshaped(scene.perspective, scene.box, shape.changes["box"])
        shape = replace(shape, changes=shape.changes | {"perspective": moved})
    proposals = []
    for title, proposal in (("Box shape", shape), ("Perspective", perspective.propose(people, size_wh)[0])):
        if proposal.changes and gain_over(scene)(applied(scene, [proposal])) > TOLERATED_LOSS:
            proposals.append(replace(proposal, title=f"{title} from labels"))
            scene = applied(scene, [proposal])
    # The picture may hold somebody who stood still, which keeps motion evidence soft. Labels can rule that out.
    if scene.motion.enabled and gain_over(scene)(scene.edit(FIRM_MOTION)) > -2 * TOLERATED_LOSS:
        text = "No labelled object is part of the reference picture, so what matches it weighs still less."
        proposals.append(Proposal("Motion evidence from labels", text, dict(FIRM_MOTION)))
        scene = scene.edit(FIRM_MOTION)
    changes = search(scene, gain_over(scene), CAUTION / count_people(people) ** 0.5, TRIALS, seed, progress)
    text = f"Changed {', '.join(changes)}, on {len(people)} labels in {len(fit.labels.frames)} frames."
    return [*proposals, Proposal(TITLE, text if changes else "Left alone: no change was clearly better.", changes)]


def _trained(fit: _Stretch, windows: Windows, scene: Scene, progress: Progress) -> Proposal:
    """Labels add what streaks cannot: people whom the model missed, and fixtures that only look like people."""
    layout, boxes = windows.layout, fit.labels.boxes
    left, top, right, bottom = shaped_geometry(scene, layout, "body").object_box
    stoutness = boxes.widths / boxes.heights.clip(1) * (bottom - top) / (right - left)
    whole = (abs(np.log(stoutness.clip(1e-3))) < 0.55) & (boxes.heights * layout.upscale > 0.9 * (bottom - top))
    people = boxes[whole & ~fit.labels.ignored & in_full_view(boxes, layout.size_wh)]
    proposal = site_model.propose(scene, fit.sample, windows, people, boxes, fit.labels.frames, progress)
    return replace(proposal, title="Site training from labels")


def _merit(evaluation: Evaluation, max_false_per_frame: float | None) -> float:
    """The aim, steadied by the whole curve, and a little for tight boxes."""
    curve = evaluation.curve
    aim = curve.f1 if max_false_per_frame is None else curve.recall[curve.false_per_frame <= max_false_per_frame]
    return (float(aim.max(initial=0)) + evaluation.ap50) / 2 + 0.05 * evaluation.ap70


def _threshold(scene: Scene, curve: Curve, max_false_per_frame: float | None) -> Proposal:
    title = "Threshold from labels"
    if not curve.recall.max(initial=0):
        return Proposal(title, "Left alone: no labelled object was found.")
    if max_false_per_frame is None:
        # The highest point is partly chance, so the threshold moves only as far as the plateau round it.
        plateau = curve.scores[curve.f1 >= curve.f1.max() - 0.02]
        score, aim = float(np.clip(scene.output.min_score, plateau.min(), plateau.max())), "the best F1"
    else:
        too_many = curve.scores[curve.false_per_frame > max_false_per_frame]
        score = float(too_many.max() + 1e-3 if len(too_many) else curve.scores.min())
        aim = f"at most {max_false_per_frame:g} false positives a frame"
    score = min(score, 0.9999)
    half = float(np.clip(np.ceil(scene.output.half_strength * score / (1 - score) * 1000) / 1000, 0.001, 1000))
    text = f"Boxes are reported from strength {half:.2f}, for {aim} on the earlier labels."
    return Proposal(title, text, {"output.half_strength": half, "output.min_score": 0.5})
