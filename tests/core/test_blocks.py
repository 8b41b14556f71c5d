import math

import numpy as np
import pytest

import plain_mean_shift
from made_windows import LAYOUT, trace_of, window, windows_of
from scenetune import Scene, Zone
from scenetune.pipeline.fusion import find_pairs, fusion_window, offsets
from scenetune.pipeline.trace import NONE
from scenetune.scene import FusionWindow

BANDWIDTH = {"x": 0.1, "y": 0.2, "scale": 1.2}
GROUPING = {"grouping.enabled": True, "grouping.bandwidth": BANDWIDTH}
FUSION = {"fusion.enabled": True, "fusion.bandwidth": BANDWIDTH, "fusion.part_x": 0.05, "fusion.part_y": 0.05}


def square(left, top, right, bottom, **settings):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return Zone(points=[(x / 1000, y / 500) for x, y in corners], **settings)


def test_each_detector_has_its_threshold_and_weights_count_from_it():
    changes = FUSION | {"thresholds.body": -0.5, "thresholds.part": 0.25}
    trace = trace_of(changes, [window(0, 0, -0.5), window(100, 0, -0.25)], [window(0, 0, 0.125), window(100, 0, 1)])
    assert trace.body.boxes.scores.tolist() == [0.25]
    assert trace.part.boxes.scores.tolist() == [0.75]
    assert trace.detections.scores == pytest.approx([math.sqrt(0.1875) / (1 + math.sqrt(0.1875)), 0.2], rel=1e-4)


def test_without_thresholds_weights_count_from_the_floor():
    assert trace_of({"thresholds.enabled": False}, [window(0, 0, -0.5)]).body.boxes.scores == pytest.approx([0.3])


def test_the_ramp_is_equation_nine():
    ramp = {"scaling.enabled": True, "scaling.tau": 1, "scaling.theta": 2, "scaling.size_power": 1}
    bodies = [window(0, 300, 2, scale=2), window(0, 0, 2, scale=2), window(500, 350, 2)]
    trace = trace_of(ramp | {"scaling.min_scale": 1.5}, bodies)
    # Centre rows 400 and 100 of 500; the third window is under the scale gate.
    assert trace.body.factors == pytest.approx([(1 - 2 * 100 / 500) * 2, 0, 1])
    assert trace.body.boxes.scores == pytest.approx([2.4, 0, 2])
    assert len(trace.detections) == 2


def test_the_grid_is_interpolated_between_its_values():
    grid = {"scaling.enabled": True, "scaling.form": "grid", "scaling.grid": [[0, 1, 2], [4, 5, 9]]}
    centres = [(0, 0), (500, 250), (750, 500), (1200, -40)]
    trace = trace_of(grid | {"scaling.size_power": 0}, [window(x - 25, y - 50) for x, y in centres])
    assert trace.body.factors == pytest.approx([0, 3, 7, 2])


def test_grouping_finds_the_weighted_mode_with_bandwidths_that_grow():
    made = [(100, 100, 1, 1), (108, 96, 3, 1.1), (95, 110, 2, 0.95), (400, 50, 1, 3), (430, 50, 1, 3)]
    trace = trace_of(GROUPING, [window(x, y, score, scale=scale) for x, y, score, scale in made])
    x, y, scores, scales = np.array(made).T
    points = np.column_stack([x + 25 * scales, y + 50 * scales, np.log(100 * scales)])
    sigmas = np.column_stack([10 * scales, 20 * scales, np.full(5, math.log(1.2))])
    modes, density = plain_mean_shift.modes(points, scores, sigmas)
    boxes = trace.canonical.boxes
    assert boxes.centres == pytest.approx(modes[:, :2], abs=1)
    assert boxes.heights == pytest.approx(np.exp(modes[:, 2]), rel=0.02)
    assert boxes.widths == pytest.approx(boxes.heights / 2)
    assert boxes.scores == pytest.approx(density, rel=0.03)
    assert trace.canonical.group_of.tolist() == [0, 0, 0, 1, 1]


def test_the_determinant_pulls_a_mode_towards_small_windows():
    bodies = [window(100, 100), window(95, 90, scale=1.2)]
    plain, normalised = (trace_of(GROUPING | {"mean_shift.determinant": on}, bodies) for on in (False, True))
    assert plain.detections.heights == pytest.approx([math.sqrt(100 * 120)], abs=0.3)
    assert 100 < normalised.detections.heights[0] < plain.detections.heights[0] - 1


