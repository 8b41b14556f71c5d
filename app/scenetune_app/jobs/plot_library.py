"""Loading pyqtgraph behind the window, which would otherwise wait a third of a second for it."""

from collections.abc import Iterator
from importlib import import_module

from PySide6 import QtCore, QtGui, QtOpenGL, QtWidgets
from PySide6.QtCore import QObject, Signal

from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench


class PlotLibrary(QObject):
    loaded = Signal()

    def __init__(self, bench: Bench, after: Worker) -> None:
        """Each thread that imports makes the interface wait for the GIL, so it lets the other one finish."""
        super().__init__(bench)
        self.busy = True
        self._after = after
        self._worker = Worker("loading the plots", self)
        self._worker.failed.connect(bench.results.failed)
        self._worker.failed.connect(self._finish)
        bench.chores.add(self._load())

    def close(self) -> None:
        self._worker.close()

    def _load(self) -> Iterator[None]:
        # PySide makes each class at its first use, which two threads must not do at once. pyqtgraph uses them all.
        for module in (QtCore, QtGui, QtWidgets, QtOpenGL):
            for name in dir(module):
                getattr(module, name)
                yield
        self._worker.submit(self._import(), self._finish)

    def _import(self) -> Job[bool]:
        self._after.wait()
        import_module("pyqtgraph")
        yield True

    def _finish(self, _: object) -> None:
        self.busy = False
        self.loaded.emit()
