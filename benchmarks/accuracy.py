"""Accuracy on the labelled clips: the default scene, the paper's comparison, and calibration.

DATA holds caviar/, pets09-s2l1/, tud-stadtmitte/ and baselines/, as docs/accuracy.md describes. Windows are stored,
so only the first run of a table scans.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import typer

from scenetune import Detections, Scene, Zone, open_video
from scenetune.analysis.box_sources import open_boxes
from scenetune.analysis.evaluation import Evaluation, evaluate
from scenetune.analysis.running import ClipRun
from scenetune.calibrate import calibrate
from scenetune.calibrate.labelled import operating_figures
from scenetune.formats import read_labels, read_results
from scenetune.formats.detection_files import DetectionFiles

program = typer.Typer(add_completion=False, help=__doc__)


@dataclass(frozen=True)
class Clip:
    name: str
    footage: str
    labels: str
    baseline: str

    def boxes(self, data: Path, scene: Scene, frames: range | None, files: DetectionFiles | None) -> Detections:
        """At every score."""
        with open_video(data / self.footage) as video:
            run = ClipRun(video, scene.edit({"output.min_score": 0}), source=open_boxes(scene, video, files))
            return Detections.concatenate([step.detections for step in run.steps(frames or range(len(video)))])

    def judge(
        self, data: Path, scene: Scene, frames: range | None = None, files: DetectionFiles | None = None
    ) -> Evaluation:
        return evaluate(self.boxes(data, scene, frames, files), read_labels(data / self.labels), frames)

    def judge_baseline(self, data: Path) -> Evaluation:
        return evaluate(read_results(data / "baselines" / self.baseline), read_labels(data / self.labels))


CLIPS = (
    Clip("Corridor", "caviar/OneLeaveShop1cor.mpg", "caviar/cols1gt.xml", "OneLeaveShop1cor.txt"),
    Clip("Shop front", "caviar/OneLeaveShop1front.mpg", "caviar/fols1gt.xml", "OneLeaveShop1front.txt"),
    Clip("PETS", "pets09-s2l1/vtest.avi", "pets09-s2l1/gt.txt", "pets09-s2l1.txt"),
    Clip("TUD", "tud-stadtmitte", "tud-stadtmitte/gt/gt.txt", "tud-stadtmitte.txt"),
)


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def false_at(evaluation: Evaluation, recall: float) -> float:
    """False positives a frame where the curve first reaches this recall; NaN if it never does."""
    reached = evaluation.curve.false_per_frame[evaluation.curve.recall >= recall]
    return float(reached[0]) if len(reached) else float("nan")


def best_recall(evaluation: Evaluation) -> float:
    return float(evaluation.curve.recall[evaluation.curve.f1.argmax()])


@program.command()
def default(data: Path) -> None:
    """The default scene beside OpenCV's people detector."""
    header("Clip", "OpenCV AP 0.5", "Default AP 0.5", "OpenCV AP 0.7", "Default AP 0.7")
    for clip in CLIPS:
        theirs, ours = clip.judge_baseline(data), clip.judge(data, Scene())
        row(clip.name, theirs.ap50, ours.ap50, theirs.ap70, ours.ap70)


@program.command()
def paper(data: Path) -> None:
    """The first paper's comparison on the corridor, with polygons on both walls like those of its figure 4."""
    walls = [
        Zone(name="Left wall", points=[(-0.1, -0.1), (0.18, -0.1), (0.16, 0.45), (0.12, 1.1), (-0.1, 1.1)]),
        Zone(name="Pillars", points=[(0.42, -0.1), (1.1, -0.1), (1.1, 0.6), (0.85, 0.36), (0.6, 0.3), (0.45, 0.17)]),
    ]
    classic, printed = Scene.preset("classic"), Scene.preset("paper").edit({"zones": walls})
    scenes = {
        "Classic": classic,
        "Metric scaling only": classic.edit({"scaling": printed.scaling}),
        "Fusion branch": printed.edit({"merge.canonical_gain": 0, "streaks.enabled": False, "final.enabled": False}),
        "Whole pipeline, printed constants": printed,
        "Whole pipeline, default scene": Scene(),
    }
    judged = {name: CLIPS[0].judge(data, scene) for name, scene in scenes.items()}
    recall = best_recall(judged["Classic"])
    header("Scene", "AP 0.5", "AP 0.7", "Recall", "False a frame", f"False a frame at recall {recall:.2f}")
    for name, each in judged.items():
        _, reached, _, false = operating_figures(each.curve, scenes[name].output.min_score)
        row(name, each.ap50, each.ap70, reached, false, false_at(each, recall))


