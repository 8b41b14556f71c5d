"""Layers, plots, "Why?" and comparisons."""

import re

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from scenetune import Scene
from scenetune.detections import overlaps
from scenetune_app import theme
from scenetune_app.canvas.layers import LAYERS


def why_text(user):
    why = user.window.why
    return " ".join(f"{step.block.text()}: {step.text.text()}" for step in why.steps if step.isVisible())


def test_every_layer_draws_something_when_it_is_switched_on(user):
    user.bench.document.edit({"output.min_score": 0.1, "streaks.max_gap": 6, "streaks.gap_decay": 0.95}, "Bridge gaps")
    user.settle()
    found = user.bench.results.summary.results.detections
    frame = found.frames[found.predicted][-1]
    user.go_to(frame)
    boxes = user.boxes[~user.boxes.predicted]
    user.exclude(boxes.xyxy[np.argmax(abs(boxes.centres - user.boxes.centres[user.boxes.predicted][0]).sum(axis=1))])
    user.page("labels")
    user.drag((20, 400), (60, 500))
    user.page("detect")
    switches = user.window.layers.boxes
    for switch in switches.values():
        if switch.isChecked():
            user.press(switch)
    bare = user.pixels()
    for key in LAYERS:
        user.press(switches[key])
        assert (user.pixels() != bare).any(), key
        user.press(switches[key])
    assert (user.pixels() == bare).all()


def test_a_box_is_drawn_where_it_is(user):
    pixels, green = user.pixels(), QColor(theme.GREEN).getRgb()[:3]
    for _, top, right, bottom in user.boxes.xyxy[:2]:
        edge = user.on_screen((right, (top + 2 * bottom) / 3)).toPoint()
        assert (pixels[edge.y(), edge.x() - 1 : edge.x() + 2] == green).all(axis=1).any()


def test_the_timeline_plots_counts_and_timings_and_the_models_weights_are_shown(user, library_boxes):
    boxes, pairs, times = user.window.timeline.lanes
    assert boxes.series[0].values.tolist() == [len(library_boxes.on_frame(frame)) for frame in range(48)]
    trace = user.bench.results.preview.trace
    assert pairs.series[0].values[0] == len(trace.pairs.body_rows) > 0
    assert times.limit == 100  # ten frames a second
    assert all((series.values > 0).all() for series in times.series)
    assert user.count_colour(QColor(theme.GREEN).darker(115), user.window.timeline) > 1000
    user.window.docks["Timings"].raise_()
    user.keys("Right")
    assert list(user.window.timings.rows) == list(trace.timings)
    assert user.window.timings.total.text().endswith("of a 100 ms budget")
    assert not any(holder.pixmap().isNull() for holder in user.page("detect").weights)


def test_why_explains_a_box_follows_its_streak_and_applies_the_remedy(user):
    user.go_to(20)
    target, streak = user.boxes.xyxy[:1], user.boxes.ids[0]
    user.click(user.boxes.centres[0])
    user.settle()
    assert user.window.why.verdict.isVisible()
    assert f"streak {streak}" in why_text(user)
    assert f"{user.boxes.scores[0]:.3f}" in why_text(user)
    user.keys("Right")
    user.settle()
    assert user.bench.results.answer.explanation.xyxy == tuple(user.boxes.xyxy[user.boxes.ids == streak][0])
    user.keys("Left")
    user.settle()
    user.press(user.window.why.apply)
    user.settle()
    assert overlaps(target, user.boxes.xyxy).max(initial=0) < 0.5
    assert user.window.why.verdict.text().startswith("Dropped")


def test_why_explains_a_missed_person_and_brings_them_back(user):
    target, centre = user.boxes.xyxy[:1], user.boxes.centres[0]
    user.exclude(target[0])
    user.page("detect")
    user.click(centre)
    user.settle()
    assert user.scene.zones[0].name in why_text(user)
    user.press(user.window.why.apply)
    user.settle()
    assert overlaps(target, user.boxes.xyxy).max() > 0.9
    user.keys("Esc")
    assert not user.window.why.verdict.isVisible()


