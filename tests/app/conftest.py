"""A window on a short excerpt of the demo clip, and a driver that works it with real mouse and key events."""

import gc
import shutil

import av
import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QFileDialog, QLabel, QLineEdit, QMessageBox

from scenetune import Detections, Pipeline, Scene, open_video
from scenetune.analysis.store import WindowStore
from scenetune.pipeline import Scanner
from scenetune_app.application import open_window
from scenetune_app.state.preferences import Paths
from scenetune_resources import DEMO_CLIP

FRAMES = 48
PATIENCE_MS = 20_000
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier

# Whatever the defaults are, the tests need these.
SETTINGS = {
    "scan.upscale": 1.3,
    "scan.scale_step": 1.1,
    "scan.part_model": "upper-body",
    "thresholds.enabled": True,
    "thresholds.body": -0.6,
    "thresholds.part": -0.6,
    "scaling": {"enabled": False, "form": "ramp", "tau": 1, "theta": 0, "size_power": 0, "grid": [[1] * 4] * 3},
    "grouping.enabled": True,
    "fusion.enabled": True,
    "sanity.enabled": True,
    "streaks.enabled": True,
    "streaks.gate_unit": "box-height",
    "output.min_score": 0.3,
}


@pytest.fixture(scope="session")
def excerpt(tmp_path_factory):
    """The clip and its scene, and beside them a home in which the clip is analysed."""
    folder = tmp_path_factory.mktemp("excerpt")
    paths = Paths(folder / "excerpt.mp4", folder / "excerpt.scene.json")
    with open_video(DEMO_CLIP) as video, av.open(paths.source, "w") as output:
        repeatable = {"threads": "1", "x264-params": "cpu-independent=1"}
        stream = output.add_stream("libx264", 10, {"crf": "18", "preset": "veryfast", "g": "12"} | repeatable)
        stream.codec_context.width, stream.codec_context.height = video.size_wh
        for frame in video.frames(range(FRAMES)):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        output.mux(stream.encode())
    scene = Scene().edit(SETTINGS)
    scene.save(paths.scene)
    with pytest.MonkeyPatch.context() as patch, open_video(paths.source) as video:
        patch.setenv("SCENETUNE_HOME", str(folder / "home"))
        scanner = Scanner(scene, video.size_wh)
        store = WindowStore(video, scanner)
        for frame in video:
            store.add(scanner.scan(frame.image, frame.index, frame.time))
        store.flush()
    return paths


@pytest.fixture(scope="session")
def library_boxes(excerpt):
    """What the library's frame-by-frame pipeline finds on the excerpt with its scene."""
    pipeline = Pipeline(Scene.load(excerpt.scene))
    with open_video(excerpt.source) as video:
        found = [
            pipeline.process(frame.image, time=frame.time).detections.replace(frames=frame.index) for frame in video
        ]
    return Detections.concatenate(found)


@pytest.fixture
def launch(qtbot, monkeypatch):
    drivers = []

    def launch(paths=None, settle=True):
        drivers.append(Driver(open_window(paths or Paths()), qtbot, monkeypatch))
        if settle:
            drivers[-1].settle()
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.window.files.may_drop = lambda *kinds: True
        driver.window.close()
        driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()  # here, and not later on some worker's thread


@pytest.fixture
def own_files(excerpt, tmp_path):
    """The analysed excerpt, with a copy of its scene that the test may overwrite."""
    from scenetune.files import user_folder

    shutil.copytree(excerpt.source.parent / "home" / "cache", user_folder("cache"), dirs_exist_ok=True)
    return Paths(excerpt.source, shutil.copy(excerpt.scene, tmp_path / "site.scene.json"))


@pytest.fixture
def user(launch, own_files):
    """A window on the analysed excerpt. The test fails if it shows an error that the test does not take."""
    driver = launch(own_files)
    yield driver
    assert not driver.errors