def test_pairs_are_exactly_those_that_trying_every_pair_finds():
    random = np.random.default_rng(1)

    def scattered(count):
        places = random.integers(-100, 200, (count, 2))
        return [window(*xy, scale=random.integers(4, 24) / 8, frame=random.integers(4)) for xy in places]

    windows = windows_of(scattered(300), scattered(2000), frames=4)
    for limits in ([(-0.25, 0.125), (0.125, 0.5), (0.5, 1.25)], [(-4, 4), (-4, 4), (0.02, 8)]):
        expected = set()
        for row, (body, frame) in enumerate(zip(windows.body.xyxy, windows.body.frames, strict=True)):
            x, y = ((windows.part.xyxy[:, :2] - body[:2]) / (body[2:] - body[:2])).T
            ratio = (windows.part.heights / 50) / ((body[3] - body[1]) / 100)
            fits = [(low <= value) & (value <= high) for value, (low, high) in zip((x, y, ratio), limits, strict=True)]
            expected |= {(row, part) for part in np.flatnonzero(np.all(fits, axis=0) & (windows.part.frames == frame))}
        allowed = FusionWindow(x=limits[0], y=limits[1], scale=limits[2])
        pairs = find_pairs(LAYOUT, allowed, windows.body, windows.part)
        assert len(pairs.body_rows) == len(expected) > 100
        assert set(zip(pairs.body_rows, pairs.part_rows, strict=True)) == expected


def test_a_fusion_window_is_closed():
    windows = windows_of([window(100, 100)], [window(105, 110, scale=0.5)])
    assert offsets(LAYOUT, windows.body.xyxy, windows.part.xyxy)[0] == pytest.approx([0.1, 0.1, 0.5])
    point = FusionWindow(x=(0.1, 0.1), y=(0.1, 0.1), scale=(0.5, 0.5))
    assert len(find_pairs(LAYOUT, point, windows.body, windows.part).body_rows) == 1


def test_the_default_fusion_window_is_centred_where_the_part_belongs():
    allowed = fusion_window(Scene(), LAYOUT)
    assert (sum(allowed.x), sum(allowed.y)) == (0, 0)
    assert allowed.scale[0] < 1 < allowed.scale[1]


def test_fusion_weighs_by_the_product_and_takes_the_bodys_box():
    trace = trace_of(FUSION, [window(100, 100, 2), window(500, 100, 9)], [window(102, 103, 8), window(800, 0, 9)])
    assert trace.fusion.boxes.xyxy == pytest.approx(np.array([[100, 100, 150, 200]]), abs=0.01)
    assert trace.fusion.boxes.scores == pytest.approx([4], rel=1e-4)


def test_fusion_parts_two_heads_that_the_bodies_alone_would_join():
    wide = FUSION | GROUPING | {"fusion.window": {"x": (-1, 1), "y": (-1, 1), "scale": (1, 1)}}
    trace = trace_of(wide, [window(100, 100)], [window(88, 100), window(112, 100)])
    assert (len(trace.canonical.boxes), len(trace.fusion.boxes)) == (1, 2)


def test_a_confident_part_stands_in_only_where_the_body_leaves_the_frame():
    changes = FUSION | {"fusion.stand_ins": True, "fusion.stand_in_score": 0.5}
    trace = trace_of(changes, [], [window(100, 440, 1), window(300, 440, 0.4), window(500, 200, 1)])
    assert trace.detections.xyxy == pytest.approx(np.array([[100, 440, 150, 540]]), abs=0.01)


def test_the_merge_adds_the_branches_by_their_gains():
    changes = FUSION | GROUPING | {"merge.enabled": True, "merge.canonical_gain": 0.5, "merge.fusion_gain": 2}
    trace = trace_of(changes, [window(100, 100, 2)], [window(100, 100, 8)])
    assert trace.merged.scores == pytest.approx([0.5 * 2 + 2 * 4], rel=1e-4)
    assert trace.canonical.merged_into.tolist() == trace.fusion.merged_into.tolist() == [0]


