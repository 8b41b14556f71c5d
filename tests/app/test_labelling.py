import numpy as np
import pytest
from PySide6.QtCore import Qt

from scenetune.formats import read_labels
from scenetune_app.state.preferences import Paths


def test_boxes_between_key_frames_are_interpolated(user):
    user.page("labels")
    user.drag((40, 300), (80, 400))
    user.go_to(10)
    assert user.labels.people_on(10) == {}
    user.drag((60, 350), (160, 370))  # the box waits where it was last seen
    user.go_to(5)
    assert user.labels.people_on(5) == {0: (90, 310, 130, 410)}
    user.drag((130, 410), (150, 450))
    assert user.labels.people_on(5) == {0: (90, 310, 150, 450)}
    user.keys("Del")
    assert user.labels.people_on(5) == {0: (90, 310, 130, 410)}
    user.go_to(20)
    user.drag((300, 400), (250, 300), modifiers=Qt.KeyboardModifier.ShiftModifier)
    assert [key.frame for key in user.labels.tracks[0].keys] == [0, 10, 20]
    assert user.labels.people_on(20) == {0: (250, 300, 300, 400)}
    assert user.undo_steps == 5
    user.keys("Shift+Del")
    assert user.labels.tracks == ()


def test_one_key_accepts_or_rejects_and_only_complete_frames_are_judged(user):
    page = user.page("labels")
    count = len(user.boxes)
    user.keys("X", *["A"] * (count - 1))
    user.settle()
    assert np.array(list(user.labels.people_on(0).values())) == pytest.approx(user.boxes.xyxy[1:], abs=0.01)
    assert user.bench.results.summary.accuracy is None
    assert not page.curve.isVisible()

    user.keys("C")
    user.settle()
    true, false = (series.values for series in user.window.timeline.lanes[-1].series)
    assert (true[0], false[0]) == (count - 1, 1)
    assert np.isnan(true[1:]).all()
    assert f"precision {(count - 1) / count:.1%}, recall 100.0%" in page.figures.text()

    user.hover(user.boxes.centres[1])
    user.keys("X")
    assert len(user.labels.people_on(0)) == count - 2


def test_a_false_box_inside_an_ignore_region_is_not_counted(user):
    user.page("labels")
    user.keys("C")
    user.settle()
    count = len(user.boxes)
    assert user.bench.results.summary.accuracy.reported.false_positives == count
    user.keys("G")
    assert "region to ignore" in user.status
    user.drag((-5, -5), (775, 580))
    user.settle()
    assert user.bench.results.summary.accuracy.reported.false_positives == 0
    user.keys("Del")
    user.settle()
    assert user.bench.results.summary.accuracy.reported.false_positives == count


def test_labels_are_saved_opened_and_exported(user, tmp_path):
    user.page("labels")
    user.drag((40, 300), (80, 400))
    user.go_to(2)
    user.drag((60, 350), (80, 350))
    user.keys("C", "Left")
    user.settle()
    user.keys("C")
    labels = user.labels
    user.next_file(tmp_path / "site")
    user.keys("Ctrl+S", "Shift+Del")
    assert read_labels(tmp_path / "site.labels.json").boxes.xyxy.tolist() == [[50, 300, 90, 400], [60, 300, 100, 400]]

    user.next_file(tmp_path / "site.labels.json")
    asked = user.will_answer("Discard")
    user.keys("Ctrl+L")
    user.wait(lambda: user.labels == labels)
    assert asked == ["Save your changes to the labels?"]

    user.next_file(tmp_path / "gt.txt")
    user.will_fill({})
    user.window.commands["export_labels"].trigger()
    user.settle()
    assert (
        tmp_path / "gt.txt"
    ).read_text() == "2,1,51.00,301.00,40.00,100.00,1,1,1\n3,1,61.00,301.00,40.00,100.00,1,1,1\n"
    assert "unlabelled" in user.window.notice.message.text()


def test_dragging_the_operating_point_sets_the_minimum_score(launch, own_files, library_boxes, tmp_path):
    truth = tmp_path / "gt.txt"
    rows = [
        f"{frame + 1},{number},{left + 1},{top + 1},{right - left},{bottom - top},1,1,1\n"
        for number, (frame, (left, top, right, bottom)) in enumerate(
            zip(library_boxes.frames, library_boxes.xyxy, strict=True)
        )
    ]
    truth.write_text("".join(rows))
    user = launch(Paths(own_files.source, own_files.scene, truth))
    page = user.page("labels")
    assert tuple(page.curve.point.pos()) == (1, 1)

    user.drag_in_plot(page.curve, (1, 1), (0.5, 1))
    user.settle()
    assert user.scene.output.min_score == pytest.approx(np.median(library_boxes.scores), abs=0.02)
    assert page.curve.point.pos().x() == pytest.approx(0.5, abs=0.02)
    assert user.undo_steps == 1

    user.keys("C")
    offers = user.next_file(None)
    user.window.commands["save_labels"].trigger()
    assert offers[0].endswith(".labels.json")  # another tool's file is never written over
    assert truth.read_text() == "".join(rows)
