"""Why a box is there, or is not: read from a trace, block by block."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from scenetune.analysis.differences import counted
from scenetune.arrays import Ints
from scenetune.detect.geometry import Box
from scenetune.detections import Detections
from scenetune.pipeline.scaling import threshold_of
from scenetune.pipeline.trace import NONE, Branch, Trace, to_scores


@dataclass(frozen=True)
class Step:
    block: str
    text: str
    passed: bool = True


@dataclass(frozen=True)
class Remedy:
    """The value that would change the verdict. `scene.edit(changes)` applies it."""

    text: str
    changes: dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    verdict: str
    xyxy: Box | None
    steps: tuple[Step, ...]
    remedy: Remedy | None


def explain(trace: Trace, frame: int, point_xy: tuple[float, float]) -> Explanation:
    """The reported box at a point or, if there is none, the strongest thing that was dropped there."""
    final, scene = trace.final.boxes, trace.scene
    candidates: list[tuple[float, Callable[[], Explanation]]] = []
    if (chosen := final_row_at(trace, frame, point_xy)) is not None:
        if final.scores[chosen] >= np.float32(scene.output.min_score):
            return explain_box(trace, chosen)
        candidates.append((final.scores[chosen], partial(explain_box, trace, chosen)))
    streaked = trace.streaked
    for row in _rows_at(streaked.boxes, frame, point_xy):
        if streaked.rejected_by[row] != NONE:
            candidates.append((to_scores(streaked.boxes.scores, scene)[row], partial(_rejected_streak, trace, row)))
    for branch in (trace.canonical, trace.fusion, trace.stand_ins):
        for row in _rows_at(branch.boxes, frame, point_xy):
            if branch.merged_into[row] == NONE:
                candidates.append(
                    (to_scores(branch.boxes.scores, scene)[row], partial(_dropped_group, trace, branch, row))
                )
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1]()
    return _ungrouped(trace, frame, point_xy)


def final_row_at(trace: Trace, frame: int, point_xy: tuple[float, float]) -> int | None:
    """The smallest reported box at a point, or else the strongest one under the minimum score."""
    final = trace.final.boxes
    here = _rows_at(final, frame, point_xy)
    if len(reported := here[final.scores[here] >= np.float32(trace.scene.output.min_score)]):
        return int(reported[np.argmin(final.heights[reported])])
    return _strongest(final, here) if len(here) else None


def explain_box(trace: Trace, final_row: int) -> Explanation:
    """For a row of `trace.final.boxes`."""
    final, needed = trace.final, trace.scene.output.min_score
    members = np.flatnonzero(final.group_of == final_row)
    steps = _streak_steps(trace, _strongest(trace.streaked.boxes, members))
    steps += _sanity_passed(trace)
    if len(members) > 1:
        steps.append(Step("Final grouping", f"{len(members)} streaks were joined."))
    if final.covered_by[final_row] != NONE:
        loss, cover = 1 - final.kept_share[final_row], final.boxes.scores[final.covered_by[final_row]]
        steps.append(Step("Final grouping", f"It lost {loss:.0%} of its strength under a box that scores {cover:.2f}."))
    if final.edge_share[final_row] < 0.99:
        steps.append(Step("Final grouping", f"It lost {1 - final.edge_share[final_row]:.0%} at the side of the frame."))
    score = float(final.boxes.scores[final_row])
    kept = bool(final.boxes.scores[final_row] >= np.float32(needed))
    steps.append(Step("Output", f"It scores {score:.3f}, and {needed:.3f} is needed.", kept))
    turning_point = min(1.0, _rounded_down(score) + 0.001) if kept else _rounded_down(score)
    remedy = Remedy(
        f"A minimum score of {turning_point:.3f} would {'drop' if kept else 'report'} it.",
        {"output.min_score": round(turning_point, 3)},
    )
    verdict = "Reported" if kept else "Dropped: its score is too low"
    return Explanation(verdict, _box(final.boxes, final_row), tuple(steps), remedy)


def _rejected_streak(trace: Trace, row: int) -> Explanation:
    streaked = trace.streaked
    return _rejected(trace, streaked.boxes, row, int(streaked.rejected_by[row]), _streak_steps(trace, row))


def _dropped_group(trace: Trace, branch: Branch, row: int) -> Explanation:
    steps = _group_steps(trace, branch, row) + _size_steps(branch, row)
    if branch.rejected_by[row] != NONE:
        return _rejected(trace, branch.boxes, row, int(branch.rejected_by[row]), steps)
    if branch.size_shares[row] == 0:
        remedy = Remedy("Correct the perspective, or switch the size check off.", {"size_check.enabled": False})
        return Explanation("Dropped: its size does not fit its place", _box(branch.boxes, row), tuple(steps), remedy)
    gain = (
        "canonical_gain" if branch is trace.canonical else "fusion_gain" if branch is trace.fusion else "stand_in_gain"
    )
    steps.append(Step("Merge", "This branch has a weight of 0.", False))
    remedy = Remedy("A weight of 1 would let it through the merge.", {f"merge.{gain}": 1.0})
    return Explanation("Dropped: its branch has no weight", _box(branch.boxes, row), tuple(steps), remedy)


def _rejected(trace: Trace, boxes: Detections, row: int, number: int, steps: list[Step]) -> Explanation:
    zone = trace.scene.zones[number]
    subject = f"{zone.covered:.0%} or more of it" if zone.anchor == "covered" else f"Its {zone.anchor}"
    text = f"{subject} lies in “{zone.name}”."
    remedy = Remedy(f"Switching off “{zone.name}” would let it pass.", {f"zones.{number}.enabled": False})
    if zone.kind == "keep-only":
        text = f"It lies outside “{zone.name}” and every other keep-only polygon."
        others = (at for at, other in enumerate(trace.scene.zones) if other.kind == "keep-only")
        remedy = Remedy(
            "Widen a keep-only polygon to reach it, or switch them all off.",
            {f"zones.{at}.enabled": False for at in others},
        )
    elif zone.kind == "raise-threshold":
        score = _rounded_down(float(to_scores(boxes.scores[row], trace.scene)))
        text += f" It scores {score:.3f}, and {zone.min_score:.3f} is needed there."
        remedy = Remedy(f"A score of {score:.3f} needed there would let it pass.", {f"zones.{number}.min_score": score})
    return Explanation(f"Dropped by “{zone.name}”", _box(boxes, row), (*steps, Step("Polygons", text, False)), remedy)


def _ungrouped(trace: Trace, frame: int, point_xy: tuple[float, float]) -> Explanation:
    layout, raw = trace.windows.layout, trace.windows.body
    objects = raw.replace(xyxy=layout.body.objects(raw.xyxy))
    here = _rows_at(objects, frame, point_xy)
    if layout.outside and not len(here):
        return Explanation(
            "The detector sees nothing here", None, (Step("Detector", "It gave no box here.", False),), None
        )
    if not len(here):
        smallest = (layout.body.object_box[3] - layout.body.object_box[1]) / layout.upscale
        text = (
            f"No window here scores above {layout.floor:.2f}. The smallest object sought is {smallest:.0f} pixels tall."
        )
        if trace.scene.scan.region:
            text += " Only the sizes that fit the scan's region are sought."
        reference = trace.scene.reference_size or layout.size_wh
        upscale = round(min(16, 1.5 * layout.upscale * layout.size_wh[1] / reference[1]), 2)
        remedy = Remedy(f"If it is smaller, an upscale of {upscale} may find it.", {"scan.upscale": upscale})
        return Explanation("The detector sees nothing here", None, (Step("Detector", text, False),), remedy)
    row = _strongest(raw, here)
    score, threshold = float(raw.scores[row]), threshold_of(trace.scene, layout, "body")
    steps = [Step("Detector", f"The best of {counted(len(here), 'window')} here has a raw score of {score:.2f}.")]
    if row not in trace.body.rows:
        lower, field = _rounded_down(score) - 0.001, "outside.min_score" if layout.outside else "thresholds.body"
        steps.append(Step("Threshold", f"A window must exceed {threshold:.2f}.", False))
        remedy = Remedy(f"A body threshold under {score:.2f} would let it in.", {field: round(lower, 3)})
        return Explanation("Dropped: under the body threshold", _box(objects, row), tuple(steps), remedy)
    kept_row = int(np.searchsorted(trace.body.rows, row))
    if (group := trace.canonical.group_of[kept_row]) == NONE:
        steps.append(Step("Metric scaling", "The factor here is 0.", False))
        remedy = Remedy("Raise the factor here, or switch metric scaling off.", {"scaling.enabled": False})
        return Explanation("Dropped by metric scaling", _box(objects, row), tuple(steps), remedy)
    steps.append(Step("Body grouping", "The windows here were drawn into a group nearby.", False))
    narrower = max(0.01, round(trace.scene.grouping.bandwidth.x / 1.5, 3))
    remedy = Remedy(f"A bandwidth across of {narrower} may keep them apart.", {"grouping.bandwidth.x": narrower})
    return Explanation("Joined to a neighbour", _box(trace.canonical.boxes, group), tuple(steps), remedy)


def _streak_steps(trace: Trace, row: int) -> list[Step]:
    boxes, source = trace.streaked.boxes, int(trace.streaked.source[row])
    streak, strength = boxes.ids[row], boxes.scores[row]
    if source == NONE:
        text = f"Nothing matched streak {streak} on this frame. It is predicted, at strength {strength:.2f}."
        return [Step("Streaks", text)]
    steps = []
    for branch in (trace.canonical, trace.fusion, trace.stand_ins):
        if len(groups := np.flatnonzero(branch.merged_into == source)):
            group = _strongest(branch.boxes, groups)
            steps += _group_steps(trace, branch, group) + _size_steps(branch, group)
        elif branch is trace.fusion and trace.scene.fusion.enabled:
            steps.append(Step("Fusion", "No pair of body and part adds to it."))
    if trace.scene.merge.enabled:
        steps.append(Step("Merge", f"Together the branches give strength {trace.merged.scores[source]:.2f}."))
    if trace.scene.streaks.enabled:
        steps.append(Step("Streaks", f"It is streak {streak}, whose strength over time is {strength:.2f}."))
    return steps


def _group_steps(trace: Trace, branch: Branch, row: int) -> list[Step]:
    members, strength = np.flatnonzero(branch.group_of == row), branch.boxes.scores[row]
    if branch is trace.fusion:
        parts = trace.part.rows[np.unique(trace.pairs.part_rows[members])]
        text = (
            f"{counted(len(members), 'pair')} with {counted(len(parts), 'part window')} (best raw score "
            f"{trace.windows.part.scores[parts].max():.2f}) give strength {strength:.2f}."
        )
        return [Step("Fusion", text)]
    is_body = branch is trace.canonical
    kept, raw = (trace.body, trace.windows.body) if is_body else (trace.part, trace.windows.part)
    best = _strongest(kept.boxes, members)
    threshold = threshold_of(trace.scene, trace.windows.layout, "body" if is_body else "part")
    above = f" above the threshold of {threshold:.2f}" if math.isfinite(threshold) else ""
    windows = counted(len(members), "body window" if is_body else "part window")
    steps = [
        Step(
            "Detector",
            f"{windows}{above}; the best raw score is {raw.scores[kept.rows[members]].max():.2f}.",
        )
    ]
    if trace.scene.scaling.enabled:
        steps.append(
            Step("Metric scaling", f"The strongest window's weight is multiplied by {kept.factors[best]:.2f}.")
        )
    if trace.scene.motion.enabled and trace.scene.reference_picture:
        steps.append(
            Step("Motion", f"Its change from the empty site multiplies it by {kept.motion_factors[best]:.2f}.")
        )
    if is_body:
        return [*steps, Step("Body grouping", f"The group has strength {strength:.2f}.")]
    return [*steps, Step("Fusion", f"The part stands in for a body cut off by the frame, at strength {strength:.2f}.")]


def _size_steps(branch: Branch, row: int) -> list[Step]:
    share = branch.size_shares[row]
    text = f"Its size does not fit the perspective, which leaves it {share:.0%} of its strength."
    return [Step("Size check", text, bool(share > 0))] if share < 0.99 else []


def _sanity_passed(trace: Trace) -> list[Step]:
    in_use = trace.scene.sanity.enabled and any(zone.enabled for zone in trace.scene.zones)
    return [Step("Polygons", "No polygon rejects it.")] if in_use else []


def _rows_at(boxes: Detections, frame: int, point_xy: tuple[float, float]) -> Ints:
    rows = boxes.rows_in(range(frame, frame + 1))
    xyxy = boxes.xyxy[rows]
    return np.flatnonzero(((xyxy[:, :2] <= point_xy) & (xyxy[:, 2:] >= point_xy)).all(axis=1)) + int(rows.start)


def _strongest(boxes: Detections, rows: Ints) -> int:
    return int(rows[np.argmax(boxes.scores[rows])])


def _box(boxes: Detections, row: int) -> Box:
    left, top, right, bottom = boxes.xyxy[row].tolist()
    return left, top, right, bottom


def _rounded_down(value: float) -> float:
    return math.floor(value * 1000) / 1000
