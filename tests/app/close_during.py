"""`close_during.py JOB CLIP SCENE LABELS TARGET` starts a job in the real program, and closes the window meanwhile."""

import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from scenetune_app.application import run_workbench
from scenetune_app.widgets import dialogs

job, clip, scene, labels, target = sys.argv[1:]


def under_way(errand):
    return errand.progress and errand.progress[1] > 0


def analysis(window):
    while not 1 < window.bench.results.scanned.sum() < window.bench.playback.frame_count:
        yield


def playback(window):
    window.bench.playback.toggle()
    while window.bench.shown_frame < 2:
        yield


def calibration(window):
    window.calibrator.start()
    while not under_way(window.calibrator.errand):
        yield


def training(window):
    window.training.train(Path(target))
    while not under_way(window.training):
        yield


def speed_curve(window):
    window.speed.measure()
    while not under_way(window.speed.errand):
        yield


def export(window):
    dialogs.ask = lambda *_: {"Format": "labelme (a new folder)", "Class": "person"}
    dialogs.file_to_save = lambda *_: Path(target)
    window.exchange.export_labels()
    while not any(Path(target).parent.glob(".*.partial")):
        yield


def live(window):
    window.show_live()
    window.live.address.setText(target)
    window.live.start.click()
    while not (window.live.watch.sight and window.live.watch.sight.scene):
        yield


def steps():
    window = next(each for each in application.topLevelWidgets() if hasattr(each, "page_dock"))
    while not window.bench.results.preview:
        yield
    yield from globals()[job](window)
    sys.stdout.write("closing\n")
    timer.stop()
    window.close()


application, script = QApplication([]), steps()
timer = QTimer(interval=2, timeout=lambda: next(script, None))
timer.start()
sys.exit(run_workbench(Path(clip), Path(scene), Path(labels)))
