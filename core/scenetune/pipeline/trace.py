"""The record of one pass through the blocks: what each kept, dropped or merged, and why.

Between the thresholds and the output, the `scores` of boxes are strengths: positive and unbounded. `to_scores` turns
them into the 0 to 1 scale. Every index is a row number within the same trace.
"""

from dataclasses import dataclass

from scenetune.arrays import Floats, Ints
from scenetune.detections import Detections
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene

NONE = -1

# The keys of `Trace.timings` and `Result.timings`, in the order of the work.
BLOCKS = ("preprocess", "detect", "threshold", "scaling", "grouping", "fusion", "sanity", "merge", "streaks", "final")


def to_scores(strengths: Floats, scene: Scene) -> Floats:
    return strengths / (strengths + scene.output.half_strength)


@dataclass(frozen=True)
class Weighted:
    """One detector's windows above its threshold."""

    rows: Ints  # which raw windows
    factors: Floats  # from metric scaling, the perspective included
    motion_factors: Floats
    boxes: Detections  # trimmed to the object; strength = (raw score - threshold) * both factors


@dataclass(frozen=True)
class Groups:
    boxes: Detections
    group_of: Ints  # for each input, the box that it joined; NONE if it had no weight


@dataclass(frozen=True)
class Branch(Groups):
    size_shares: Floats  # for each box, the share of its strength that the size check leaves
    rejected_by: Ints  # for each box, the index in `scene.zones` that dropped it, or NONE
    merged_into: Ints  # for each box, the row of `Trace.merged`, or NONE


@dataclass(frozen=True)
class Pairs:
    """The fused samples, as rows of `Trace.body.boxes` and `Trace.part.boxes`."""

    body_rows: Ints
    part_rows: Ints


@dataclass(frozen=True)
class Streaked:
    boxes: Detections  # with ids; includes predicted boxes
    source: Ints  # for each box, the row of `Trace.merged`; NONE if predicted
    expected_xyxy: Floats  # where the streak was expected, which is where its gates were centred
    rejected_by: Ints  # for each box, the index in `scene.zones` that dropped it, or NONE


@dataclass(frozen=True)
class Final(Groups):
    """Its boxes have scores from 0 to 1, best first on each frame; `group_of` is for `Trace.streaked.boxes`."""

    covered_by: Ints  # for each box, the stronger box that weakened it most, or NONE
    kept_share: Floats  # the share of its strength that it kept under that box
    edge_share: Floats  # the share that it kept for being near a side of the frame


@dataclass(frozen=True)
class Trace:
    scene: Scene
    windows: Windows
    body: Weighted
    part: Weighted
    canonical: Branch  # inputs: `body.boxes`
    pairs: Pairs
    fusion: Branch  # inputs: `pairs`
    stand_ins: Branch  # inputs: `part.boxes`; parts that stand for a body cut off by the frame
    merged: Detections
    streaked: Streaked
    final: Final
    detections: Detections  # the result: the final boxes that reach the minimum score
    timings: dict[str, float]  # seconds for all the frames, by block
