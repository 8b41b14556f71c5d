"""A second window with a live camera, which follows the scene as it is edited."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox, QVBoxLayout, QWidget

from scenetune.analysis.differences import counted
from scenetune.errors import ScenetuneError
from scenetune.files import check_writable
from scenetune_app import theme
from scenetune_app.canvas.live_picture import LivePicture
from scenetune_app.state.bench import Bench
from scenetune_app.state.preferences import Paths
from scenetune_app.state.wording import in_window_words
from scenetune_app.widgets import dialogs
from scenetune_app.widgets.banner import Banner
from scenetune_app.widgets.basics import button, column, fill, label, note, row
from scenetune_app.window.files import Files

if TYPE_CHECKING:
    from scenetune.analysis.watching import Watch

_POLL_MS = 30
_SAMPLE_SECONDS = 30
_ADVICE = "An rtsp:// or http:// address, or webcam:0. It is not stored, and neither is its password."
_STORED_BOXES = "This scene is for another detector's stored boxes, so there are none on a live picture."


class LiveWindow(QWidget):
    def __init__(self, parent: QWidget, bench: Bench, files: Files) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._bench, self._files = bench, files
        self.watch: Watch | None = None
        self._watches: list[Watch] = []  # with those that are still ending
        self.address = QLineEdit(placeholderText="rtsp://user:password@camera/stream")
        self.address.setAccessibleName("Address")
        self.address.returnPressed.connect(self._connect)
        self.start = button("Connect", "lan-connect", "Show the camera with the scene's boxes.", self._connect)
        self.stop = button("Disconnect", "lan-disconnect", "A recording keeps what it has.", self._disconnect)
        self.record = button("Record a sample…", "record-circle-outline", "Then tune on it.", self._record)
        self.finish = button("Finish now", "stop", "Keep what is recorded, and open it.", self._finish)
        self.seconds = QSpinBox(minimum=1, maximum=3600, value=_SAMPLE_SECONDS, suffix=" s")
        self.seconds.setAccessibleName("Length of the sample")
        self.name, self.state = label(role="heading"), note()
        self.errors, self.picture = Banner(), LivePicture()
        self._idle = row(self.address, self.start)
        self._active = row(self.name, None, self.seconds, self.record, self.finish, self.stop)
        top, bottom = column(self._idle, self._active), column(self.state)
        layout = QVBoxLayout(self)
        for part in (top, bottom):
            part.setContentsMargins(8, 6, 8, 6)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        fill(layout, top, self.errors, self.picture, bottom)
        self.resize(720, 560)
        self.move(parent.geometry().center() - self.rect().center())
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._refresh()

    def present(self) -> None:
        self.showNormal()
        self.raise_()
        self.activateWindow()
        self.address.setFocus()

    def shut_down(self) -> None:
        """With the main window. A recording under way is completed, and not opened."""
        self.close()
        self._timer.stop()
        for watch in self._watches:
            watch.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._disconnect()
        self.address.setText("")  # unlike clear(), it cannot be undone
        self.errors.hide()

    def _connect(self) -> None:
        from scenetune.analysis.watching import Watch

        if self.watch is None and (address := self.address.text().strip()):
            self.errors.hide()
            self.watch = Watch(address, None)
            self._watches.append(self.watch)
            self._timer.start()
            self._poll()
            self.picture.setFocus()  # a second Enter or a space must not press Disconnect

    def _disconnect(self) -> None:
        if self.watch:
            self.watch.stop()
        self.watch = None
        self._refresh()
        self.address.setFocus()

    def _record(self) -> None:
        from scenetune.analysis.watching import Recording

        suggestion = self._files.folder() / time.strftime("sample-%Y%m%d-%H%M%S.mp4")
        if (path := dialogs.file_to_save(self, "sample", suggestion, ".mp4")) is None or self.watch is None:
            return
        try:
            check_writable(path, self._files.paths.files)
        except ScenetuneError as error:
            self.errors.tell(str(error))
            return
        self.watch.recording = Recording(path, self.seconds.value())

    def _finish(self) -> None:
        if recording := self.watch and self.watch.recording:
            recording.seconds = 0

    def _poll(self) -> None:
        for watch in list(self._watches):
            watch.scene = self._bench.document.scene if self._bench.results.ready else None
            ended = watch.ended  # read first, so that its last news is not missed
            for news in watch.news():
                if isinstance(news, Path):
                    self._open_sample(news, watch)
                elif watch is self.watch or watch.stream:
                    self.errors.tell(news)
            if ended:
                self._watches.remove(watch)
                if watch is self.watch:
                    self._disconnect()
        if not self._watches:
            self._timer.stop()
        self._refresh()

    def _open_sample(self, path: Path, watch: Watch) -> None:
        """The camera is let go, since the sample's analysis needs the cores."""
        if watch is self.watch and watch.stream and not watch.stream.fault:
            self.close()
        self._files.open(Paths(path))

    def _refresh(self) -> None:
        watch = self.watch
        stream, recording = (watch.stream, watch.recording) if watch else (None, None)
        self.setWindowTitle(f"{watch.name if watch else 'Live camera'} \N{EN DASH} Scenetune")
        self._idle.setVisible(watch is None)
        self._active.setVisible(watch is not None)
        self.name.setText(watch.name if watch else "")
        self.finish.setVisible(recording is not None)
        for control in (self.seconds, self.record):
            control.setVisible(recording is None)
            control.setEnabled(stream is not None)
        badges = []
        if stream and not stream.connected:
            badges.append(("Connection lost. Reconnecting…", theme.YELLOW))
        if recording:
            badges.append((f"Recording, {recording.recorded:.0f} of {self.seconds.value()} s", theme.VERMILION))
        self.picture.show_sight(watch.sight if watch else None, badges)
        self.state.setText(self._describe(watch) if watch else _ADVICE)

    def _describe(self, watch: Watch) -> str:
        if (stream := watch.stream) is None:
            return "Connecting…"
        facts = (
            f"{'Connected' if stream.connected else 'Reconnecting'}. {stream.size_wh[0]}x{stream.size_wh[1]}; "
            f"{counted(stream.received, 'frame')} received, {stream.dropped:,} dropped as late; "
            f"{counted(stream.reconnections, 'reconnection')}."
        )
        if watch.recording:
            return f"{facts} The detector rests while recording."
        if fault := watch.scene_fault:
            return (
                f"{facts} {_STORED_BOXES if watch.scene and watch.scene.outside.required else in_window_words(fault)}"
            )
        return facts if watch.sight and watch.sight.scene else f"{facts} Preparing the detector…"
