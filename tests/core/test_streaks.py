import numpy as np
import pytest

from made_windows import BARE, trace_of, window, windows_of
from scenetune import Detections, Scene, Zone
from scenetune.pipeline import run_blocks
from scenetune.pipeline.appearance import COLOUR_END, describe, full_histograms

PLAIN = {
    f"streaks.{name}": value
    for name, value in {
        "enabled": True,
        "max_distance": 0.5,
        "gate_x": 0.3,
        "gate_y": 0.3,
        "first_step": 1,
        "gate_scale": 1.5,
        "max_gap": 2,
        "min_sightings": 2,
        "gap_decay": 0.5,
        "hidden_decay": 0.5,
        "faint_share": 0,
        "score_memory": 0,
        "place_memory": 0,
        "size_memory": 0,
        "start_share": 1,
        "least_continuity": 0,
    }.items()
}


def test_a_gap_is_bridged_at_the_streaks_speed_and_fades():
    walker = [window(100 + 20 * frame, 200 - 5 * frame, frame=frame) for frame in (0, 1, 2, 5)]
    boxes = trace_of(PLAIN, walker, frames=6).streaked.boxes
    assert boxes.ids.tolist() == [1] * 6
    assert boxes.predicted.tolist() == [False, False, False, True, True, False]
    assert boxes.xyxy[3:5, :2] == pytest.approx(np.array([[160, 185], [180, 180]]))
    assert boxes.scores.tolist() == [1, 1, 1, 0.5, 0.25, 1]


def test_a_longer_gap_ends_the_streak():
    boxes = trace_of(PLAIN, [window(100, 100, frame=frame) for frame in (0, 1, 5)], frames=6).detections
    assert list(zip(boxes.frames, boxes.ids, strict=True)) == [(0, 1), (1, 1), (2, 1), (3, 1), (5, 2)]


def test_a_single_sighting_is_not_predicted():
    assert trace_of(PLAIN, [window(100, 100)], frames=3).detections.frames.tolist() == [0]


def test_a_miss_counts_once_a_frame_however_many_other_boxes_there_are():
    crowd = [window(300 + 60 * place, 300, frame=2) for place in range(8)]
    boxes = trace_of(PLAIN, [*crowd, *(window(100, 100, frame=frame) for frame in (0, 1, 3))], frames=4).detections
    assert boxes.ids[boxes.xyxy[:, 0] == 100].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("second", "changes", "same"),
    [
        (window(129, 129, frame=1), {}, True),
        (window(131, 100, frame=1), {}, False),
        (window(100, 131, frame=1), {}, False),
        (window(100, 100, frame=1, scale=1.6), {}, False),
        (window(100, 100, frame=1, look=1), {}, False),
        (window(100, 100, frame=1, look=1), {"streaks.descriptor": "gradients"}, False),
        (window(100, 100, frame=1, look=1), {"streaks.max_distance": 2}, True),
        (window(189, 189, frame=1), {"streaks.first_step": 3}, True),
        (window(191, 100, frame=1), {"streaks.first_step": 3}, False),
        (window(219, 159, frame=1), {"box.width": 4}, False),
        (window(219, 129, frame=1), {"box.width": 4}, True),
        (window(221, 100, frame=1), {"box.width": 4}, False),
        (window(249, 100, frame=1), {"streaks.gate_unit": "frame-height"}, True),
        (window(251, 100, frame=1), {"streaks.gate_unit": "frame-height"}, False),
    ],
)
def test_the_gates(second, changes, same):
    assert trace_of(PLAIN | changes, [window(100, 100), second], frames=2).detections.ids.tolist() == [1, 2 - same]


@pytest.mark.parametrize(("last_left", "ids"), [(260, [1, 1, 1]), (300, [1, 1, 1, 2])])
def test_only_a_first_step_has_the_wider_gates(last_left, ids):
    fast = [window(left, 100, frame=frame) for frame, left in enumerate((100, 180, last_left))]
    assert trace_of(PLAIN | {"streaks.first_step": 3}, fast, frames=3).streaked.boxes.ids.tolist() == ids


@pytest.mark.parametrize("lefts", [(112, 122), (122, 112)])
def test_matching_is_one_to_one_whatever_the_order(lefts):
    bodies = [window(100, 100), window(120, 100), *(window(left, 100, frame=1) for left in lefts)]
    second = trace_of(PLAIN, bodies, frames=2).detections.on_frame(1)
    assert dict(zip(second.ids, second.xyxy[:, 0], strict=True)) == {1: 112, 2: 122}


def test_memory_steadies_scores_and_sizes():
    changes = PLAIN | {"streaks.score_memory": 0.75, "streaks.size_memory": 0.5}
    boxes = trace_of(changes, [window(100, 100, 4), window(95, 90, 8, scale=1.2, frame=1)], frames=2).streaked.boxes
    assert boxes.scores.tolist() == [4, 5]
    assert boxes.heights == pytest.approx([100, 110])


def test_a_streak_fades_slowly_behind_a_nearer_box():
    walker = [window(100, 100, frame=frame) for frame in (0, 1)]
    nearer = window(80, 80, 3, scale=2, frame=2, look=1)
    boxes = trace_of(PLAIN | {"streaks.hidden_decay": 0.75}, [*walker, nearer], frames=4).streaked.boxes
    assert boxes.scores[boxes.ids == 1].tolist() == [1, 1, 0.75, 0.375]


def test_a_faint_box_moves_a_strong_streak_little():
    bodies = [window(100, 100, 8), window(120, 100, 1, frame=1)]
    boxes = trace_of(PLAIN | {"streaks.faint_share": 0.5}, bodies, frames=2).streaked.boxes
    assert boxes.xyxy[:, 0] == pytest.approx([100, 105])
    assert boxes.scores.tolist() == [8, 4]


