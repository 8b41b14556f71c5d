"""Fits height against the foot's place: robustly, and knowing its own doubt."""

from dataclasses import dataclass, replace

import numpy as np

from scenetune.arrays import Floats, Mask, Size
from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.spacing import evenly_spaced
from scenetune.calibrate.tracks import in_full_view
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.scene.blocks import BoxShape
from scenetune.scene.perspective import Perspective, Plane

TITLE = "Perspective"

NOISE = 0.09  # people's heights and the detector's error together, as a share
FOOT_NOISE = 0.05  # box heights; a spread of feet no wider than this says nothing about the slope
AGREEING = 0.25
LEAST_AGREEMENT = 0.55
CAUTION = 2.0  # sightings of one person are not independent, and no floor is quite flat

# Height gained for each row that the foot comes down. It is the object's height over the camera's, near enough.
SLOPES = np.linspace(0, 2, 51)
USUAL_SLOPE, SLOPE_SIGMA = 0.45, 0.5
ROLLS = np.radians([0, -5, 5, -10, 10, -17, 17])
ROLL_SIGMA = np.radians(5)


@dataclass(frozen=True)
class Evidence:
    """One point for each place where each streak was, in fractions of the frame."""

    x: Floats
    foot: Floats
    height: Floats
    weight: Floats
    streak: Floats
    agrees: Mask


