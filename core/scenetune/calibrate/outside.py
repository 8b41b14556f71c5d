"""What calibration must first learn about another detector: its scores, and whether it suppresses."""

import numpy as np

from scenetune.calibrate.proposals import Proposal
from scenetune.pipeline.blocks import SUPPRESSED_SHARE
from scenetune.pipeline.trace import Trace
from scenetune.scene import Scene

TITLE = "Outside detector"

# Scores are mapped by rank, since one detector's run from 0.5 to 1 and another's from -1 to 140.
RANKS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
STRENGTHS = (0.1, 0.4, 1.3, 3.5, 5.5, 7.0, 9.0)


def propose(scene: Scene, trace: Trace) -> Proposal:
    scores = trace.windows.body.scores[trace.body.rows].astype(float)
    if not len(scores):
        return Proposal(TITLE, "It gave no boxes on the sampled frames.", {"outside.required": True})
    suppressed = len(trace.canonical.boxes) >= SUPPRESSED_SHARE * len(scores)
    known, place = np.unique(np.quantile(scores, RANKS, method="nearest"), return_inverse=True)
    strengths = np.bincount(place, STRENGTHS) / np.bincount(place)
    changes = {
        "outside.required": True,
        "outside.suppressed": "yes" if suppressed else "no",
        "outside.score_map": np.column_stack([known, strengths.round(3)]).tolist(),
        "motion.most_loss": 2.0,
    }
    kind = (
        "one box an object, so neighbours are kept apart" if suppressed else "many boxes an object, which are grouped"
    )
    return Proposal(TITLE, f"It gives {kind}. Its scores run from {known[0]:.3g} to {known[-1]:.3g}.", changes)
