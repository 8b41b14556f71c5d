"""Streaking (the paper's algorithm 1): follows boxes over time and bridges gaps. The only block with state."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Array, Floats, Ints, Size
from scenetune.detections import Detections
from scenetune.jit import inlined, kernel, subroutine
from scenetune.pipeline.trace import NONE
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene
from scenetune.scene.reach import reach_units
from scenetune.simd import LANES, fma, load, splat, store, total

# The columns of a streak. Its shift buffer of (age in frames, x, y) follows them.
STRENGTH, MISSES, SIGHTINGS, X, Y, WIDTH, HEIGHT, SPEED_X, SPEED_Y, BUFFER = range(10)
CANDIDATES = 4  # streaks that one box may choose from
APPEARANCE_MEMORY = 0.5
JITTER = 1.3  # a frame within this ratio of its usual time counts as one
LEAST_STRIDE = 0.1
SLOWEST_RATE = 7.0  # frames a second that settings with no rate of their own are taken to suit

# Continuity is the running share of confident boxes that lie about where their streaks expected them.
FIRST_CONTINUITY = 0.8
CONTINUITY_MEMORY = 0.85
AS_EXPECTED = 2.5  # the greatest misfit; at 1, a jittery detector would pass for a time-lapse

_reach_units = inlined(reach_units)


@dataclass(frozen=True)
class StreakState:
    """The live streaks between two frames. Its arrays are never changed, so it can be kept and resumed."""

    table: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    descriptors: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    next_id: int = 1
    time: float | None = None  # of the last frame; NaN if unknown, None before the first
    continuity: float = FIRST_CONTINUITY


class Followed(NamedTuple):
    boxes: Detections
    source: Ints
    expected_xyxy: Floats
    state: StreakState


class _Rules(NamedTuple):
    gate_x: float
    gate_y: float
    fixed_gate_unit: float  # pixels, or 0 where gates grow with the box
    first_step: float
    gate_scale: float
    max_distance: float
    max_gap: int
    history: int
    min_sightings: int
    gap_decay: float
    hidden_decay: float
    score_memory: float
    place_memory: float
    size_memory: float
    faint_share: float
    start_share: float
    least_continuity: float
    confident: float  # a strength


def _rules(scene: Scene, size_wh: Size) -> _Rules:
    settings = scene.streaks
    unit = float(size_wh[1]) if settings.gate_unit == "frame-height" else 0.0
    values = vars(settings) | {"fixed_gate_unit": unit, "confident": scene.output.half_strength}
    return _Rules._make(map(values.get, _Rules._fields))


def gate_units(scene: Scene, size_wh: Size, xyxy: Floats) -> Floats:
    """The pixels, across and down, that gates of 1 reach from one expected box."""
    fixed = _rules(scene, size_wh).fixed_gate_unit
    return np.full(2, fixed) if fixed else np.array(reach_units(*(xyxy[2:] - xyxy[:2])))


def follow(scene: Scene, windows: Windows, boxes: Detections, state: StreakState) -> Followed:
    """Give each box its streak, and add a predicted box for each streak that is in a gap."""
    settings, frames = scene.streaks, windows.frames
    if not (settings.enabled and frames):
        return Followed(boxes, np.arange(len(boxes)), boxes.xyxy, state)
    starts = boxes.frame_starts(frames)
    times = np.concatenate([[np.nan if state.time is None else state.time], windows.times])
    restarts, strides, shortest = _pace(times, settings.reset_after, settings.frame_rate or 0.0)
    restarts[0] |= state.time is None
    longest_gap = math.ceil(settings.max_gap / shortest) + 1  # the misses are summed with rounding

    live, most = len(state.ids), int((starts[1:] - starts[:-1]).max())
    capacity = live + min(len(boxes), most * (longest_gap + 2))
    table = np.empty((capacity, BUFFER + 3 * settings.history), np.float32)
    descriptors, ids = np.empty((capacity, boxes.descriptors.shape[1]), np.float32), np.empty(capacity, np.int32)
    if live:
        table[:live], descriptors[:live], ids[:live] = state.table, state.descriptors, state.ids
    lengths = np.linalg.norm(boxes.descriptors, axis=1, keepdims=True)
    every, first = windows.layout.cadence
    room = (len(boxes) + live) * min((1 + longest_gap) * every, 1 + len(frames))
    found, links = np.empty((room, 9), np.float32), np.empty((room, 3), np.int32)
    count, live, next_id, continuity = _follow(
        boxes.xyxy,
        boxes.scores,
        boxes.descriptors / np.maximum(lengths, np.float32(1e-9)),
        starts,
        restarts,
        strides,
        np.arange(frames.start, frames.stop) % every == first,
        _rules(scene, windows.layout.size_wh),
        (table, descriptors, ids),
        live,
        state.next_id,
        state.continuity,
        found,
        links,
    )
    found, (frame, streak_ids, source) = found[:count], links[:count].T
    return Followed(
        Detections(found[:, :4].copy(), found[:, 8].copy(), frame + frames.start, streak_ids.copy(), source == NONE),
        source.astype(np.int64),
        found[:, 4:8].copy(),
        StreakState(
            table[:live].copy(), descriptors[:live].copy(), ids[:live].copy(), next_id, windows.times[-1], continuity
        ),
    )


@kernel
def _pace(times: Array, reset_after: float, frame_rate: float) -> tuple[Array, Array, float]:
    """For each frame after the first, whether streaks end before it, and its stride. Then the least of those.

    A stride is how many of the frames that the settings count this one stands for. A rate of 0 is none.
    """
    restarts, strides, shortest = np.empty(len(times) - 1, np.bool_), np.empty(len(times) - 1), np.inf
    for frame in range(len(strides)):
        pause = times[frame + 1] - times[frame]
        stride = pause * (frame_rate if frame_rate else SLOWEST_RATE)
        unusual = stride > JITTER or (frame_rate > 0 and 0 < stride < 1 / JITTER)
        restarts[frame] = abs(pause) > reset_after
        strides[frame] = max(np.rint(100 * stride) / 100, LEAST_STRIDE) if unusual else 1.0
        shortest = min(shortest, strides[frame])
    return restarts, strides, shortest


@inlined
def _over(rules: _Rules, stride: float, continuous: bool) -> _Rules:
    """Gates grow slowly, since most of a longer step is predicted. A first step is not.

    Where frames do not continue one another, a streak only lends its id.
    """
    widening = max(stride, 1.0) ** 0.3
    return _Rules(
        rules.gate_x * widening,
        rules.gate_y * widening,
        rules.fixed_gate_unit,
        rules.first_step * max(stride, 1.0) / widening,
        rules.gate_scale,
        rules.max_distance,
        rules.max_gap,
        min(rules.history, max(3, int(rules.history / stride))),
        rules.min_sightings,
        rules.gap_decay**stride,
        rules.hidden_decay**stride,
        rules.score_memory**stride * continuous,
        rules.place_memory**stride * continuous,
        rules.size_memory**stride * continuous,
        rules.faint_share * continuous,
        rules.start_share if continuous else 1.0,
        rules.least_continuity,
        rules.confident,
    )


@inlined
def _size_ratio(table: Array, streak: int, xyxy: Array, box: int) -> float:
    ratio = (xyxy[box, 3] - xyxy[box, 1]) / table[streak, HEIGHT]
    return float(max(ratio, 1 / ratio))


@inlined
def _misfit(table: Array, streak: int, xyxy: Array, box: int) -> float:
    """A squared distance in place and size, in usual jitters."""
    units = _reach_units(np.float64(table[streak, WIDTH]), np.float64(table[streak, HEIGHT]))
    across = ((xyxy[box, 0] + xyxy[box, 2]) / 2 - table[streak, X]) / (0.1 * units[0])
    down = ((xyxy[box, 1] + xyxy[box, 3]) / 2 - table[streak, Y]) / (0.15 * units[1])
    return float(across**2 + down**2 + ((_size_ratio(table, streak, xyxy, box) - 1) / 0.3) ** 2)


@inlined
def _affinity(table: Array, streak: int, xyxy: Array, box: int, rules: _Rules) -> float:
    """Zero outside the gates of place and size. Otherwise higher for a closer fit and for a stronger streak."""
    height = table[streak, HEIGHT]
    units = _reach_units(np.float64(table[streak, WIDTH]), np.float64(height))
    unit_x, unit_y = (rules.fixed_gate_unit, rules.fixed_gate_unit) if rules.fixed_gate_unit else units
    widening = rules.first_step if table[streak, SIGHTINGS] == 1 else 1.0
    across = abs(xyxy[box, 0] - (table[streak, X] - table[streak, WIDTH] / 2))
    down = abs(xyxy[box, 1] - (table[streak, Y] - height / 2))
    if (across > rules.gate_x * unit_x * widening) | (down > rules.gate_y * unit_y * widening):
        return 0.0
    if _size_ratio(table, streak, xyxy, box) > rules.gate_scale:
        return 0.0
    return float((math.sqrt(table[streak, STRENGTH]) + 1e-9) / (1 + _misfit(table, streak, xyxy, box)) ** 2)


@subroutine
def _continuity_after(before: float, table: Array, xyxy: Array, strengths: Array, box_of: Array, least: float) -> float:
    """An empty frame counts in favour, or the stray boxes of an empty site would look like a time-lapse."""
    confident = expected = 0
    for box in range(len(xyxy)):
        confident += strengths[box] >= least
    for streak in range(len(box_of)):
        if box_of[streak] != NONE and strengths[box_of[streak]] >= least:
            expected += _misfit(table, streak, xyxy, box_of[streak]) <= AS_EXPECTED
    return before + ((expected / confident if confident else 1.0) - before) * (1 - CONTINUITY_MEMORY)


@inlined
def _squared_distance(first: Array, first_row: int, second: Array, second_row: int) -> float:
    length, sums = first.shape[1], splat(0.0)
    for at in range(0, length, LANES):
        gap = load(first, first_row * length + at) - load(second, second_row * length + at)
        sums = fma(gap, gap, sums)
    return float(total(sums))


@subroutine
def _shortlist(
    table: Array,
    descriptors: Array,
    xyxy: Array,
    strengths: Array,
    appearances: Array,
    rules: _Rules,
    choices: Array,
    affinities: Array,
) -> None:
    """For each box, its best few streaks among those that pass every gate."""
    for box in range(len(xyxy)):
        for place in range(CANDIDATES):
            choices[box, place], affinities[box, place] = NONE, 0.0
        for streak in range(len(table)):
            affinity = _affinity(table, streak, xyxy, box, rules)
            if affinity == 0 or _squared_distance(descriptors, streak, appearances, box) > rules.max_distance**2:
                continue
            affinity, choice = affinity * math.sqrt(strengths[box]), streak
            for place in range(CANDIDATES):
                if affinity > affinities[box, place]:
                    affinity, affinities[box, place] = affinities[box, place], affinity
                    choice, choices[box, place] = choices[box, place], choice


@subroutine
def _match(choices: Array, affinities: Array, box_of: Array, next_place: Array) -> None:
    """One to one by deferred acceptance: the result does not depend on who asks first."""
    for streak in range(len(box_of)):
        box_of[streak] = NONE
    for first in range(len(next_place)):
        box, next_place[first] = first, 0
        while box != NONE and next_place[box] < CANDIDATES and choices[box, next_place[box]] != NONE:
            streak = choices[box, next_place[box]]
            rival = box_of[streak]
            if rival == NONE or affinities[box, next_place[box]] > affinities[rival, next_place[rival]]:
                box_of[streak], box = box, rival
            if box != NONE:
                next_place[box] += 1


@subroutine
def _sight(streak: Array, box: Array, strength: float, decay: float, rules: _Rules) -> None:
    """Blend a box into its streak, and fit the speed to the shift buffer."""
    known = streak[SIGHTINGS] > 0
    # While its object is hidden, clutter would otherwise lead a streak astray.
    belief = min(1.0, strength / (rules.faint_share * streak[STRENGTH] + 1e-12))
    faded = streak[STRENGTH] * decay
    streak[STRENGTH] += (strength - streak[STRENGTH]) * (1 - rules.score_memory * known)
    if belief < 1:
        streak[STRENGTH] = max(streak[STRENGTH], faded)
    streak[MISSES], streak[SIGHTINGS] = 0, streak[SIGHTINGS] + 1
    for at in range(len(streak) - 1, BUFFER + 2, -1):
        streak[at] = streak[at - 3]
    streak[BUFFER] = 0
    kept = min(int(streak[SIGHTINGS]), rules.history)
    for axis in range(2):
        centre = streak[X + axis] + belief * ((box[axis] + box[axis + 2]) / 2 - streak[X + axis])
        side = streak[WIDTH + axis] + belief * (box[axis + 2] - box[axis] - streak[WIDTH + axis])
        streak[BUFFER + 1 + axis] = centre
        # A young streak has little to remember.
        trust = 1 - 1 / streak[SIGHTINGS]
        streak[X + axis] += (centre - streak[X + axis]) * (1 - min(rules.place_memory, trust))
        streak[WIDTH + axis] += (side - streak[WIDTH + axis]) * (1 - min(rules.size_memory, trust))
        mean_age = spread = slope = 0.0
        for place in range(kept):
            mean_age += streak[BUFFER + 3 * place] / kept
        for place in range(kept):
            age = streak[BUFFER + 3 * place] - mean_age
            spread, slope = spread + age * age, slope - age * (streak[BUFFER + 3 * place + 1 + axis] - centre)
        streak[SPEED_X + axis] = slope / spread if spread else 0.0


@inlined
def _is_hidden(streak: Array, xyxy: Array, strengths: Array, own_box: int) -> bool:
    """Whether a box that is nearer and no weaker covers the streak's centre."""
    foot = streak[Y] + streak[HEIGHT] / 2
    for box in range(len(xyxy)):
        covers = (xyxy[box, 0] < streak[X]) & (streak[X] < xyxy[box, 2]) & (xyxy[box, 1] < streak[Y])
        if covers & (box != own_box) & (xyxy[box, 3] > foot) & (strengths[box] >= streak[STRENGTH]):
            return True
    return False


