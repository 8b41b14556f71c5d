"""The settings that follow from how this site's people are detected and how they move."""

import numpy as np

from scenetune.arrays import Floats, Ints
from scenetune.calibrate.proposals import Proposal
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.tracks import Tracks, count_people
from scenetune.detections import Detections
from scenetune.pipeline.fusion import find_pairs, fusion_window, offsets
from scenetune.pipeline.trace import NONE, Trace
from scenetune.scene import FusionWindow, Scene
from scenetune.scene.reach import reach_units

LEAST_PEOPLE_SEEN = 20  # sightings
LEAST_PAIRS = 200
ANYWHERE_ON_THE_BODY = FusionWindow(x=(-0.4, 1), y=(-0.25, 1), scale=(0.1, 3.5))

USUAL_SCATTER = np.array([0.031, 0.054, 0.12])  # of one person's windows: x and y in reach units, and log size
# Seconds. A single box from another detector jitters more than the mean of many windows, and is missed less often.
MEMORIES = {"gap_decay": 0.3, "hidden_decay": 2.0, "score_memory": 0.2, "place_memory": 0.04, "size_memory": 0.35}
OUTSIDE_MEMORIES = {"gap_decay": 0.18, "hidden_decay": 1.0, "place_memory": 0.06, "size_memory": 0.2}

RAMP_SHARE = 0.15  # of the fall in strength that the ramp makes up for; more lifts far clutter with far people
OPERATING_SHARE = 0.12  # of a typical person's strength


def _people_windows(trace: Trace, tracks: Tracks) -> tuple[Detections, Ints]:
    """For each row of `trace.body.boxes` that ended in a person: that person's box, and the row."""
    source_of = np.full(len(trace.merged) + 1, NONE)
    source_of[tracks.merged_rows[tracks.people]] = np.flatnonzero(tracks.people)
    owner = source_of[np.append(trace.canonical.merged_into, NONE)[trace.canonical.group_of]]
    rows = np.flatnonzero(owner != NONE)
    return tracks.seen[owner[rows]], rows


def fusion_windows(trace: Trace, tracks: Tracks) -> Proposal:
    """Where the parts of this site's people really lie."""
    title, layout = "Fusion window", trace.windows.layout
    if layout.part is None:
        return Proposal(title, "Left alone: there is no part detector.")
    expected = fusion_window(Scene(), layout)
    ranges = np.array([expected.x, expected.y, np.log(expected.scale)])
    middles, reaches = ranges.mean(axis=1), np.diff(ranges)[:, 0] / 2
    _, rows = _people_windows(trace, tracks)
    bodies, parts = trace.windows.body[trace.body.rows[rows]], trace.windows.part[trace.part.rows]
    pairs = find_pairs(
        layout, ANYWHERE_ON_THE_BODY if layout.outside else _window(middles, 2.5 * reaches), bodies, parts
    )
    if len(pairs.body_rows) < (LEAST_PEOPLE_SEEN if layout.outside else LEAST_PAIRS):
        text = "From the two models' geometry, since too few objects were large enough to show their parts."
        return Proposal(title, text, {"fusion.enabled": True, "fusion.window": expected})
    seen = offsets(layout, bodies.xyxy[pairs.body_rows], parts.xyxy[pairs.part_rows])
    seen[:, 2] = np.log(seen[:, 2])
    weights = (trace.body.boxes.scores[rows][pairs.body_rows] * trace.part.boxes.scores[pairs.part_rows]) ** 2
    if layout.outside:  # few pairs, some of them with a neighbour's part
        middles = np.median(seen, axis=0)
        window = _window(middles, np.maximum(4 * np.median(abs(seen - middles), axis=0), 0.7 * reaches))
    else:
        middles = np.average(seen, axis=0, weights=weights)
        sigmas = np.sqrt(np.average((seen - middles) ** 2, axis=0, weights=weights))
        window = _window(middles, np.clip(1.5 * sigmas, 0.7 * reaches, 1.4 * reaches))
    text = f"From {len(seen):,} pairs of body and part on this site's objects."
    return Proposal(title, text, {"fusion.enabled": True, "fusion.window": window})


def _window(middles: Floats, reaches: Floats) -> FusionWindow:
    x, y, scale = np.column_stack([middles - reaches, middles + reaches])
    x, y, scale = x.clip(-4, 4), y.clip(-4, 4), np.exp(scale).clip(0.02, 8)
    return FusionWindow.model_validate(
        {"x": x.round(3).tolist(), "y": y.round(3).tolist(), "scale": scale.round(3).tolist()}
    )