@pytest.mark.parametrize(
    ("zone", "dropped"),
    [
        (square(120, 190, 130, 210), True),
        (square(120, 200, 130, 210), True),
        (square(90, 90, 160, 190), False),
        (square(120, 140, 130, 160, anchor="centre"), True),
        (square(120, 90, 130, 110, anchor="head"), True),
        (square(120, 190, 130, 210, anchor="head"), False),
        (square(0, 0, 120, 500, anchor="covered", covered=0.39), True),
        (square(0, 0, 120, 500, anchor="covered", covered=0.41), False),
        (square(120, 190, 130, 210, enabled=False), False),
        (square(120, 190, 130, 210, kind="keep-only"), False),
        (square(320, 190, 330, 210, kind="keep-only"), True),
        (square(120, 190, 130, 210, kind="raise-threshold", min_score=0.51), True),
        (square(120, 190, 130, 210, kind="raise-threshold", min_score=0.49), False),
    ],
)
def test_a_polygon_tests_its_anchor(zone, dropped):
    assert len(trace_of({"zones": [zone]}, [window(100, 100)]).detections) == (0 if dropped else 1)
    assert len(trace_of({"zones": [zone], "sanity.enabled": False}, [window(100, 100)]).detections) == 1


def test_a_box_needs_only_one_keep_only_polygon_and_exclusion_wins():
    zones = [square(0, 0, 200, 500, kind="keep-only"), square(400, 0, 900, 500, kind="keep-only")]
    trace = trace_of({"zones": [*zones, square(700, 0, 800, 500)]}, [window(x, 100) for x in (100, 275, 500, 725)])
    assert trace.canonical.rejected_by.tolist() == [NONE, 0, NONE, 2]


def test_a_foot_below_the_frame_counts_as_on_its_edge():
    assert len(trace_of({"zones": [square(0, 400, 300, 499)]}, [window(100, 450)]).detections) == 0


@pytest.mark.parametrize(("check", "left"), [("canonical", [4]), ("fusion", [2]), ("final", [])])
def test_each_of_the_three_checks_acts_on_its_own_boxes(check, left):
    zones = {"zones": [square(0, 0, 500, 500, checks=[check])]}
    scores = trace_of(FUSION | zones, [window(100, 100, 2)], [window(100, 100, 8)]).detections.scores
    assert scores / (1 - scores) == pytest.approx(left, rel=1e-3)


def test_a_box_inside_a_stronger_one_is_weakened_and_a_neighbour_is_not():
    final = {"final.enabled": True, "final.overlap_penalty": 0.9, "final.overlap_from": 0.4}
    trace = trace_of(final, [window(100, 100, 9, scale=3), window(120, 280, 5), window(235, 150, 1)])
    assert trace.detections.scores == pytest.approx([0.9, 0.5, 0.5 / 1.5], rel=1e-3)
    assert trace.final.covered_by.tolist() == [NONE, NONE, 0]


def test_the_minimum_score_decides_what_is_reported():
    trace = trace_of({"output.min_score": 0.5}, [window(0, 0, 0.9), window(200, 0, 1), window(400, 0, 3)])
    assert trace.detections.scores.tolist() == [0.75, 0.5]
    assert len(trace.final.boxes) == 3


def test_a_box_half_out_of_view_is_weakened():
    trace = trace_of({"final.enabled": True, "final.edge_penalty": 0.75}, [window(-25, 100, 4), window(500, 100, 4)])
    assert trace.detections.scores == pytest.approx([0.8, 0.5])


def test_the_box_shape_corrects_every_box():
    trace = trace_of({"box": {"width": 0.5, "height": 1.25, "shift_x": 0.25, "shift_y": -0.125}}, [window(100, 100)])
    assert trace.detections.xyxy.tolist() == [[137.5, 75, 162.5, 200]]


# 100 pixels tall with the foot on row 200, and 200 on row 400.
GROUND = {"plane": {"top": 0, "bottom": 0.5}, "spread": 0.2}


def test_windows_weigh_by_their_fit_to_the_perspective():
    changes = {"scaling.enabled": True, "scaling.theta": 0, "scaling.size_fit": 1, "perspective": GROUND}
    trace = trace_of(changes, [window(100, 100), window(300, 200, scale=2), window(600, -100, scale=3)])
    # The third is 300 pixels where 100 are expected: 200 / (0.2 * 200) = 5 sigmas.
    assert trace.body.factors == pytest.approx([1, 1, (1 + 25 / 3) ** -2], rel=1e-4)


def test_the_size_check_is_soft_and_doubt_widens_it():
    giant, check = [window(600, -100, scale=3)], {"size_check": {"tolerance": 1, "least_share": 0.25}}
    assert trace_of(check | {"perspective": GROUND}, giant).merged.scores == pytest.approx([0.25], abs=0.001)
    doubtful = GROUND | {"surest": (0.5, 0.9), "slope_doubt": 1}
    assert trace_of(check | {"perspective": doubtful}, giant).merged.scores.tolist() == [1]
