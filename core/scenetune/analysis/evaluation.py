"""How well detections match labels."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scenetune.arrays import Array, Floats, Ints, Mask
from scenetune.detections import Detections, paired_overlaps
from scenetune.formats import Labels

NO_LABEL = -1

# Dollár et al., "Pedestrian Detection: An Evaluation of the State of the Art", 2012.
_MISS_RATE_POINTS = np.logspace(-2, 0, 9)
_PAIRS_AT_ONCE = 1 << 18


class Outcome(IntEnum):
    FALSE = 0
    TRUE = 1
    IGNORED = 2  # on an ignored label, or on a frame that is not evaluated


@dataclass(frozen=True)
class Curve:
    """What is reported as the threshold falls: one point for each distinct score, highest first."""

    scores: Floats
    recall: Floats
    precision: Floats
    false_per_frame: Floats

    @property
    def f1(self) -> Floats:
        return np.asarray(2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12))

    @property
    def average_precision(self) -> float:
        """The area under the curve, with each precision raised to the best at any higher recall."""
        best_beyond = np.maximum.accumulate(self.precision[::-1])[::-1]
        return float((np.diff(self.recall, prepend=0) * best_beyond).sum())

    @property
    def log_average_miss_rate(self) -> float:
        """The geometric mean of the miss rates at nine points from 0.01 to 1 false positive a frame."""
        reached = np.searchsorted(self.false_per_frame, _MISS_RATE_POINTS * (1 + 1e-9), "right")
        miss_rates = 1 - np.concatenate([[0], self.recall])[reached]
        return float(np.exp(np.log(np.maximum(miss_rates, 1e-10)).mean()))


@dataclass(frozen=True)
class Evaluation:
    """Everything but `ap70` is at an overlap (IoU) of 0.5. Counts and rates are for all the detections given."""

    frames: int
    people: int  # labelled boxes that should be found
    true_positives: int
    false_positives: int
    ap70: float
    curve: Curve
    outcomes: Array  # an Outcome for each detection
    matched_label: Ints  # for each detection, the row of `Labels.boxes` that it found, or NO_LABEL
    missed: Mask  # for each row of `Labels.boxes`

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.people, 1)

    @property
    def f1(self) -> float:
        return 2 * self.true_positives / max(self.true_positives + self.false_positives + self.people, 1)

    @property
    def false_per_frame(self) -> float:
        return self.false_positives / max(self.frames, 1)

    @property
    def ap50(self) -> float:
        return self.curve.average_precision

    @property
    def log_average_miss_rate(self) -> float:
        return self.curve.log_average_miss_rate


def evaluate(detections: Detections, labels: Labels, frames: range | None = None) -> Evaluation:
    """Judge the detections on the labelled frames, or on those among `frames`.

    On each frame, the detections in order of score each take the free label that they overlap most.
    """
    judged_frames = labels.frames
    if frames is not None:
        offsets = judged_frames.astype(np.int64) - frames.start
        judged_frames = judged_frames[(offsets % frames.step == 0) & (offsets >= 0) & (judged_frames < frames.stop)]
    judged = np.isin(detections.frames, judged_frames)
    wanted = np.isin(labels.boxes.frames, judged_frames) & ~labels.ignored
    people = int(wanted.sum())
    ranked = np.flatnonzero(judged)
    ranked = ranked[np.argsort(-detections.scores[ranked], kind="stable")]
    ranks, label_rows, overlaps = _close_pairs(detections.xyxy[ranked], detections.frames[ranked], labels.boxes)
    on_ignored, excused = labels.ignored[label_rows], labels.in_regions(detections)[ranked]

    def judge(min_overlap: float) -> tuple[Ints, Array, Curve]:
        close = overlaps >= min_overlap
        found = _match(ranks[close & ~on_ignored], label_rows[close & ~on_ignored], len(ranked), len(labels.boxes))
        outcomes = np.where(excused, Outcome.IGNORED, Outcome.FALSE).astype(np.int8)
        outcomes[ranks[close & on_ignored]] = Outcome.IGNORED
        outcomes[found != NO_LABEL] = Outcome.TRUE
        return found, outcomes, _curve(detections.scores[ranked], outcomes, people, len(judged_frames))

    found, ranked_outcomes, curve = judge(0.5)
    outcomes = np.full(len(detections), Outcome.IGNORED, np.int8)
    matched_label = np.full(len(detections), NO_LABEL)
    outcomes[ranked], matched_label[ranked] = ranked_outcomes, found
    missed = wanted.copy()
    missed[found[found != NO_LABEL]] = False
    true, false = (int((outcomes == outcome).sum()) for outcome in (Outcome.TRUE, Outcome.FALSE))
    ap70 = judge(0.7)[2].average_precision
    return Evaluation(len(judged_frames), people, true, false, ap70, curve, outcomes, matched_label, missed)


def _close_pairs(xyxy: Floats, frames: Ints, truth: Detections) -> tuple[Ints, Ints, Floats]:
    """The rows and overlap of each box and label on one frame that could match: by box, and best label first."""
    first_labels = np.searchsorted(truth.frames, frames)
    counts = np.searchsorted(truth.frames, frames, "right") - first_labels
    boxes, labels = (np.ascontiguousarray(edges.T, np.float64) for edges in (xyxy, truth.xyxy))
    batches = np.array_split(np.arange(len(frames)), 1 + int(counts.sum()) // _PAIRS_AT_ONCE)
    found = []
    for batch in batches:
        rows = np.repeat(batch, counts[batch])
        skipped = np.repeat(first_labels[batch] - counts[batch].cumsum() + counts[batch], counts[batch])
        label_rows = np.arange(len(rows)) + skipped
        beside = (boxes[0][rows] < labels[2][label_rows]) & (labels[0][label_rows] < boxes[2][rows])
        rows, label_rows = rows[beside], label_rows[beside]
        overlaps = paired_overlaps(boxes.T[rows], labels.T[label_rows])
        close = overlaps >= 0.5
        found.append((rows[close], label_rows[close], overlaps[close]))
    rows, label_rows, overlaps = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((-overlaps, rows))
    return rows[order], label_rows[order], overlaps[order]


def _match(ranks: Ints, label_rows: Ints, box_count: int, label_count: int) -> Ints:
    """For each box, the label that it takes when the pairs choose in the order given.

    A pair that comes first for both its box and its label is certain, so each round settles all such pairs at once.
    """
    found = np.full(box_count, NO_LABEL)
    taken = np.zeros(label_count, bool)
    while len(ranks):
        first_for_label = np.full(label_count, len(ranks))
        np.minimum.at(first_for_label, label_rows, np.arange(len(ranks)))
        certain = (np.diff(ranks, prepend=-1) != 0) & (first_for_label[label_rows] == np.arange(len(ranks)))
        found[ranks[certain]] = label_rows[certain]
        taken[label_rows[certain]] = True
        still_open = (found[ranks] == NO_LABEL) & ~taken[label_rows]
        ranks, label_rows = ranks[still_open], label_rows[still_open]
    return found


def _curve(falling_scores: Floats, outcomes: Array, people: int, frames: int) -> Curve:
    counted = outcomes != Outcome.IGNORED
    scores = falling_scores[counted]
    ends = np.flatnonzero(np.diff(scores, append=-np.inf))  # a threshold cannot part equal scores
    true = np.cumsum(outcomes[counted] == Outcome.TRUE)[ends]
    return Curve(scores[ends], true / max(people, 1), true / (ends + 1), (ends + 1 - true) / max(frames, 1))
