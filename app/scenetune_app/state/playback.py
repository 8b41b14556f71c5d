"""Which frame is wanted, and the clock that moves it on."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_LONGEST_CATCH_UP = 0.25  # seconds; after a longer hitch the clock restarts instead of skipping


class Playback(QObject):
    """A frame is asked for only once the last one is on screen, so slow decoding drops frames and builds no queue."""

    moved = Signal()
    changed = Signal()  # anything but the frame

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.frame = 0
        self.frame_count = 0
        self.fps = 25.0
        self.playing = False
        self.speed = 1.0
        self.loop: range | None = None
        self._due = 0.0  # when the present frame should have appeared
        self._may_skip = True
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

    def load(self, frame_count: int, fps: float) -> None:
        self.frame, self.frame_count, self.fps, self.loop = 0, frame_count, fps, None
        self.pause()
        self.changed.emit()

    @property
    def jump(self) -> int:
        """The frames in one second."""
        return max(2, round(self.fps))

    def seek(self, frame: int) -> None:
        frame = max(0, min(frame, self.frame_count - 1))
        self._due = time.perf_counter()
        if frame != self.frame:
            self._timer.stop()
            self.frame = frame
            self.moved.emit()

    def step(self, frames: int) -> None:
        self.pause()
        self.seek(self.frame + frames)

    def toggle(self) -> None:
        if self.playing or not self.frame_count:
            self.pause()
            return
        if self.frame >= self.span.stop - 1 or self.frame < self.span.start:
            self.seek(self.span.start)
        self.playing = True
        self._due = time.perf_counter()
        self.changed.emit()

    def pause(self) -> None:
        if self.playing:
            self.playing = False
            self._timer.stop()
            self.changed.emit()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def change_speed(self, steps: int) -> None:
        self.set_speed(SPEEDS[max(0, min(SPEEDS.index(self.speed) + steps, len(SPEEDS) - 1))])

    def set_loop(self, loop: range | None) -> None:
        self.loop = loop
        self.changed.emit()

    def toggle_loop(self) -> None:
        self.set_loop(None if self.loop else range(self.frame_count) or None)

    def loop_from_here(self) -> None:
        self.set_loop(range(self.frame, self.span.stop if self.span.stop > self.frame else self.frame_count))

    def loop_to_here(self) -> None:
        self.set_loop(range(self.span.start if self.span.start <= self.frame else 0, self.frame + 1))

    def frame_shown(self, may_skip: bool) -> None:
        """Wait for the next frame's turn. Frames are not skipped while the analysis sets the pace."""
        self._may_skip = may_skip
        if self.playing and not self._timer.isActive():
            self._timer.start(max(0, round(1000 * (self._due + self._period - time.perf_counter()))))

    @property
    def _period(self) -> float:
        return 1 / (self.fps * self.speed)

    @property
    def span(self) -> range:
        return self.loop or range(self.frame_count)

    def _advance(self) -> None:
        now = time.perf_counter()
        if not self._may_skip or now - self._due > self._period + _LONGEST_CATCH_UP:
            self._due = now - self._period
        steps = max(1, int((now - self._due) / self._period))
        self._due += steps * self._period
        span = self.span
        if self.frame < span.stop - 1:
            self.frame = min(self.frame + steps, span.stop - 1)
        elif self.loop:
            self.frame = span.start
        else:
            self.pause()
            return
        self.moved.emit()
