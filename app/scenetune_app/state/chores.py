"""Long work that only the interface's thread may do, cut into slices so that input is never kept waiting."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer

_SLICE_SECONDS = 0.005
_DONE = object()


class Chores(QObject):
    """A chore is a generator that yields after each short step. They are done in order."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: list[Iterator[None]] = []
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._do_slice)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def add(self, chore: Iterator[None]) -> None:
        self._waiting.append(chore)
        self._timer.start()

    def close(self) -> None:
        self._waiting.clear()

    def _do_slice(self) -> None:
        end = time.perf_counter() + _SLICE_SECONDS
        while self._waiting and time.perf_counter() < end:
            if next(self._waiting[0], _DONE) is _DONE:
                del self._waiting[0]
        if not self._waiting:
            self._timer.stop()
