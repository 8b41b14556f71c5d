import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from scenetune.detections import overlaps
from scenetune_app import theme

SQUARE = [(100, 300), (250, 300), (250, 450), (100, 450)]
SHIFT = Qt.KeyboardModifier.ShiftModifier


def near(points):
    return pytest.approx(np.array(points, float), abs=0.01)


def test_each_way_to_start_and_to_close_gives_the_polygon_in_one_undo_step(user):
    closings = {
        "N": lambda: user.click(SQUARE[3], (102, 301)),
        "P": lambda: user.double_click(SQUARE[3]),
        "Ctrl+N": lambda: (user.click(SQUARE[3]), user.keys("Return")),
    }
    for key, close in closings.items():
        user.keys(key)
        assert "first corner" in user.status
        user.click(*SQUARE[:3])
        assert "next corner" in user.status
        assert user.scene.zones == ()
        close()
        assert user.outline() == near(SQUARE), key
        user.keys("Ctrl+Z")
        assert user.scene.zones == ()


def test_backspace_takes_a_point_back_and_esc_cancels(user):
    user.keys("N")
    user.click(*SQUARE[:3], (400, 500))
    user.keys("Backspace")
    user.click(SQUARE[3])
    user.keys("Return", "N")
    user.click((400, 100), (500, 100), (500, 200))
    user.keys("Esc", "Return")
    assert len(user.scene.zones) == 1
    assert user.outline() == near(SQUARE)


def test_a_crossing_or_empty_outline_is_flagged_while_drawn_and_cannot_be_closed(user):
    user.keys("N")
    user.click((100, 300), (200, 300))
    user.hover((300, 300))
    assert "encloses nothing" in user.status
    user.click((100, 400))
    assert user.count_colour(theme.VERMILION) == 0
    user.hover((200, 400))
    assert "crosses itself" in user.status
    assert user.count_colour(theme.VERMILION) > 0
    user.click((200, 400))
    user.keys("Return")
    assert user.scene.zones == ()
    assert "Cannot close" in user.status
    user.keys("Backspace", "Return")
    assert len(user.outline()) == 3


def test_vertices_edges_and_the_body_are_edited_with_the_mouse(user):
    user.draw_polygon(*SQUARE)
    for point, promise in ((SQUARE[0], "move this corner"), ((175, 300), "add a corner"), ((175, 375), "select")):
        user.hover(point)
        assert promise in user.status
    user.drag(SQUARE[0], (60, 260))
    assert user.outline() == near([(60, 260), *SQUARE[1:]])
    user.click((250, 380))
    assert user.outline() == near([(60, 260), SQUARE[1], (250, 380), *SQUARE[2:]])
    user.click(SQUARE[2], button=Qt.MouseButton.RightButton)
    user.drag((170, 350), (200, 330))
    assert user.outline() == near([(90, 240), (280, 280), (280, 360), (130, 430)])
    assert user.undo_steps == 5
    user.click((90, 240), (280, 280), button=Qt.MouseButton.RightButton)
    assert len(user.outline()) == 3
    assert "three points" in user.status


def test_a_drag_that_would_cross_the_outline_is_flagged_and_not_taken(user):
    user.draw_polygon(*SQUARE)
    seen = []
    user.drag(SQUARE[0], (400, 380), before_release=lambda: seen.append(user.status))
    assert "crosses itself" in seen[0]
    assert user.outline()[0, 0] <= 250


def test_arrows_nudge_the_selection_and_step_frames_once_it_is_let_go(user):
    user.draw_polygon(*SQUARE)
    user.keys("Right", "Shift+Down")
    assert user.outline() == near(np.add(SQUARE, (1, 10)))
    user.click((101, 310))
    user.keys("Left", "Up")
    assert user.outline() == near([(100, 309), *np.add(SQUARE[1:], (1, 10))])
    assert user.bench.playback.frame == 0
    user.keys("Esc", "Right")
    assert user.bench.playback.frame == 1
    user.click((170, 380))
    user.keys("Del")
    assert user.scene.zones == ()


def test_points_snap_to_the_frame_and_to_neighbours_unless_shift_is_held(user):
    user.draw_polygon(*SQUARE)
    user.draw_polygon((254, 303), (765, 4), (763, 400), (253, 400))
    assert user.outline(1) == near([(250, 300), (768, 0), (768, 400), (250, 400)])
    user.drag((768, 400), (764, 420), modifiers=SHIFT)
    assert user.outline(1)[2] == near((764, 420))


def test_a_typed_corner_may_lie_beyond_the_frame_and_fitting_brings_it_into_reach(user):
    user.draw_polygon(*SQUARE)
    page = user.page("polygons")
    user.type_into(page.corner, 4)
    user.type_into(page.coordinates[0], -900)
    user.type_into(page.coordinates[1], 1200.5)
    assert user.outline()[3] == near((-900, 1200.5))
    assert not user.canvas.rect().contains(user.on_screen((-900, 1200.5)).toPoint())
    user.keys("Ctrl+F")
    assert user.canvas.rect().contains(user.on_screen((-900, 1200.5)).toPoint())
    user.drag((-900, 1200.5), (-300, 900))
    assert user.outline()[3] == near((-300, 900))


def test_the_kind_the_anchor_the_checks_and_the_switch_decide_what_a_polygon_drops(user):
    target, count = user.boxes.xyxy[:1], len(user.boxes)

    def is_reported():
        user.settle()
        return overlaps(target, user.boxes.xyxy).max(initial=0) > 0.6

    user.exclude(target[0])
    page = user.page("polygons")
    editors = page.form.editors
    user.choose(editors["kind"].box, "Exclude")
    user.choose(editors["anchor"].box, "Foot")
    assert not is_reported()
    user.choose(editors["anchor"].box, "Head")
    assert is_reported()
    user.choose(editors["anchor"].box, "Foot")
    user.choose(editors["kind"].box, "Keep only")
    assert is_reported()
    assert len(user.boxes) < count
    user.choose(editors["kind"].box, "Raise threshold")
    user.type_into(editors["min_score"].box, 1)
    assert not is_reported()
    for box in editors["checks"].boxes.values():
        user.press(box)
    assert user.scene.zones[0].checks == ()
    assert is_reported()
    user.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not is_reported()
    tick = page.list.visualItemRect(page.list.item(0))
    QTest.mouseClick(page.list.viewport(), Qt.MouseButton.LeftButton, pos=QPointF(10, tick.center().y()).toPoint())
    assert not user.scene.zones[0].enabled
    assert is_reported()


def test_a_name_that_looks_like_markup_stays_text(user):
    name, box = "<b>Door</b> & <img src=x>", user.boxes.xyxy[0]
    user.exclude(box)
    page = user.page("polygons")
    user.type_into(page.form.editors["name"].box, name)
    user.click(((box[0] + box[2]) / 2, box[1] + 10))
    user.settle()
    assert QTextDocumentFragment.fromHtml(page.list.item(0).toolTip()).toPlainText() == name
    naming = [label for label in user.window.findChildren(QLabel) if name in label.text()]
    assert naming
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in naming)