def test_a_newcomer_starts_low_except_on_the_first_frame():
    trace = trace_of(
        PLAIN | {"streaks.start_share": 0.25}, [window(100, 100, 4), window(500, 100, 4, frame=1)], frames=2
    )
    assert trace.streaked.boxes.scores.tolist() == [4, 1]


def test_a_long_pause_ends_every_streak():
    bodies = [window(100, 100, frame=frame) for frame in range(3)]
    trace = trace_of(PLAIN | {"streaks.reset_after": 2}, bodies, frames=3, times=[0, 1.9, 4])
    assert trace.detections.ids.tolist() == [1, 1, 2]


def test_the_last_check_stops_a_prediction_that_walks_into_a_polygon():
    wall = Zone(points=[(0.16, 0), (1, 0), (1, 1), (0.16, 1)])
    trace = trace_of(PLAIN | {"zones": [wall]}, [window(100, 100), window(120, 100, frame=1)], frames=3)
    assert trace.streaked.boxes.frames.tolist() == [0, 1, 2]
    assert trace.detections.frames.tolist() == [0, 1]


def test_a_state_can_be_resumed_twice():
    windows, scene = windows_of([window(100 + 9 * n, 100, frame=n) for n in range(4)], frames=6), BARE.edit(PLAIN)
    _, state = run_blocks(windows.in_frames(range(3)), scene)
    first, second = (run_blocks(windows.in_frames(range(3, 6)), scene, state)[0].detections for _ in range(2))
    assert first == second == run_blocks(windows, scene)[0].detections.in_frames(range(3, 6))


def test_colour_sees_colour_and_gradients_see_direction():
    image = np.zeros((120, 360, 3), np.uint8)
    stripes = np.arange(120) // 10 % 2 * 255
    image[:, :120, 2], image[:, 120:240, 0], image[:, 240:, 2] = stripes[:, None], stripes[:, None], stripes // 2 * 2
    boxes = Detections([[0, 0, 120, 120], [120, 0, 240, 120], [245, 0, 305, 120]])
    red_rows, blue_rows, red_columns = describe(image, boxes.xyxy) / 255
    colour, gradients = slice(COLOUR_END), slice(COLOUR_END, None)
    assert (
        np.linalg.norm((red_rows - blue_rows)[colour]) > 0.5 > 0.15 > np.linalg.norm((red_rows - red_columns)[colour])
    )
    assert np.linalg.norm((red_rows - red_columns)[gradients]) > 0.5
    assert np.array_equal(red_rows[gradients], blue_rows[gradients])


def test_the_papers_descriptor_counts_256_values_a_channel():
    image = np.full((10, 10, 3), (5, 6, 7), np.uint8)
    inside, outside = full_histograms(Detections([[-3, 2, 4, 6], [20, 20, 30, 30]]), lambda _: image) ** 2
    assert {int(at): inside[at] for at in np.flatnonzero(inside)} == {5: 16, 256 + 6: 16, 512 + 7: 16}
    assert not outside.any()


@pytest.mark.parametrize(("pause", "bridged"), [(0.1, 6), (0.11, 6), (0.2, 3), (0.6, 1), (0.05, 12)])
def test_a_gap_lasts_and_fades_by_time_at_any_frame_rate(pause, bridged):
    settings = PLAIN | {"streaks.frame_rate": 10, "streaks.max_gap": 6}
    walker = [window(100 + 50 * pause * frame, 200, frame=frame) for frame in range(3)]
    boxes = trace_of(settings, walker, frames=20, times=np.arange(20) * pause).streaked.boxes
    assert boxes.predicted.tolist() == [False] * 3 + [True] * bridged
    assert boxes.scores[-1] == pytest.approx(0.5**6)
    assert boxes.xyxy[-1, 0] == pytest.approx(100 + 50 * pause * (2 + bridged))


def test_a_walker_is_expected_further_on_after_dropped_frames():
    times = [0, 0.1, 0.2, 0.7]
    walker = [window(100 + 200 * time, 200, frame=frame) for frame, time in enumerate(times)]
    ids = [
        trace_of(PLAIN | {"streaks.frame_rate": 10}, walker, frames=4, times=known).detections.ids.tolist()
        for known in (times, None)
    ]
    assert ids[0] == [1] * 4
    assert 2 in ids[1]


def test_settings_with_no_rate_are_converted_for_slow_footage():
    walker = [window(100, 200, frame=frame) for frame in range(3)]
    bridged = [
        trace_of(PLAIN | {"streaks.max_gap": 7}, walker, frames=20, times=np.arange(20) / rate).streaked.boxes
        for rate in (25, 7, 1)
    ]
    assert [boxes.predicted.sum() for boxes in bridged] == [7, 7, 1]


DEFAULTS = {"streaks": Scene().streaks, "output": Scene().output}


def test_unrelated_pictures_give_just_their_own_boxes():
    lefts = [100, 140, 600, 95, 640, 130, 700, 560]
    stills = [window(left, 100 + left % 7 * 10, 3 + frame, frame=frame) for frame, left in enumerate(lefts)]
    boxes = trace_of(DEFAULTS, stills, frames=8).streaked.boxes
    assert boxes.xyxy[:, 0] == pytest.approx(lefts)
    assert boxes.scores == pytest.approx(3 + np.arange(8))


def test_stray_boxes_on_an_empty_site_do_not_pass_for_a_time_lapse():
    strays = [window(37 * frame % 900, 100, 3, frame=frame, look=frame % 3) for frame in range(5, 100, 5)]
    trace = trace_of(DEFAULTS, strays, frames=100)
    assert len(trace.merged) == 19
    assert not len(trace.detections)
