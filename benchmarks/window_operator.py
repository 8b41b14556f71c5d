"""Works the window for its benchmark."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from scenetune_app.application import open_window
from scenetune_app.jobs.interpreter import collection_paused, suit_worker_threads
from scenetune_app.state.preferences import Paths


class Operator(QObject):
    """Drives a window, and notes each paint of its picture and each gap in a 2 ms heartbeat."""

    def __init__(self, clip, scene):
        suit_worker_threads()
        self.application = QApplication([])
        super().__init__()
        with collection_paused():
            self.window = open_window(Paths(clip, scene))
        self.bench = self.window.bench
        self.painted, self.beats, self.errors = [], [], []
        self.bench.results.failed.connect(self.errors.append)
        self.window.stage.canvas.installEventFilter(self)
        self.heartbeat = QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.heartbeat.timeout.connect(lambda: self.beats.append(time.perf_counter()))
        self.heartbeat.start()
        self.wait(lambda: self.painted and self.painted[-1][1])

    def eventFilter(self, watched, event):  # noqa: N802
        if event.type() == QEvent.Type.Paint and (shot := self.bench.results.shot):
            preview = shot.preview
            self.painted.append((shot.frame, preview and preview.trace.scene))
        return False

    def wait(self, done, since=None):
        """Milliseconds until `done`, which includes the rest of the paint in which it came true."""
        started = since or time.perf_counter()
        while not done():
            if self.errors:
                self.close()
                raise RuntimeError(self.errors[0])
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return 1000 * (time.perf_counter() - started)

    def pause(self, seconds):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() >= end)

    def settle(self):
        self.wait(lambda: not self.window.busy)

    def edit(self, changes, gesture):
        started = time.perf_counter()
        self.bench.document.edit(changes, "Edit", gesture)
        return self.wait(lambda: self.painted[-1][1] == self.bench.document.scene, started)

    def seek(self, frame):
        started = time.perf_counter()
        self.bench.playback.seek(frame)
        return self.wait(lambda: self.painted[-1][0] == frame and self.painted[-1][1], started)

    def whole_clip_rate(self):
        """Frames a second, from the start of the pass after an edit until the timeline has its results."""
        self.wait(lambda: self.window.coordinator.summarising)
        elapsed = self.wait(
            lambda: (
                self.bench.summary_is_current
                and self.bench.results.summary.results.frame_count == self.bench.playback.frame_count
            )
        )
        return 1000 * self.bench.playback.frame_count / elapsed

    def longest_stall(self):
        """In milliseconds, since the last call."""
        beats, self.beats = self.beats, self.beats[-1:]
        return 1000 * np.diff(beats).max()

    def scrub(self, seeks):
        frames = np.random.default_rng(0).integers(self.bench.playback.frame_count, size=seeks)
        return [self.seek(int(frame)) for frame in frames]

    def open_page(self, page):
        self.pause(0.01)
        self.window.page_dock.choosers[page].trigger()
        self.pause(0.05)
        self.settle()

    def play(self):
        """From the first frame to the last. How many were drawn with their boxes, and the seconds that it took."""
        playback = self.bench.playback
        self.seek(0)
        self.settle()
        self.painted = self.painted[-1:]
        playback.toggle()
        seconds = self.wait(lambda: not playback.playing) / 1000
        return len({frame for frame, scene in self.painted if scene}), seconds

    def close(self):
        self.window.files.may_drop = lambda: True
        self.window.close()
