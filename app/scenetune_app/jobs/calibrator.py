"""Runs calibration, and checks that the scene still suits the clip."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from scenetune.arrays import Size
from scenetune.formats import Labels
from scenetune.scene import Scene
from scenetune.video import open_video
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.calibrating import Request
from scenetune_app.state.results import Clip

if TYPE_CHECKING:
    from scenetune.analysis.staleness import Staleness
    from scenetune.calibrate import Calibration, Proposal


class _StoppedError(Exception):
    pass


class Calibrator(QObject):
    _progressed = Signal(object, str, float)

    def __init__(self, bench: Bench, set_analysing: Callable[[bool], None]) -> None:
        super().__init__(bench)
        self._bench, self._state, self._set_analysing = bench, bench.calibrating, set_analysing
        self._stop: threading.Event | None = None  # of the calibration under way
        self._was_analysing = True
        self._checked: object = None
        self._worker = Worker("calibrating", self)
        self._planner = Worker("planning the scan", self)
        self._checker = Worker("comparing the clip with the scene", self)
        self._workers = (self._worker, self._planner, self._checker)
        for worker in self._workers:
            worker.failed.connect(bench.results.failed)
        self._worker.failed.connect(self.stop)
        self._progressed.connect(self._show_progress)
        self._state.start_requested.connect(self.start)
        self._state.stop_requested.connect(self.stop)
        self._state.region_requested.connect(self._plan_region)
        bench.results.clip_changed.connect(self._clip_changed)
        bench.results.progress_changed.connect(self._start_if_waiting)
        bench.document.scene_changed.connect(self._check)

    @property
    def busy(self) -> bool:
        return self._state.progress is not None or any(worker.busy for worker in self._workers)

    def start(self) -> None:
        self._bench.view.open_page("calibrate")
        if self._bench.results.clip is None:
            self._bench.document.remarked.emit("Open a clip to calibrate on first.")
        elif self._state.progress is None:
            self._state.show_progress(("Preparing the detector", 0.0))
            self._start_if_waiting()

    def stop(self) -> None:
        """The scene stays as it is."""
        self._worker.cancel()
        self._state.show_progress(None)
        if self._stop:
            self._stop.set()
            self._stop = None
            self._set_analysing(self._was_analysing)

    def close(self) -> None:
        if self._stop:
            self._stop.set()
        for worker in self._workers:
            worker.close()

    def _start_if_waiting(self) -> None:
        results, document, request = self._bench.results, self._bench.document, self._state.request
        if self._state.progress is None or self._stop or not (results.ready and results.clip):
            return
        self._stop = stop = threading.Event()
        self._was_analysing = results.analysing
        self._set_analysing(False)  # it would take half the cores, for a scan that is about to change
        labels = document.labels.to_labels() if request.use_labels and document.labels.complete_frames else None

        def report(stage: str, done: float) -> None:
            if stop.is_set():
                raise _StoppedError
            self._progressed.emit(stop, stage, done)

        self._worker.submit(_calibration(results.clip, document.scene, labels, request, report), self._finished)

    def _show_progress(self, stop: threading.Event, stage: str, done: float) -> None:
        if stop is self._stop:
            self._state.show_progress((stage, done))

    def _finished(self, result: Calibration) -> None:
        self._state.adopt(result)
        self.stop()

    def _plan_region(self) -> None:
        self._planner.submit(_region(self._bench.document.scene, self._bench.size_wh), self._region_planned)

    def _region_planned(self, proposal: Proposal) -> None:
        self._bench.document.edit(proposal.changes, "Narrow the search")
        self._bench.document.remarked.emit(proposal.text)

    def _clip_changed(self) -> None:
        self._was_analysing = True
        self.stop()
        self._planner.cancel()
        self._state.adopt(None)
        self._check()

    def _check(self) -> None:
        clip, scene = self._bench.results.clip, self._bench.document.scene
        if (subject := (clip, scene.reference_size, scene.reference_picture)) != self._checked:
            self._checked = subject
            self._checker.cancel()
            self._show_staleness([])
            if clip and (scene.reference_picture or scene.reference_size not in (None, clip.size_wh)):
                self._checker.submit(_staleness(clip, scene), self._show_staleness)

    def _show_staleness(self, found: list[Staleness]) -> None:
        self._state.staleness = found[0] if found else None
        self._state.staleness_changed.emit()


def _calibration(
    clip: Clip, scene: Scene, labels: Labels | None, request: Request, report: Callable[[str, float], None]
) -> Job[Calibration]:
    from scenetune.calibrate import calibrate

    with suppress(_StoppedError), open_video(clip.path) as video:
        yield calibrate(
            video,
            scene,
            labels=labels,
            max_false_per_frame=None if labels is None else request.max_false_per_frame,
            site_training=request.site_training,
            progress=report,
        )


def _region(scene: Scene, size_wh: Size) -> Job[Proposal]:
    from scenetune.calibrate import coverage

    yield coverage.propose(scene, size_wh)


def _staleness(clip: Clip, scene: Scene) -> Job[list[Staleness]]:
    from scenetune.analysis.staleness import check_video

    with open_video(clip.path) as video:
        yield list(filter(None, [check_video(scene, video)]))
