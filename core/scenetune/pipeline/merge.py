"""Joins the boxes that the branches kept."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from scenetune.arrays import Floats, Ints
from scenetune.detections import Detections
from scenetune.pipeline.grouping import Grouper
from scenetune.pipeline.trace import NONE, Branch, Groups
from scenetune.scene import Scene


def merge(
    scene: Scene,
    branches: Sequence[Groups],
    rejections: Sequence[Ints],
    size_shares: Sequence[Floats],
    grouper: Grouper,
) -> tuple[Detections, list[Branch]]:
    """`branches` are the canonical groups, the fused groups and the stand-ins."""
    gains = (scene.merge.canonical_gain, scene.merge.fusion_gain, scene.merge.stand_in_gain)
    candidates = Detections.concatenate(
        [
            branch.boxes.replace(
                scores=branch.boxes.scores * shares * (gain * (rejected_by == NONE)),
                descriptors=branch.boxes.descriptors.astype(np.float32, copy=False),
            )
            for branch, rejected_by, shares, gain in zip(branches, rejections, size_shares, gains, strict=True)
        ]
    )
    order = np.argsort(candidates.frames, stable=True)
    merged = grouper.apply(candidates[order], scene.merge)
    merged_into = np.empty_like(order)
    merged_into[order] = merged.group_of
    ends = accumulate((len(branch.boxes) for branch in branches), initial=0)
    by_branch = [merged_into[start:stop] for start, stop in pairwise(ends)]
    return merged.boxes, [
        Branch(branch.boxes, branch.group_of, shares, rejected_by, rows)
        for branch, shares, rejected_by, rows in zip(branches, size_shares, rejections, by_branch, strict=True)
    ]
