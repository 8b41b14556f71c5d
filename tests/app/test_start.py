import subprocess
import sys
import threading

import cv2
import numpy as np
from PySide6.QtCore import Qt

from scenetune import Scene
from scenetune.pipeline.scanner import Scanner
from scenetune_app import theme
from scenetune_app.state.preferences import Paths


class GatedScan:
    """Lets frames through the scanner one at a time, and notes their order."""

    def __init__(self, monkeypatch):
        self.frames, self._gate, scan = [], threading.Semaphore(0), Scanner.scan

        def gated(scanner, image, frame=0, time=None):
            if time is not None:  # not the warm-up
                self._gate.acquire(timeout=120)
                self.frames.append(frame)
            return scan(scanner, image, frame, time)

        monkeypatch.setattr(Scanner, "scan", gated)

    def allow(self, count=1000):
        self._gate.release(count)


def test_an_empty_window_says_what_to_do_and_its_button_opens_a_clip(launch, own_files):
    user = launch()
    assert "Scenetune" in user.window.windowTitle()
    assert "Open a clip" in user.status
    user.keys("Space", "N", "Right", "End", "L", "Ctrl+F", "]")  # none of these needs a clip to be harmless
    user.next_file(own_files.scene)
    user.keys("Ctrl+Shift+O")
    user.settle()
    user.next_file(own_files.source)
    user.press(user.window.welcome.open)
    user.settle()
    assert user.canvas.isVisible()
    assert len(user.boxes)
    assert user.window.windowTitle().startswith("excerpt.mp4")
    assert not user.errors


def test_dropped_files_open_together_and_come_back_from_the_recent_list(launch, own_files, tmp_path):
    (tmp_path / "gt.txt").write_text("1,7,11,21,30,60,1,1,1\n")
    user = launch()
    user.drop(tmp_path / "gt.txt", own_files.scene, own_files.source)
    assert user.labels.people_on(0) == {0: (10, 20, 40, 80)}
    user.window.close()

    again = launch()
    again.press(again.window.welcome.recent[0])
    again.settle()
    assert again.window.files.paths == own_files
    assert again.scene == Scene.load(own_files.scene)


def test_the_layout_the_layers_and_the_theme_are_remembered(user, launch):
    dark = user.pixels(user.window).mean()
    user.press(user.window.layers.boxes["raw"])
    user.window.docks["Timeline"].toggleViewAction().trigger()
    user.keys("Ctrl+T")
    assert user.pixels(user.window).mean() > dark + 50
    user.window.close()

    again = launch()
    assert "raw" in again.bench.view.now.layers
    assert again.window.docks["Timeline"].isHidden()
    assert not theme.current().dark
    again.window.commands["reset_layout"].trigger()
    assert again.window.docks["Timeline"].isVisible()


def test_space_presses_a_button_that_has_the_focus(user):
    user.window.layers.boxes["raw"].setFocus()
    user.keys("Space")
    assert "raw" in user.bench.view.now.layers
    assert not user.bench.playback.playing


def test_every_page_fits_a_small_screen(user):
    for key in user.window.page_dock.choosers:
        page = user.page(key)
        assert user.window.minimumSizeHint().width() <= 1366
        assert user.window.minimumSizeHint().height() <= 700
        assert page.widget().minimumSizeHint().width() <= page.viewport().width(), key


def test_every_dock_shows_all_of_its_width_when_it_is_narrowest(user):
    window = user.window
    user.click(user.boxes.centres[0])
    for title, panel in (("Why?", window.why), ("Layers", window.layers), ("Timings", window.timings)):
        window.docks[title].raise_()
        window.resizeDocks([window.docks[title]], [1], Qt.Orientation.Horizontal)
        user.settle()
        assert panel.widget().minimumSizeHint().width() <= panel.viewport().width() <= 220, title


def test_analysis_takes_the_current_frame_first_shows_progress_and_can_be_stopped(launch, excerpt, monkeypatch):
    scan = GatedScan(monkeypatch)
    user = launch(excerpt, settle=False)
    results, transport = user.bench.results, user.window.transport
    try:
        user.wait(lambda: results.layout)
        user.keys("End")
        user.wait(lambda: results.shot.frame == 47)  # the picture moves while the scan is stuck
        assert results.preview is None
        scan.allow(2)
        user.wait(lambda: results.preview and transport.progress.value() == len(scan.frames) == 2)
        assert 47 in scan.frames
        assert transport.status.text() == "Analysing: 4%"
        user.press(transport.stop)
    finally:
        scan.allow()
    user.settle()
    assert len(scan.frames) <= 3
    assert "stopped" in transport.status.text()

    user.press(transport.stop)
    user.settle()
    assert sorted(scan.frames) == list(range(48))
    assert not transport.progress.isVisible()
    user.window.close()
    assert launch(excerpt).bench.results.scanned.all()
    assert len(scan.frames) == 48


def test_playing_an_unanalysed_clip_shows_every_frame_with_its_boxes(launch, excerpt, monkeypatch):
    scan = GatedScan(monkeypatch)
    user = launch(excerpt, settle=False)
    results, shown = user.bench.results, []
    scan.allow(1)
    user.wait(lambda: results.preview)
    results.shot_changed.connect(lambda: shown.append((results.shot.frame, results.preview is not None)))
    user.keys("+", "+", "+", "Space")
    for frame in range(1, 6):
        scan.allow(1)
        user.wait(lambda frame=frame: (frame, True) in shown)
    user.keys("Space")
    scan.allow()
    assert all(has_boxes for _, has_boxes in shown)


def test_the_window_opens_before_numba_is_imported():
    program = (
        "import sys; from PySide6.QtWidgets import QApplication; application = QApplication([]);"
        "from scenetune_app.application import open_window, Paths; window = open_window(Paths());"
        "sys.exit('numba' in sys.modules or not window.isVisible())"
    )
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_closing_while_kernels_compile_exits_cleanly(tmp_path, monkeypatch, excerpt):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    program = f"""
import multiprocessing, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from scenetune_app.application import run_workbench
application = QApplication([])
timer = QTimer(interval=10, timeout=lambda: multiprocessing.active_children() and application.closeAllWindows())
timer.start()
status = run_workbench(Path({str(excerpt.source)!r}), None, None)
sys.exit(status or len(multiprocessing.active_children()))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr


def test_an_analysis_that_fails_midway_shows_as_stopped(launch, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in range(4):
        cv2.imwrite(str(folder / f"{number}.png"), np.zeros((32, 48 if number == 2 else 40, 3), np.uint8))
    user = launch(Paths(folder))
    assert "2.png is 48x32" in user.errors[0]
    assert user.window.transport.status.text() == "Analysis stopped at 50%"


def test_a_missing_clip_at_launch_is_one_message(launch, tmp_path):
    user = launch(Paths(tmp_path / "gone.mp4"))
    assert "gone.mp4" in user.take_error()
    assert user.window.welcome.isVisible()
