"""A long call into the core, which reports its stages and can be cancelled."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal

from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench

Progress = Callable[[str, float], None]


class _StoppedError(Exception):
    pass


class Errand(QObject):
    """It waits for the kernels, has the cores to itself, and ends when another clip is opened."""

    changed = Signal()
    _progressed = Signal(object, str, float)

    def __init__(self, task: str, bench: Bench, set_analysing: Callable[[bool], None]) -> None:
        super().__init__(bench)
        self._results, self._set_analysing = bench.results, set_analysing
        self.progress: tuple[str, float] | None = None  # the stage and the share done, while it runs
        self._waiting: Callable[[], None] | None = None
        self._stop = threading.Event()
        self._paused_analysis = False
        self._worker = Worker(task, self)
        self._worker.failed.connect(bench.results.failed)
        self._worker.failed.connect(self.stop)
        self._progressed.connect(self._show_progress)
        bench.results.progress_changed.connect(self._start_if_waiting)
        bench.results.clip_changed.connect(self._clip_changed)

    @property
    def busy(self) -> bool:
        return self.progress is not None or self._worker.busy

    def start[Value](self, work: Callable[[Progress], Value], deliver: Callable[[Value], None]) -> None:
        if self.progress is not None:
            return
        self._stop = stop = threading.Event()

        def report(stage: str, done: float) -> None:
            if stop.is_set():
                raise _StoppedError
            self._progressed.emit(stop, stage, done)

        def job() -> Job[Value]:
            with suppress(_StoppedError):
                yield work(report)

        def finished(value: Value) -> None:
            deliver(value)
            self.stop()

        self._waiting = partial(self._worker.submit, job(), finished)
        self._show_progress(stop, "Preparing the detector", 0.0)
        self._start_if_waiting()

    def stop(self) -> None:
        self._stop.set()
        self._worker.cancel()
        self.progress = self._waiting = None
        self.changed.emit()
        if self._paused_analysis:
            self._paused_analysis = False
            self._set_analysing(True)

    def close(self) -> None:
        self._stop.set()
        self._worker.close()

    def _start_if_waiting(self) -> None:
        if self._waiting and self._results.ready:
            submit, self._waiting = self._waiting, None
            self._paused_analysis = self._results.analysing
            self._set_analysing(False)
            submit()

    def _show_progress(self, stop: threading.Event, stage: str, done: float) -> None:
        if not stop.is_set():
            self.progress = stage, done
            self.changed.emit()

    def _clip_changed(self) -> None:
        self._paused_analysis = False
        self.stop()
