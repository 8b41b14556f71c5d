"""What changes between two results on the same frames."""

from dataclasses import dataclass

import numpy as np

from scenetune.analysis.evaluation import NO_LABEL, evaluate
from scenetune.arrays import Ints, Mask
from scenetune.detections import Detections
from scenetune.formats import Labels


@dataclass(frozen=True)
class Change:
    """Boxes that only one of the two results has."""

    boxes: Detections
    on_people: int | None  # how many of them lie on a labelled person; None without labels

    def describe(self, verb: str) -> str:
        if not len(self.boxes):
            return f"{verb} nothing"
        frames = len(np.unique(self.boxes.frames))
        text = f"{verb} {counted(len(self.boxes), 'box', 'boxes')} on {counted(frames, 'frame')}"
        return text if self.on_people is None else f"{text}, {self.on_people or 'none'} of them on labelled people"


@dataclass(frozen=True)
class Difference:
    removed: Change
    added: Change
    frames: Ints  # where anything was removed or added

    def describe(self) -> str:
        if not len(self.frames):
            return "Removes and adds nothing."
        return f"{self.removed.describe('Removes')}. {self.added.describe('Adds')}."


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def compare(before: Detections, after: Detections, people: Detections | None = None) -> Difference:
    """A box that merely shifts, so that it still overlaps its old self, is no change."""

    def change(boxes: Detections) -> Change:
        return Change(boxes, None if people is None else int(matched(boxes, people)[0].sum()))

    stays, stayed = matched(before, after)
    removed, added = before[~stays], after[~stayed]
    return Difference(change(removed), change(added), np.union1d(removed.frames, added.frames))


def matched(first: Detections, second: Detections) -> tuple[Mask, Mask]:
    """Which boxes on each side have a partner on their frame, by the same rule that matches detections to labels."""
    evaluation = evaluate(first, Labels.of(second))
    return evaluation.matched_label != NO_LABEL, ~evaluation.missed