def test_why_follows_a_streak_that_scores_too_little(user):
    user.go_to(20)
    centre, streak = user.boxes.centres[0], user.boxes.ids[0]
    user.type_into(user.page("detect").form.editors["output.min_score"].box, 1)
    user.settle()
    user.click(centre)
    user.keys("Right")
    user.settle()
    assert user.window.why.verdict.isVisible()
    assert user.window.why.verdict.text() == "Dropped: its score is too low"
    assert f"streak {streak}," in why_text(user)


def test_every_box_that_a_polygon_takes_away_is_plainly_marked(user):
    before, vermilion = user.boxes.xyxy[user.boxes.scores > 0.7], QColor(theme.VERMILION).getRgb()[:3]
    user.draw_polygon((0, 0), (768, 0), (768, 576), (0, 576))
    user.page("detect")
    assert len(before) > 1
    for box in before:
        (left, top), (right, bottom) = user.canvas.projection.to_screen(box.reshape(2, 2)).astype(int)
        middle = user.pixels()[(top + 2 * bottom) // 3, left - 5 : right + 5]
        assert (middle == vermilion).all(axis=1).sum() >= 2


def test_a_comparison_counts_what_an_edit_removes_and_visits_those_frames(user, library_boxes):
    page = user.page("compare")
    user.press(page.pin)
    user.settle()
    assert page.sentence.text() == "Removes and adds nothing."

    # Only the last block changes, so what goes is exactly what scored less than this.
    needed = round(float(np.quantile(library_boxes.scores, 0.1)), 2) + 0.01
    lost = library_boxes[library_boxes.scores < np.float32(needed)]
    frames = sorted(set(lost.frames.tolist()) - {0})
    user.type_into(user.page("detect").form.editors["output.min_score"].box, f"{needed:.2f}")
    user.page("compare")
    assert page.sentence.text() == f"Removes {len(lost)} boxes on {len(set(lost.frames))} frames. Adds nothing."
    assert page.sentence.text() in user.window.status.difference.text()
    for frame in frames[:3]:
        user.keys("]")
        assert user.bench.playback.frame == frame
    user.keys("[")
    user.settle()
    assert user.bench.playback.frame == frames[1]
    assert user.bench.results.shot.pinned.detections == library_boxes.on_frame(frames[1])
    assert user.count_colour(theme.PURPLE) > 50

    user.press(page.side_by_side)
    user.settle()
    beside = user.window.stage.pinned_canvas
    assert user.count_colour(theme.PURPLE) == 0
    assert user.count_colour(theme.PURPLE, beside) > 50
    user.wheel(beside, QPointF(100, 200), 2)
    assert abs(beside.projection.scale - user.canvas.projection.scale) < 0.01
    user.press(page.revert)
    user.press(page.unpin)
    assert user.scene.output.min_score == 0.3
    assert not beside.isVisible()


def test_a_comparison_says_how_many_removed_boxes_were_on_labelled_people(user):
    user.page("labels")
    user.keys("A", "Ctrl+B")
    user.type_into(user.page("detect").form.editors["output.min_score"].box, 1)
    assert re.match(
        r"Removes \d+ boxes on 48 frames, 1 of them on labelled people\.", user.page("compare").sentence.text()
    )


def test_classic_is_compared_on_the_same_detectors(user):
    page = user.page("compare")
    user.press(page.classic)
    user.settle()
    pinned = user.bench.results.summary.pinned
    assert (pinned.scene.scan, pinned.scene.streaks) == (user.scene.scan, Scene.preset("classic").streaks)
    assert pinned.frame_count == 48
    assert page.sentence.text().startswith("Removes")
    assert page.sentence.textFormat() == Qt.TextFormat.PlainText