class Driver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.bench, self.canvas = window, window.bench, window.stage.canvas
        self._qtbot, self._monkeypatch = qtbot, monkeypatch
        self.errors, self.patience_ms = [], PATIENCE_MS
        self.bench.results.failed.connect(self.errors.append)
        self.next_file(None)  # a dialog that no test expects is cancelled, and does not hang
        window.showNormal()
        window.resize(1366, 740)
        self.activate()

    @property
    def scene(self):
        return self.bench.document.scene

    @property
    def labels(self):
        return self.bench.document.labels

    @property
    def boxes(self):
        """Those on screen."""
        return self.bench.results.preview.detections

    @property
    def status(self):
        return self.window.status.line.text()

    @property
    def undo_steps(self):
        return self.bench.document.history.index()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=self.patience_ms)

    def settle(self):
        self.wait(lambda: not self.window.busy)
        QApplication.processEvents()

    def take_error(self):
        assert self.window.errors.isVisible()
        assert self.window.errors.message.text() == self.errors[-1]
        message = self.errors.pop()
        self.press(self.window.errors.dismiss)
        return message

    def keys(self, *sequences):
        for sequence in sequences:
            combination = QKeySequence(sequence)[0]
            QTest.keyClick(
                QApplication.focusWidget() or self.window, combination.key(), combination.keyboardModifiers()
            )

    def type_into(self, box, text):
        self.press(box)
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, str(text))
        QTest.keyClick(box, Qt.Key.Key_Return)

    def choose(self, combo, text):
        combo.setFocus()
        steps = combo.findText(text) - combo.currentIndex()
        for _ in range(abs(steps)):
            QTest.keyClick(combo, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        assert combo.currentText() == text
        self.canvas.setFocus()

    def press(self, widget):
        QApplication.processEvents()
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, pos=QPoint(7, widget.height() // 2))

    def page(self, key):
        dock = self.window.page_dock
        self.press(dock.rail.widgetForAction(dock.choosers[key]))
        self.settle()
        return dock.page(key)

    def go_to(self, frame):
        self.keys("Ctrl+G")
        self.type_into(self.window.transport.frame, frame)
        self.settle()

    def on_screen(self, xy):
        return QPointF(*self.canvas.projection.to_screen(xy).tolist())

    def mouse(self, kind, widget, position, button=LEFT, modifiers=PLAIN):
        """Unlike QTest's, these events keep fractions of a pixel."""
        moving = kind == QEvent.Type.MouseMove
        held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else button
        changed = Qt.MouseButton.NoButton if moving else button
        QApplication.sendEvent(
            widget, QMouseEvent(kind, position, widget.mapToGlobal(position), changed, held, modifiers)
        )

    def hover(self, xy):
        self.mouse(QEvent.Type.MouseMove, self.canvas, self.on_screen(xy), Qt.MouseButton.NoButton)
        self.canvas.repaint()

    def click(self, *points, button=LEFT, modifiers=PLAIN):
        for xy in points:
            self.hover(xy)
            for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
                self.mouse(kind, self.canvas, self.on_screen(xy), button, modifiers)

    def double_click(self, xy):
        self.click(xy)
        for kind in (QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseButtonRelease):
            self.mouse(kind, self.canvas, self.on_screen(xy))

    def drag(self, start, end, **options):
        self.drag_on(self.canvas, self.on_screen(start), self.on_screen(end), **options)

    def drag_on(self, widget, start, end, button=LEFT, modifiers=PLAIN, before_release=None):
        self.mouse(QEvent.Type.MouseMove, widget, start, Qt.MouseButton.NoButton)
        self.mouse(QEvent.Type.MouseButtonPress, widget, start, button, modifiers)
        for share in (0.25, 0.5, 0.75, 1.0):
            self.mouse(QEvent.Type.MouseMove, widget, start + (end - start) * share, button, modifiers)
            QApplication.processEvents()
        if before_release:
            before_release()
        self.mouse(QEvent.Type.MouseButtonRelease, widget, end, button, modifiers)
        self.wait(lambda: not self.bench.document.busy)

    def drag_in_plot(self, plot, start, end):
        """Between two points in the plot's own units."""
        import pyqtgraph

        pyqtgraph.setConfigOption("mouseRateLimit", 0)  # or it drops moves that come faster than a hand's
        self.wait(plot.view.isVisible)
        plot.grab()
        ends = (QPointF(plot.view.mapFromScene(plot.area.mapViewToScene(QPointF(*xy)))) for xy in (start, end))
        self.drag_on(plot.view.viewport(), *ends)

    def wheel(self, widget, position, notches):
        event = QWheelEvent(
            position,
            widget.mapToGlobal(position),
            QPoint(),
            QPoint(0, 120 * notches),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(widget, event)

    def draw_polygon(self, *points):
        self.keys("N")
        self.click(*points)
        self.keys("Return")
        self.settle()

    def exclude(self, xyxy):
        """Draw a polygon around a box's feet."""
        left, _, right, bottom = xyxy
        self.draw_polygon(
            (left - 15, bottom - 35), (right + 15, bottom - 35), (right + 15, bottom + 35), (left - 15, bottom + 35)
        )

    def outline(self, index=0):
        return np.array(self.scene.zones[index].points) * self.bench.size_wh

    def pixels(self, widget=None):
        image = (widget or self.canvas).grab().toImage()
        return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., 2::-1].astype(int)

    def count_colour(self, colour, widget=None):
        return int((self.pixels(widget) == QColor(colour).getRgb()[:3]).all(axis=2).sum())

    def next_file(self, path):
        """What the next file dialogs answer; they are the platform's own, so no events reach them. Lists the offers."""
        offers = []
        for dialog in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(
                QFileDialog, dialog, lambda _, title, offer, kinds: offers.append(offer) or (str(path or ""), "")
            )
        return offers

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        for event in (QDragEnterEvent(*how), QDropEvent(*how)):
            QApplication.sendEvent(self.window, event)
        QApplication.processEvents()
        self.settle()

    def will_fill(self, answers):
        """Fill in the next form by the titles of its fields, or cancel it for None. The list receives its text."""
        asked = []

        def fill():
            if type(dialog := QApplication.activeModalWidget()) is not QDialog:
                return
            timer.stop()
            asked.append(dialog.findChild(QLabel).text())
            try:
                for box in (*dialog.findChildren(QComboBox), *dialog.findChildren(QLineEdit)):
                    if (text := (answers or {}).get(box.accessibleName())) and isinstance(box, QComboBox):
                        self.choose(box, text)
                    elif text:
                        box.selectAll()
                        QTest.keyClicks(box, text)
            finally:
                QTest.keyClick(dialog, Qt.Key.Key_Escape if answers is None else Qt.Key.Key_Return)

        timer = QTimer(self.window, interval=1)
        timer.timeout.connect(fill)
        timer.start()
        return asked

    def will_answer(self, text):
        """Click this button of the next question. The list that is returned receives the question."""
        asked = []

        def answer():
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
                timer.stop()
                asked.append(box.text())
                assert box.textFormat() == Qt.TextFormat.PlainText
                QTest.mouseClick(next(each for each in box.buttons() if each.text().replace("&", "") == text), LEFT)

        timer = QTimer(self.window, interval=1)
        timer.timeout.connect(answer)
        timer.start()
        return asked
