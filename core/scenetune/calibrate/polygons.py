"""Outlines round fixed false positives, only where nobody walks or waits."""

import numpy as np
import shapely

from scenetune.arrays import Floats, Size
from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.tracks import Tracks
from scenetune.detections import Detections
from scenetune.pipeline.sanity import lie_in
from scenetune.pipeline.scaling import size_misfits
from scenetune.scene import Scene, Zone

TITLE = "Polygons"

STILL = 0.1  # the share of a box that may differ from the empty site
WORTH_MASKING = 0.6  # of the strength at which boxes are reported
LEAST_PRESENCE = 0.25  # of the frames
REACH = 0.1  # box heights round the feet
CLEARANCE = 0.25  # box heights between an outline and anybody's feet
IMPOSSIBLE = 2.5  # sigmas of misfit
MOST_POLYGONS = 8


def propose(scene: Scene, tracks: Tracks, walkers: Detections, frame_count: int, size_wh: Size) -> list[Proposal]:
    """`tracks` are without motion evidence and perspective, which may fail another day while a polygon holds."""
    fixed = tracks.seen[
        ~tracks.alive & (tracks.changed < STILL) & (tracks.seen.scores > WORTH_MASKING * scene.output.half_strength)
    ]
    if not len(fixed):
        return [Proposal(TITLE, "None are needed: nothing fixed scores near the threshold.")]
    feet = shapely.points(_feet(fixed))
    walked = shapely.STRtree(shapely.buffer(shapely.points(_feet(walkers)), CLEARANCE * walkers.heights, quad_segs=2))
    patches = shapely.get_parts(shapely.union_all(shapely.buffer(feet, REACH * fixed.heights, cap_style="square")))
    clusters = [(fixed[shapely.intersects(patch, feet)], patch.envelope) for patch in patches]
    clusters.sort(key=lambda cluster: -cluster[0].scores.sum())
    proposals: list[Proposal] = []
    trodden = standing = 0
    for boxes, outline in clusters:
        if len(np.unique(boxes.frames)) < LEAST_PRESENCE * frame_count or len(proposals) == MOST_POLYGONS:
            continue
        if len(walked.query(outline, predicate="intersects")):
            trodden += 1
        elif zone := _zone(scene, boxes, np.array(outline.exterior.coords[:-1]) / size_wh, size_wh):
            zone = zone.edit({"name": _free_name(scene, proposals)})
            proposals.append(Proposal(zone.name, _effect(scene, zone, tracks, frame_count, size_wh), zone=zone))
        else:
            standing += 1
    reasons = [
        f"{count} fixed {'spots are' if count > 1 else 'spot is'} left open because {reason}."
        for count, reason in ((trodden, "people walk there"), (standing, "it could be somebody standing still"))
        if count
    ]
    if reasons or not proposals:
        proposals.append(Proposal(TITLE, " ".join(reasons) or "None are needed: nothing fixed is found often."))
    return proposals


def _feet(boxes: Detections) -> Floats:
    return np.column_stack([boxes.centres[:, 0], boxes.xyxy[:, 3]])


def _zone(scene: Scene, boxes: Detections, corners: Floats, size_wh: Size) -> Zone | None:
    """An exclusion only where nobody can stand. On the floor somebody may come tomorrow, so the threshold rises."""
    perspective, points = scene.perspective, tuple(map(tuple, corners.tolist()))
    if perspective is None or abs(np.median(size_misfits(perspective, size_wh, boxes.xyxy))) < IMPOSSIBLE:
        return None
    x, foot = corners.T
    if (perspective.plane.height(x, foot) + 2 * perspective.doubt(x, foot) < 0).all():
        return Zone(points=points)
    return Zone(points=points, kind="raise-threshold", min_score=0.65, checks=("final",))


def _free_name(scene: Scene, proposals: list[Proposal]) -> str:
    taken = {zone.name for zone in scene.zones} | {proposal.title for proposal in proposals}
    return next(name for number in range(1, len(taken) + 2) if (name := f"Fixed false alarm {number}") not in taken)


def _effect(scene: Scene, zone: Zone, tracks: Tracks, frame_count: int, size_wh: Size) -> str:
    inside = tracks.seen[lie_in(zone, size_wh, tracks.seen)]
    limit = np.inf if zone.kind == "exclude" else zone.min_score / (1 - zone.min_score)
    removed = inside[inside.scores < limit * scene.output.half_strength]
    reported = int((removed.scores >= scene.output.half_strength).sum())
    action = (
        "Excludes a place above the horizon"
        if zone.kind == "exclude"
        else "Raises the threshold on a wrong-sized fixture"
    )
    return (
        f"{action}. It removes {len(removed)} boxes on {len(np.unique(removed.frames))} "
        f"of {frame_count} sampled frames, {reported} of them above the threshold without the other evidence."
    )