def gather(boxes: Detections, size_wh: Size) -> Evidence:
    """Somebody who stands for a minute counts no more than somebody who passes by."""
    boxes = boxes[in_full_view(boxes, size_wh)]
    x, foot, height = boxes.centres[:, 0], boxes.xyxy[:, 3], boxes.heights
    streak = np.unique(np.where(boxes.ids < 0, -1 - np.arange(len(boxes)), boxes.ids), return_inverse=True)[1]
    usual = (np.bincount(streak, height) / np.bincount(streak))[streak]
    places = np.column_stack([streak, x // usual, foot // (0.25 * usual)])
    places, place_of, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    x, foot, height = (np.bincount(place_of.ravel(), values, len(counts)) / counts for values in (x, foot, height))
    owner = places[:, 0].astype(int)
    weight = np.minimum(counts / 2, 1) / np.sqrt(np.bincount(owner)[owner])
    return Evidence(x / size_wh[0], foot / size_wh[1], height / size_wh[1], weight, places[:, 0], np.ones(len(x), bool))


def propose(boxes: Detections, size_wh: Size) -> tuple[Proposal, Evidence]:
    """From boxes that are believed to be people, with their streaks as ids."""
    evidence = gather(boxes, size_wh)
    if len(evidence.x) < 3:
        return Proposal(TITLE, "Left alone: too few objects were seen in full. Mark two or three by hand."), evidence
    perspective, agrees = _fit(evidence, size_wh[0] / size_wh[1], _start(evidence, size_wh[0] / size_wh[1]))
    evidence = replace(evidence, agrees=agrees)
    agreement = float(np.average(agrees, weights=evidence.weight))
    if agreement < LEAST_AGREEMENT:
        text = f"Left alone: only {agreement:.0%} of the sightings fit one floor. Is there more than one level in view?"
        return Proposal(TITLE, text), evidence
    streaks = len(np.unique(evidence.streak[agrees]))
    low, high = (int(extreme(evidence.height[agrees]) * size_wh[1]) for extreme in (np.min, np.max))
    text = f"From {streaks} streak{'s' * (streaks > 1)}, {low} to {high} pixels tall; {agreement:.0%} of them agree."
    if streaks < 3:
        perspective = perspective.edit({"spread": max(perspective.spread, 0.25)})
        text += " The spread is widened, because so few objects say little about the heights of others."
    elif agreement < 0.8:
        perspective = perspective.edit({"spread": round(perspective.spread * 1.5, 3)})
        text += " The spread is widened for those that do not."
    if perspective.slope_doubt > 0.35 * max(perspective.plane.slope, 0.25):
        text += " They kept to a narrow band of rows, so sizes away from it are hardly checked."
    return Proposal(TITLE, text, {"perspective": perspective}), evidence


def from_marks(boxes: Detections, size_wh: Size) -> Perspective:
    """From two or more people that an operator has marked from head to foot."""
    if len(boxes) < 2 or (boxes.heights < 2).any():
        raise ScenetuneError("Mark at least two people from head to foot, one near and one far.")
    x, foot, height = boxes.centres[:, 0] / size_wh[0], boxes.xyxy[:, 3] / size_wh[1], boxes.heights / size_wh[1]
    if np.ptp(foot) < 4 * FOOT_NOISE * height.mean():
        raise ScenetuneError("The marked people stand on nearly the same row. Mark one who is nearer or farther.")
    if np.polyfit(foot, height, 1)[0] < -0.05:
        raise ScenetuneError("The nearer person is marked as the shorter one. Mark adults on the same floor.")
    # A mark is far more exact than a detection.
    evidence = Evidence(x, foot, height, np.full(len(x), 10.0), np.arange(len(x), dtype=float), np.ones(len(x), bool))
    return _fit(evidence, size_wh[0] / size_wh[1], None)[0]


def reshaped(perspective: Perspective, before: BoxShape, after: BoxShape) -> Perspective:
    """The same ground, for boxes of another shape."""
    plane, growth = perspective.plane, after.height / before.height
    foot_shift = (after.shift_y - before.shift_y) / before.height + (growth - 1) / 2
    factor = growth / max(0.2, 1 + plane.slope * foot_shift)
    return perspective.edit({f"plane.{name}": round(factor * plane.get(name), 5) for name in Plane.model_fields})


def _misfits(height: Floats, expected: Floats) -> Floats:
    return np.asarray(2 * (height - expected) / (height + expected.clip(0)))


def _start(evidence: Evidence, aspect: float) -> Plane:
    """The plane through one of the points that most others agree with. False positives do not pull it."""
    anchors = evenly_spaced(len(evidence.x), 40)
    best, best_support = Plane(top=0, bottom=0), -np.inf
    for roll in ROLLS:
        rows = evidence.foot + np.tan(roll) * aspect * evidence.x
        expected = evidence.height[anchors, None] + SLOPES[:, None, None] * (rows - rows[anchors, None])
        support = np.exp(-0.5 * (_misfits(evidence.height, expected) / NOISE) ** 2) @ evidence.weight
        support -= 0.1 * ((SLOPES[:, None] - USUAL_SLOPE) / SLOPE_SIGMA) ** 2 + 0.25 * (roll / ROLL_SIGMA) ** 2
        if support.max() > best_support:
            slope, anchor = np.unravel_index(support.argmax(), support.shape)
            x, foot, height = (values[anchors[anchor]] for values in (evidence.x, evidence.foot, evidence.height))
            best = Plane.through(x, foot, height, SLOPES[slope], SLOPES[slope] * np.tan(roll) * aspect)
            best_support = float(support.max())
    return best


def _fit(evidence: Evidence, aspect: float, start: Plane | None) -> tuple[Perspective, Mask]:
    """Reweighted least squares under priors on slope and roll. Without a start, every point is believed."""
    x, foot, height = evidence.x, evidence.foot, evidence.height
    plane = start or Plane(top=0, bottom=USUAL_SLOPE)
    for _ in range(8):
        misfits = _misfits(height, plane.height(x, foot))
        belief = (1 - (misfits / (1.4 * AGREEING)) ** 2).clip(1e-3) ** 2 if start else np.ones(len(x))
        weights = evidence.weight * belief / (NOISE * height) ** 2
        centre_x, centre_foot, usual = (float(np.average(values, weights=weights)) for values in (x, foot, height))
        design = np.column_stack([foot - centre_foot, x - centre_x])
        information = design.T @ (design * weights[:, None])
        prior = np.diag([SLOPE_SIGMA**-2, (max(plane.slope, 0.05) * np.tan(ROLL_SIGMA) * aspect) ** -2])
        slope, tilt = np.linalg.solve(
            information + prior, design.T @ (weights * (height - usual)) + prior @ (USUAL_SLOPE, 0)
        )
        plane = Plane.through(centre_x, centre_foot, usual, np.clip(slope, 0, 3), np.clip(tilt, -3, 3))
    misfits = _misfits(height, plane.height(x, foot))
    agrees = abs(misfits) < AGREEING
    # Jitter in the boxes spreads the feet too, and would pass for evidence of the slope.
    jitter = weights @ (FOOT_NOISE * height) ** 2 if start else 0.0
    kept = np.sqrt([max(0.0, float(1 - jitter / max(information[0, 0], 1e-12))), 1])
    information *= np.outer(kept, kept) / CAUTION**2
    slope_doubt, tilt_doubt = np.sqrt(np.diag(np.linalg.inv(information + prior)))
    scatter = np.sqrt(np.average(misfits**2, weights=evidence.weight * belief))
    perspective = Perspective(
        plane=plane,
        spread=round(float(np.clip(np.hypot(scatter, 0.12), 0.13, 0.4)), 3),
        surest=(round(float(centre_x), 4), round(float(centre_foot), 4)),
        slope_doubt=round(float(slope_doubt), 5),
        tilt_doubt=round(float(tilt_doubt), 5),
    )
    return perspective, agrees
