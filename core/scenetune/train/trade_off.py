"""Speed against accuracy, measured on one clip."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from scenetune.analysis.evaluation import evaluate
from scenetune.detect.adaptive import PACES, Pace
from scenetune.detections import Detections
from scenetune.formats import Labels
from scenetune.pipeline.live import Pipeline, at_pace
from scenetune.progress import Progress, quietly
from scenetune.scene import Scene
from scenetune.video import Video

RUNS, RUN_FRAMES = 4, 12  # streaks need frames that follow one another


@dataclass(frozen=True)
class Point:
    pace: Pace
    seconds: float  # a frame, without decoding
    ap50: float


def measure_trade_off(
    video: Video, scene: Scene, labels: Labels | None = None, progress: Progress = quietly
) -> list[Point]:
    """A point for each pace, on a few short stretches. With no labels, the exact scan's boxes stand in for them."""
    usable = (
        list(range(len(video))) if labels is None else [each for each in labels.frames.tolist() if each < len(video)]
    )
    starts = sorted({usable[len(usable) * run // RUNS] for run in range(RUNS)} if usable else ())
    runs = [
        range(start, min(start + RUN_FRAMES, end))
        for start, end in zip(starts, [*starts[1:], len(video)], strict=False)
    ]
    frames = [frame for run in runs for frame in run]
    pipelines = [Pipeline(at_pace(scene, pace).edit({"output.min_score": 0}), "cpu") for pace in PACES]
    found: list[list[Detections]] = [[] for _ in PACES]
    seconds = [0.0] * len(PACES)
    for pipeline in pipelines:
        pipeline.process(video[0].image)  # planning and compiling are not part of a frame's time
    for run in runs:
        for pipeline in pipelines:
            pipeline.reset()
        for frame in video.frames(run):
            progress("Measuring speed and accuracy", frames.index(frame.index) / len(frames))
            for place, pipeline in enumerate(pipelines):  # in turns, so that all meet the same load
                started = perf_counter()
                boxes = pipeline.process(frame.image, frame.time).detections
                seconds[place] += perf_counter() - started
                found[place].append(Detections(boxes.xyxy, boxes.scores, frame.index))
    results = [Detections.concatenate(each) for each in found]
    if labels is None:
        truth = Labels.of(results[0], results[0].scores < scene.output.min_score, frames)
    else:
        truth = replace(labels, frames=np.intersect1d(labels.frames, frames))
    return [
        Point(pace, spent / max(1, len(frames)), evaluate(boxes, truth).ap50)
        for pace, spent, boxes in zip(PACES, seconds, results, strict=True)
    ]
