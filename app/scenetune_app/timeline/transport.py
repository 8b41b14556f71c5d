"""The row of playback controls, and the progress of the analysis."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QHBoxLayout, QProgressBar, QSpinBox, QWidget

from scenetune_app.state.bench import Bench
from scenetune_app.state.playback import SPEEDS
from scenetune_app.theme import set_icon
from scenetune_app.widgets.basics import action_button, fill, icon_button, label, tip

_BUTTONS = ("first", "back", "play", "forward", "last", "loop")


def clock_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:02}:{hundredths / 100:05.2f}"


class Transport(QWidget):
    def __init__(self, bench: Bench, actions: Mapping[str, QAction], set_analysing: Callable[[bool], None]) -> None:
        super().__init__()
        self._bench, self._actions = bench, actions
        playback = bench.playback
        self.buttons = {name: action_button(actions[name]) for name in _BUTTONS}
        self.frame = QSpinBox()
        self.frame.setKeyboardTracking(False)
        self.frame.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.frame.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.frame.setFixedWidth(64)
        self.frame.setToolTip(tip("Go to a frame (Ctrl+G). Frames count from 0."))
        self.frame.valueChanged.connect(lambda frame: playback.step(frame - playback.frame))
        self._position = label(role="note")
        self.speed = QComboBox()
        self.speed.addItems([f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS])
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.setToolTip(tip("Playback speed (- and +)"))
        self.speed.activated.connect(lambda index: playback.set_speed(SPEEDS[index]))
        self.status = label(role="note")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(80)
        self.stop = icon_button(
            "stop-circle-outline", "Stop or resume the analysis", lambda: set_analysing(not bench.results.advancing)
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 3, 8, 0)
        layout.setSpacing(4)
        fill(layout, *self.buttons.values(), self.speed, self.frame, self._position, None)
        fill(layout, self.status, self.progress, self.stop)
        playback.moved.connect(self._show_position)
        playback.changed.connect(self._show_playback)
        for signal in (bench.results.progress_changed, bench.results.summary_changed, bench.document.scene_changed):
            signal.connect(self._show_progress)
        self._show_playback()
        self._show_progress()

    def ask_for_frame(self) -> None:
        self._bench.playback.pause()
        self.frame.setFocus()
        self.frame.selectAll()

    def _show_position(self) -> None:
        playback = self._bench.playback
        with QSignalBlocker(self.frame):
            self.frame.setValue(playback.frame)
        now, end = clock_time(playback.frame / playback.fps), clock_time(playback.frame_count / playback.fps)
        self._position.setText(f"of {playback.frame_count:,} frames     {now} / {end}")

    def _show_playback(self) -> None:
        playback = self._bench.playback
        self.setEnabled(playback.frame_count > 0)
        with QSignalBlocker(self.frame):
            self.frame.setMaximum(max(0, playback.frame_count - 1))
        self.speed.setCurrentIndex(SPEEDS.index(playback.speed))
        set_icon(self._actions["play"], "pause" if playback.playing else "play")
        self._actions["loop"].setChecked(playback.loop is not None)
        self._show_position()

    def _show_progress(self) -> None:
        results, summary = self._bench.results, self._bench.results.summary
        done, count = int(results.scanned.sum()), len(results.scanned)
        self.progress.setVisible(results.ready and done < count)
        self.stop.setVisible(done < count)
        self.progress.setMaximum(max(1, count))
        self.progress.setValue(done)
        self.progress.setToolTip(f"{done:,} of {count:,} frames are analysed.")
        set_icon(self.stop, "stop-circle-outline" if results.advancing else "play-circle-outline")
        if results.clip is None:
            text = ""
        elif not results.ready:
            text = "Preparing (slow on the first start)"
        elif done < count:
            text = f"{'Analysing:' if results.advancing else 'Analysis stopped at'} {100 * done // count}%"
        elif summary and self._bench.summary_is_current and summary.results.frame_count == count:
            text = f"{len(summary.results.detections):,} boxes in the clip"
        else:
            text = "Updating the whole clip…"
        self.status.setText(text)
