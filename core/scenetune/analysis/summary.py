"""A clip's results set against its labels and against another scene's results."""

from dataclasses import dataclass

import numpy as np

from scenetune.analysis.clip_results import ClipResults
from scenetune.analysis.differences import Difference, compare
from scenetune.analysis.evaluation import Curve, Evaluation, Outcome, evaluate
from scenetune.arrays import Floats, Ints
from scenetune.formats import Labels
from scenetune.formats.label_file import LabelFile


@dataclass(frozen=True)
class Accuracy:
    reported: Evaluation  # of the boxes that reach the minimum score
    curve: Curve  # over every score
    true_counts: Floats  # for each frame; NaN where it is not labelled
    false_counts: Floats


@dataclass(frozen=True)
class Summary:
    results: ClipResults
    labels: LabelFile
    accuracy: Accuracy | None  # None until a frame that the results cover is labelled completely
    pinned: ClipResults | None
    pinned_accuracy: Accuracy | None
    difference: Difference | None
    # For each frame. An hour's take too long to gather on the interface's thread.
    box_counts: Ints
    pinned_box_counts: Ints | None
    fused_samples: Ints
    scan_milliseconds: Floats
    block_milliseconds: Floats  # everything after the detectors

    @property
    def compared_frames(self) -> int:
        return min(self.results.frame_count, self.pinned.frame_count) if self.pinned else 0


def summarise(results: ClipResults, pinned: ClipResults | None, labels: LabelFile) -> Summary:
    truth = labels.to_labels()
    difference = None
    if pinned:
        shared = range(min(results.frame_count, pinned.frame_count))
        people = labels.people if labels.tracks else None
        difference = compare(pinned.detections.in_frames(shared), results.detections.in_frames(shared), people)
    return Summary(
        results,
        labels,
        _accuracy(results, truth),
        pinned,
        _accuracy(pinned, truth) if pinned else None,
        difference,
        results.box_counts,
        pinned.box_counts if pinned else None,
        results.fused_samples,
        1000 * results.seconds[:, :2].sum(axis=1),
        1000 * results.seconds[:, 2:].sum(axis=1),
    )


def _accuracy(results: ClipResults, truth: Labels) -> Accuracy | None:
    covered = range(results.frame_count)
    labelled = truth.frames[truth.frames < results.frame_count]
    if not len(labelled):
        return None

    boxes, reported = results.detections, evaluate(results.detections, truth, covered)
    counts = np.full((2, results.frame_count), np.nan)
    for row, outcome in enumerate((Outcome.TRUE, Outcome.FALSE)):
        counts[row, labelled] = np.bincount(boxes.frames[reported.outcomes == outcome], minlength=len(covered))[
            labelled
        ]
    return Accuracy(reported, evaluate(results.scored(labelled), truth, covered).curve, counts[0], counts[1])