@inlined
def _write_box(streak: Array, found: Array, row: int, column: int) -> None:
    for axis in range(2):
        found[row, column + axis] = streak[X + axis] - streak[WIDTH + axis] / 2
        found[row, column + axis + 2] = streak[X + axis] + streak[WIDTH + axis] / 2


@kernel
def _follow(
    xyxy: Array,
    strengths: Array,
    appearances: Array,
    starts: Array,
    restarts: Array,
    strides: Array,
    scanned: Array,
    usual_rules: _Rules,
    streaks: tuple[Array, Array, Array],
    live: int,
    next_id: int,
    continuity: float,
    found: Array,
    links: Array,
) -> tuple[int, int, int, float]:
    """`found` gets rows of box, expected box and strength; `links` gets frame, id and source."""
    table, descriptors, ids = streaks
    length = descriptors.shape[1]
    choices, affinities = np.empty((len(table), CANDIDATES), np.int64), np.empty((len(table), CANDIDATES))
    box_of, next_place = np.empty(len(table), np.int64), np.empty(len(table), np.int64)
    count = 0
    for frame in range(len(restarts)):
        start, stop = starts[frame], starts[frame + 1]
        live, stride = 0 if restarts[frame] else live, np.float32(strides[frame])
        rules = _over(usual_rules, strides[frame], True)
        for streak in range(live):
            table[streak, X] += table[streak, SPEED_X] * stride
            table[streak, Y] += table[streak, SPEED_Y] * stride
            for at in range(BUFFER, table.shape[1], 3):
                table[streak, at] += stride
        here = xyxy[start:stop], strengths[start:stop], appearances[start:stop]
        _shortlist(table[:live], descriptors, here[0], here[1], here[2], rules, choices, affinities)
        _match(choices, affinities, box_of[:live], next_place[: stop - start])
        if scanned[frame] and not restarts[frame]:
            continuity = _continuity_after(continuity, table, here[0], here[1], box_of[:live], rules.confident)
        continuous = continuity >= rules.least_continuity
        rules = _over(usual_rules, strides[frame], continuous)
        for box in range(stop - start):
            if next_place[box] == CANDIDATES or choices[box, next_place[box]] == NONE:
                for at in range(table.shape[1]):
                    table[live, at] = 0
                box_of[live], ids[live] = box, next_id
                live, next_id = live + 1, next_id + 1

        kept = 0
        for number in range(live):
            streak, box = table[number], NONE if box_of[number] == NONE else start + box_of[number]
            new = streak[SIGHTINGS] == 0
            decay = rules.hidden_decay if _is_hidden(streak, here[0], here[1], box_of[number]) else rules.gap_decay
            if box == NONE and scanned[frame]:
                streak[MISSES], streak[STRENGTH] = streak[MISSES] + stride, streak[STRENGTH] * decay
                if streak[MISSES] > rules.max_gap:
                    continue
            if box != NONE or streak[MISSES] == 0 or (continuous and streak[SIGHTINGS] >= rules.min_sightings):
                _write_box(streak, found, count, 4)
                if box != NONE:
                    # On a first frame everything is new, which says nothing against it.
                    share = rules.start_share if new and not restarts[frame] else 1.0
                    _sight(streak, xyxy[box], strengths[box] * share, decay, rules)
                _write_box(streak, found, count, 0)
                if new:
                    _write_box(streak, found, count, 4)
                found[count, 8] = streak[STRENGTH]
                links[count, 0], links[count, 1], links[count, 2] = frame, ids[number], box
                count += 1
            for at in range(0, length, LANES):
                look = load(appearances, box * length + at) if new else load(descriptors, number * length + at)
                if box != NONE:
                    look = fma(load(appearances, box * length + at) - look, 1 - APPEARANCE_MEMORY, look)
                store(descriptors, kept * length + at, look)
            for at in range(len(streak)):
                table[kept, at] = streak[at]
            ids[kept] = ids[number]
            kept += 1
        live = kept
    return count, live, next_id, continuity
