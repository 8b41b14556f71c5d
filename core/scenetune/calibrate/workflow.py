"""From footage to proposals."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from scenetune.arrays import Image
from scenetune.calibrate import changed_view
from scenetune.calibrate.labelled import Validation, refine, usable_frames
from scenetune.calibrate.perspective import Evidence
from scenetune.calibrate.proposals import Proposal, applied
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.unlabelled import Site, calibrate_site
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.formats import Labels
from scenetune.pipeline.outside import BoxSource
from scenetune.pipeline.scanner import PAPER_PIXELS, upscale_for
from scenetune.progress import Progress, quietly
from scenetune.scene import Scene
from scenetune.video import Video

SAMPLE_FRAMES = 144  # at the paper's 1600x1200; fewer where a frame takes longer
FEWEST_SAMPLE_FRAMES = 72


@dataclass(frozen=True)
class Outcome:
    """A scene's results on the sampled frames, which are numbered from 0."""

    boxes: Detections  # at every score
    min_score: float
    seconds_a_frame: dict[str, float]  # by block, on one thread

    @property
    def reported(self) -> Detections:
        return self.boxes[self.boxes.scores >= self.min_score]


@dataclass(frozen=True)
class Calibration:
    original: Scene
    scene_without_labels: Scene
    proposals: tuple[Proposal, ...]
    evidence: Evidence  # for the perspective
    source_frames: tuple[int, ...]  # of the sample
    example: tuple[int, Image]  # the sampled frame on which most changes, by its number in the sample
    before: Outcome
    after: Outcome
    validation: Validation | None  # only with labels
    seconds: float

    @property
    def scene(self) -> Scene:
        """With every proposal accepted."""
        return applied(self.original, self.proposals)


def calibrate(
    video: Video,
    scene: Scene | None = None,
    *,
    frames: range | None = None,
    source: BoxSource | None = None,
    labels: Labels | None = None,
    max_false_per_frame: float | None = None,
    site_training: bool = True,
    seed: int = 0,
    progress: Progress = quietly,
) -> Calibration:
    """Propose a scene for this footage, starting from `scene` and keeping its polygons.

    `source` is another detector's boxes. With labels the aim is the best F1 or, if given, the best recall
    within `max_false_per_frame`.
    """
    started = perf_counter()
    frames = range(len(video)) if frames is None else range(max(frames.start, 0), min(frames.stop, len(video)))
    if not frames:
        raise ScenetuneError(f"There are no frames of {video.path} to calibrate on. Choose within 0:{len(video)}.")
    if max_false_per_frame is not None and (labels is None or not max_false_per_frame >= 0):
        raise ScenetuneError("A limit on false positives needs labels to count them, and must be 0 or more.")
    if labels is not None:
        usable_frames(labels, frames, source)
    original = scene or Scene()
    original = original.edit({"reference_size": original.reference_size or video.size_wh})
    pixels = video.size_wh[0] * video.size_wh[1] * upscale_for(Scene(), video.size_wh) ** 2
    count = max(FEWEST_SAMPLE_FRAMES, min(SAMPLE_FRAMES, round(SAMPLE_FRAMES * PAPER_PIXELS / pixels)))
    site = Site(Sample.spread(video, frames, count if source is None else 2 * count, source), original, progress)
    site.add(*changed_view.propose(original, video, frames))
    evidence = calibrate_site(site, site_training)
    unlabelled, validation = site.scene, None
    if labels is not None:
        proposals, validation = refine(
            site.sample, labels, frames, (original, unlabelled), max_false_per_frame, site_training, seed, progress
        )
        site.add(*proposals)

    progress("Comparing", 0)
    outcomes = []
    for compared in (original, site.scene):
        trace = site.sample.trace(site.windows_for(compared, "Comparing"), compared)
        timings = {block: seconds / len(site.sample) for block, seconds in trace.timings.items()}
        outcomes.append(Outcome(trace.final.boxes, compared.output.min_score, timings))
    before, after = (np.bincount(outcome.reported.frames, minlength=len(site.sample)) for outcome in outcomes)
    shown = int((abs(before - after) + 0.1 * after).argmax())
    source_frames = tuple(site.sample.source_frames.tolist())
    example = (shown, video[source_frames[shown]].image)
    seconds = perf_counter() - started
    return Calibration(
        original,
        unlabelled,
        tuple(site.proposals),
        evidence,
        source_frames,
        example,
        outcomes[0],
        outcomes[1],
        validation,
        seconds,
    )
