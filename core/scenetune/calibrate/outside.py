"""What calibration must first learn about another detector: its scores, and whether it suppresses."""

import numpy as np

from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.tracks import Tracks
from scenetune.pipeline.blocks import SUPPRESSED_SHARE
from scenetune.pipeline.trace import Trace
from scenetune.scene import Scene

TITLE = "Outside detector"

# Scores are mapped by rank, since one detector's run from 0.5 to 1 and another's from -1 to 140.
RANKS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
STRENGTHS = (0.1, 0.4, 1.3, 3.5, 5.5, 7.0, 9.0)

LEAST_WEAK_SIGHTINGS = 20
VOUCHED_SHARE = 0.9
MARGIN = 0.5  # of the weakest person's strength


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


def with_weakest_people(threshold: Proposal, tracks: Tracks) -> Proposal:
    """By rank, some boxes are always weak. The threshold falls for as long as nearly all of them last and move."""
    weak = np.flatnonzero(tracks.strength < threshold.changes.get("output.half_strength", 0))
    weak = weak[np.argsort(-tracks.strength[weak], kind="stable")]
    surplus = np.cumsum((tracks.lasting & tracks.alive)[weak] - VOUCHED_SHARE)
    if surplus.max(initial=0) < LEAST_WEAK_SIGHTINGS * (1 - VOUCHED_SHARE):
        return threshold
    last, first_doubtful = np.append(tracks.strength[weak], 0)[surplus.argmax() :][:2]
    half = round(max(0.001, MARGIN * float(last), float(np.sqrt(last * first_doubtful))), 3)
    text = f"This detector's weak boxes are real here. Boxes are reported from {half:g}, which now scores 0.5."
    return Proposal(threshold.title, text, threshold.changes | {"output.half_strength": half})