def bandwidths(trace: Trace, tracks: Tracks) -> Proposal:
    """In step with how widely one person's windows scatter here."""
    title = "Bandwidths"
    if tracks.people.sum() < LEAST_PEOPLE_SEEN:
        return Proposal(title, "Left alone: too few objects were seen.")
    if trace.windows.layout.outside and trace.scene.outside.suppressed == "yes":
        return Proposal(title, "Left narrow: there is nothing to group, and neighbours must stay apart.")
    owners, rows = _people_windows(trace, tracks)
    windows = trace.body.boxes[rows]
    if not len(windows):
        return Proposal(title, "Left alone: the objects were found by their parts alone.")
    places = (windows.centres - owners.centres) / np.column_stack(reach_units(owners.widths, owners.heights))
    errors = np.column_stack([places, np.log(windows.heights / owners.heights)])
    scatter = np.sqrt(np.average(errors**2, axis=0, weights=windows.scores))
    x, y, scale = np.sqrt(scatter / USUAL_SCATTER).clip(0.75, 1.33).tolist()
    usual = Scene().grouping.bandwidth
    bandwidth = {"x": round(usual.x * x, 4), "y": round(usual.y * y, 4), "scale": round(usual.scale**scale, 3)}
    text = "One object's windows scatter by {:.1%} across, {:.1%} down and {:.1%} in size.".format(*scatter)
    return Proposal(title, text, {"grouping.bandwidth": bandwidth, "fusion.bandwidth": bandwidth})


def streak_timing(fps: float, outside: bool) -> dict[str, float]:
    """The same memory in seconds at any frame rate."""
    fps = float(np.clip(fps, 1, 120))
    memories = {
        f"streaks.{name}": round(min(0.99, float(np.exp(-1 / (fps * time)))), 3)
        for name, time in (MEMORIES | OUTSIDE_MEMORIES if outside else MEMORIES).items()
    }
    memories["streaks.place_memory"] = min(0.8, memories["streaks.place_memory"])
    counts = {"streaks.max_gap": round(1.2 * fps), "streaks.history": int(np.clip(round(0.6 * fps), 3, 64))}
    return memories | counts | {"streaks.frame_rate": round(fps, 3)}


def streak_gates(tracks: Tracks, sample: Sample) -> Proposal:
    """Wide enough for the fastest walker to stop or start."""
    fps, people = sample.video.fps, tracks.steady[tracks.people]
    people = people[np.lexsort((people.frames, people.ids))]
    steps = (np.diff(people.ids) == 0) & (np.diff(people.frames) == 1)
    changes: dict[str, object] = {"streaks.enabled": True, **streak_timing(fps, bool(sample.source))}
    text = f"Gaps of up to {changes['streaks.max_gap']} frames at {fps:.3g} frames a second."
    if steps.sum() < LEAST_PEOPLE_SEEN:
        return Proposal("Streaks", f"{text} The gates are left alone: too few objects were followed.", changes)
    speeds = abs(np.diff(people.centres, axis=0))[steps] * sample.rate
    fast = np.percentile(speeds / np.column_stack(reach_units(people.widths, people.heights))[1:][steps], 95, axis=0)
    # Somebody may run where everyone seen so far has walked.
    gate_x, gate_y = (0.15 + np.maximum(1.5 * fast, (1.5, 0.75)) / fps).clip(max=5).round(3).tolist()
    changes |= {"streaks.gate_unit": "box-height", "streaks.gate_x": gate_x, "streaks.gate_y": gate_y}
    return Proposal(
        "Streaks", f"{text} The fast ones cross {np.percentile(speeds[:, 0], 95):.0f} pixels a second.", changes
    )


def metric_scaling(scene: Scene, tracks: Tracks, height: int) -> Proposal:
    """A ramp that goes part of the way to giving near and far people the same strength."""
    changes = {"scaling.enabled": True, "scaling.form": "ramp", "scaling.size_power": 0.0, "scaling.min_scale": 0.0}
    people = tracks.seen[tracks.people]
    rows = people.centres[:, 1] / height
    fit = "Windows weigh more as they fit the perspective. " if scene.perspective else ""
    if count_people(people) < 5 or rows.std() < 0.03:
        text = f"{fit}The ramp is flat: too few objects were seen on different rows."
        return Proposal("Metric scaling", text, changes | {"scaling.tau": 1.0, "scaling.theta": 0.0})
    gain = np.polyfit(rows, np.log(people.scores + 0.1 * tracks.usual_strength), 1)[0]
    theta = float(np.clip(-RAMP_SHARE * gain, -0.4, 0.4))
    tau = 1 + theta * (1 - float(rows.mean()))
    text = f"{fit}A ramp from {tau - theta:.2f} at the top to {tau:.2f} brings near and far strengths closer."
    return Proposal("Metric scaling", text, changes | {"scaling.tau": round(tau, 3), "scaling.theta": round(theta, 3)})


def operating_point(tracks: Tracks) -> Proposal:
    """Puts the score 0.5 at a fixed share of what this site's people reach."""
    title = "Threshold"
    if tracks.people.sum() < LEAST_PEOPLE_SEEN:
        return Proposal(title, "Left alone: too few objects were seen to tell what they score.")
    typical = float(np.median(tracks.seen.scores[tracks.people]))
    half = round(float(np.clip(OPERATING_SHARE * typical, 0.001, 1000)), 3)
    text = (
        f"A typical object here has strength {typical:.1f}. Boxes are reported from {half:.2f}, which now scores 0.5."
    )
    return Proposal(title, text, {"output.half_strength": half, "output.min_score": 0.5})