# The changes that take one block out of a calibrated scene.
WITHOUT: dict[str, dict[str, Any]] = {
    "Metric scaling and size check": {"scaling.enabled": False, "size_check.enabled": False},
    "Motion evidence": {"motion.enabled": False},
    "Fusion": {"merge.fusion_gain": 0, "merge.stand_in_gain": 0},
    "Streaks": {"streaks.enabled": False},
    "Polygons": {"sanity.enabled": False},
    "Box shape": {"box": Scene().box},
    "Site training": {"scan.body_model": Scene().scan.body_model},
}


@program.command()
def calibrated(data: Path, scenes: Path | None = None) -> None:
    """Calibration without labels, and what each block adds. --scenes is a folder to save the scenes in."""
    gains = {}
    header("Clip", "OpenCV AP", "AP", "OpenCV false", "False", "OpenCV best F1", "F1", "Seconds")
    for clip in CLIPS:
        with open_video(data / clip.footage) as video:
            calibration = calibrate(video)
        scene, theirs = calibration.scene, clip.judge_baseline(data)
        if scenes:
            scene.save(scenes / f"{clip.name}.scene.json")
        ours, recall = clip.judge(data, scene), best_recall(theirs)
        f1s = float(theirs.curve.f1.max()), operating_figures(ours.curve, scene.output.min_score)[2]
        falses = false_at(theirs, recall), false_at(ours, recall)
        row(clip.name, theirs.ap50, ours.ap50, *falses, *f1s, round(calibration.seconds))
        gains[clip.name] = [ours.ap50 - clip.judge(data, scene.edit(cut)).ap50 for cut in WITHOUT.values()]
    header("AP points lost without", *gains)
    for name, losses in zip(WITHOUT, np.transpose(list(gains.values())), strict=True):
        row(name, *(f"{100 * loss:.1f}" for loss in losses))


@program.command()
def labelled(data: Path, labelled_frames: int | None = None, explain: bool = False) -> None:
    """Calibrate on the first half of each clip, and score the second. --labelled-frames keeps only so many labels."""
    header("Clip", "AP without labels", "AP with", "F1 without", "F1 with")
    for clip in CLIPS:
        labels = read_labels(data / clip.labels)
        with open_video(data / clip.footage) as video:
            first, second = range(len(video) // 2), range(len(video) // 2, len(video))
            if labelled_frames:
                kept = np.linspace(0, first[-1], labelled_frames).astype(int)
                rows = np.isin(labels.boxes.frames, kept)
                labels = type(labels).of(labels.boxes[rows], labels.ignored[rows], kept)
            calibration = calibrate(video, frames=first, labels=labels)
        if explain:
            print(*(f"{each.title}: {each.text}" for each in calibration.proposals if "labels" in each.title), sep="\n")
        both = (calibration.scene_without_labels, calibration.scene)
        judged = [clip.judge(data, scene, second) for scene in both]
        row(clip.name, *(each.ap50 for each in judged), *(operating_figures(each.curve, 0.5)[2] for each in judged))


OUTSIDE = (
    ("ACF", CLIPS[2], "pets09-s2l1/det-acf.txt"),
    ("Faster R-CNN", CLIPS[2], "pets09-s2l1/det-frcnn.txt"),
    ("ACF", CLIPS[3], "tud-stadtmitte/det/det.txt"),
    ("Faster R-CNN", CLIPS[3], "tud-stadtmitte/det/det-frcnn.txt"),
)


@program.command()
def outside(data: Path) -> None:
    """Other detectors' stored boxes: as they are, through the default scene, and calibrated without labels."""
    header("Clip", "Detector", "AP as given", "Default scene", "Calibrated")
    for name, clip, file in OUTSIDE:
        files = DetectionFiles(data / file)
        with open_video(data / clip.footage) as video:
            scene = calibrate(video, source=open_boxes(Scene(), video, files)).scene
        given = evaluate(read_results(data / file), read_labels(data / clip.labels))
        row(clip.name, name, given.ap50, *(clip.judge(data, each, files=files).ap50 for each in (Scene(), scene)))


if __name__ == "__main__":
    program()
