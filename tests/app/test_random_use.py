"""Seeded random use of the window."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDoubleSpinBox, QGraphicsView, QSlider, QWidget

from scenetune import Detections, Pipeline, open_video
from scenetune.formats import read_results
from scenetune_app.widgets.editors import ChoiceEditor, NumberEditor, SwitchEditor

KEYS = (
    "Space Left Left Right Shift+Right Up Home End N Return Esc Backspace Del Shift+Del "
    "A X C G I O L B Ctrl+B [ ] Ctrl+Z Ctrl+Y + - Ctrl+F"
)
TUNING_PAGES = ("detect", "scaling", "fusion", "grouping", "streaks")


def place(random):
    return random.uniform((-20, -20), (790, 600))


def spot_on(widget, random):
    return QPointF(*random.uniform(0, (widget.width(), widget.height())))


def change_a_setting(user, random):
    """Through its editor. Those of the scan are left alone, so that the stored windows are what is used."""
    key = random.choice(TUNING_PAGES)
    page = user.window.page_dock.page(key)
    editors = [editor for path, editor in page.form.editors.items() if not path.startswith(("scan.", "outside."))]
    editor = editors[random.integers(len(editors))]
    if isinstance(editor, NumberEditor):
        editor.slider.setValue(editor.slider.value() + random.integers(-60, 120))
    elif isinstance(editor, SwitchEditor):
        editor.box.click()
    elif isinstance(editor, ChoiceEditor):
        editor.box.activated.emit(random.integers(editor.box.count()))


@pytest.mark.parametrize("seed", [0, 1])
def test_random_input_raises_nothing_and_can_all_be_undone(user, library_boxes, seed):
    random, before, timeline = np.random.default_rng(seed), user.bench.document.work, user.window.timeline
    refuser = QTimer(user.window, interval=5)
    refuser.timeout.connect(lambda: (dialog := QApplication.activeModalWidget()) and dialog.reject())
    refuser.start()

    def drag_a_handle():
        handles = user.canvas.tool.handles()
        user.drag(handles[random.integers(len(handles))].xy if handles else place(random), place(random))

    def work_a_control():
        """On the pages that start no long job."""
        if user.bench.view.now.page in ("detect", "calibrate"):
            return
        kinds = QAbstractButton | QDoubleSpinBox | QSlider | QGraphicsView | QComboBox
        widgets = user.window.page_dock.widget().findChildren(QWidget)
        if controls := [each for each in widgets if isinstance(each, kinds) and each.isVisible()]:
            control = controls[random.integers(len(controls))]
            if isinstance(control, QComboBox | QDoubleSpinBox):
                QTest.keyClick(control, Qt.Key.Key_Down)
            else:
                control = control.viewport() if isinstance(control, QGraphicsView) else control
                user.drag_on(control, spot_on(control, random), spot_on(control, random))

    shares_of_actions = {
        lambda: user.keys(f"Ctrl+{random.integers(1, 10)}"): 10,
        lambda: user.keys(random.choice(KEYS.split())): 30,
        lambda: user.click(place(random)): 20,
        lambda: user.click(place(random), button=Qt.MouseButton.RightButton): 2,
        lambda: user.double_click(place(random)): 5,
        lambda: user.wheel(user.canvas, spot_on(user.canvas, random), int(random.integers(-3, 4))): 2,
        lambda: user.drag_on(timeline, spot_on(timeline, random), spot_on(timeline, random)): 3,
        lambda: QTest.qWait(20): 6,  # so that results arrive in the middle of things
        drag_a_handle: 10,
        work_a_control: 12,
    }
    for action in random.choice(list(shares_of_actions), 250, p=np.divide(list(shares_of_actions.values()), 100)):
        action()
        user.activate()  # no window manager does it after a dialog, and an inactive window has no shortcuts
    user.bench.playback.pause()
    user.settle()  # a key may have started a job whose result is one more step
    user.canvas.setFocus()
    assert user.undo_steps > 3
    after, steps = user.bench.document.work, user.undo_steps
    user.keys(*["Ctrl+Z"] * steps)
    user.settle()
    assert user.bench.document.work == before
    assert user.bench.results.summary.results.detections == library_boxes
    user.keys(*["Ctrl+Y"] * steps)
    assert user.bench.document.work == after
    # A refusal, such as to export nothing, is no fault.
    user.errors[:] = [error for error in user.errors if error.startswith("Something went wrong")]


@pytest.mark.parametrize("seed", [0, 1])
def test_after_random_edits_the_window_equals_a_fresh_scan_and_the_command_line(user, library_boxes, tmp_path, seed):
    random, before = np.random.default_rng(seed), user.scene
    for key in TUNING_PAGES:
        user.page(key)
    user.exclude(user.boxes.xyxy[random.integers(len(user.boxes))])
    for _ in range(25):
        change_a_setting(user, random)
        user.bench.playback.seek(int(random.integers(48)))
        QTest.qWait(int(random.choice([0, 0, 10, 150])))  # edits come before, during and after the clip's pass
    user.settle()
    assert user.undo_steps > 8

    pipeline = Pipeline(user.scene)
    with open_video(user.window.files.paths.source) as video:
        found = [pipeline.process(each.image, time=each.time).detections.replace(frames=each.index) for each in video]
    fresh = Detections.concatenate(found)
    assert len(fresh) > 10
    assert fresh != library_boxes
    assert user.bench.results.summary.results.detections == fresh
    for frame in (user.bench.shown_frame, *random.integers(48, size=3).tolist()):
        user.go_to(frame)
        assert user.boxes == found[frame]

    user.keys("Ctrl+S")
    paths = user.window.files.paths
    run = ["run", paths.source, "--scene", paths.scene, "-o", tmp_path / "boxes.txt"]  # on the window's own store
    subprocess.run([sys.executable, "-m", "scenetune_app", *run], check=True)
    written = read_results(tmp_path / "boxes.txt")
    assert (written.frames.tolist(), written.ids.tolist()) == (fresh.frames.tolist(), fresh.ids.tolist())
    np.testing.assert_allclose(written.xyxy, fresh.xyxy, atol=0.011)
    np.testing.assert_allclose(written.scores, fresh.scores, atol=1e-4)

    user.keys(*["Ctrl+Z"] * user.undo_steps)
    assert user.scene == before


def test_a_descriptor_that_reads_the_frames_again_works_in_the_window(user):
    user.choose(user.page("streaks").form.editors["streaks.descriptor"].box, "Colour 256")
    user.go_to(30)
    assert user.scene.streaks.descriptor == "colour-256"
    assert user.boxes == user.bench.results.summary.results.detections.on_frame(30)
    assert len(user.boxes)
