"""Starts the right jobs when the state changes, and puts what they find into the results."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage

from scenetune.scene import Scene
from scenetune_app.jobs.footage import Footage
from scenetune_app.jobs.inquiries import Inquiries
from scenetune_app.jobs.startup import load_kernels
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Shot

if TYPE_CHECKING:
    from scenetune.analysis.summary import Summary
    from scenetune_app.jobs.engine import Engine, Scanned

_QUIET_MS = 120  # whole-clip work waits for a pause in the edits, which leaves the cores to the picture
_SETTLE_MS = 60
_PROGRESS_MS = 700
_NEAR_FRAMES = 24  # a frame scanned this close behind the playhead improves its streaks


class Coordinator(QObject):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._results = bench, bench.results
        self._footage: Footage | None = None
        self._engine: Engine | None = None
        self._pin = bench.view.now.pin
        self._scanning: list[Scene] = []
        self._scan_key = ""
        self._viewer = Worker("showing a frame", self)
        self._scanner = Worker("analysing the clip", self)
        self._summariser = Worker("updating the whole clip", self)
        self._inquiries = Inquiries(bench)
        self._starter = Worker("preparing the detector", self)
        self._clip_workers = (self._viewer, self._scanner, self._summariser, *self._inquiries.workers)
        for worker in (*self._clip_workers, self._starter):
            worker.failed.connect(self._results.failed)
        self._viewer.failed.connect(bench.playback.pause)
        self._scanner.failed.connect(self._scan_failed)
        self._quiet = QTimer(self, singleShot=True)
        self._quiet.timeout.connect(self._update_whole_clip)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(lambda: self._show(settle=True))
        self._timers = (self._quiet, self._settling, self._inquiries.page_wait)
        bench.playback.moved.connect(self._moved)
        bench.playback.changed.connect(self._show)
        bench.document.scene_edited.connect(self._scenes_changed)
        bench.document.labels_changed.connect(lambda: self._quiet.start(_QUIET_MS))
        bench.view.changed.connect(self._view_changed)

    @property
    def busy(self) -> bool:
        return (
            self._bench.document.busy
            or any(timer.isActive() for timer in self._timers)
            or any(worker.busy for worker in (*self._clip_workers, self._starter))
        )

    @property
    def summarising(self) -> bool:
        return self._summariser.busy

    def start(self) -> None:
        self._starter.submit(load_kernels(), self._kernels_loaded)

    def use(self, footage: Footage) -> None:
        self._release_clip()
        self._footage = footage
        self._results.analysing = True
        self._bench.playback.load(footage.clip.frame_count, footage.clip.fps)
        self._results.forget(footage.clip)
        self._start_engine()

    def set_analysing(self, analysing: bool) -> None:
        self._results.analysing = analysing
        self._results.progress_changed.emit()
        self._scan()
        self._show()

    def close(self) -> None:
        self._bench.playback.pause()
        self._starter.cancel()
        self._release_clip()
        for worker in (*self._clip_workers, self._starter):
            worker.close()

    def _release_clip(self) -> None:
        for timer in self._timers:
            timer.stop()
        for worker in self._clip_workers:
            worker.cancel()
        for worker in self._clip_workers:
            worker.wait()
        if self._engine:
            self._engine.close()
        if self._footage:
            self._footage.close()
        self._engine = self._footage = None
        self._inquiries.use(None)
        self._scanning = []

    def _kernels_loaded(self, ready: bool) -> None:
        self._results.ready = ready
        self._results.progress_changed.emit()
        self._start_engine()

    def _start_engine(self) -> None:
        if self._footage and self._results.ready:
            from scenetune_app.jobs.engine import Engine

            self._engine = Engine(self._footage.video, self._footage.clip)
            self._inquiries.use(self._engine)
        self._scenes_changed()

    @property
    def _scenes(self) -> list[Scene]:
        pin = self._bench.view.now.pin
        return [self._bench.document.scene, *([pin.scene] if pin else [])]

    def _scenes_changed(self) -> None:
        self._show()
        self._summariser.cancel()
        self._quiet.start(_QUIET_MS)

    def _moved(self) -> None:
        self._show()
        if not self._bench.playback.playing and (self._summariser.busy or self._quiet.isActive()):
            self._summariser.cancel()  # scrubbing gets the cores, and the pass then goes on from where it was
            self._quiet.start(_QUIET_MS)

    def _view_changed(self) -> None:
        if self._bench.view.now.pin is not self._pin:
            self._pin = self._bench.view.now.pin
            self._scenes_changed()

    def _show(self, settle: bool = False) -> None:
        self._settling.stop()
        if self._footage:
            playback, summary = self._bench.playback, self._results.summary
            decode = partial(self._footage.picture, playback.frame, playback.span if playback.playing else None)
            job = _shot(decode, self._engine, playback.frame, self._scenes, summary, settle, playback.playing)
            self._viewer.submit(job, self._shot_arrived)

    def _settle_soon(self) -> None:
        """A longer replay would hold up the next frame of a scrub or a drag, so it waits for a pause."""
        if (shot := self._results.shot) is None or self._bench.playback.playing:
            return
        summary = self._results.summary
        results = (summary.results, summary.pinned) if summary else (None, None)
        for preview, known in zip((shot.preview, shot.pinned), results, strict=True):
            if (
                preview
                and not preview.exact
                and (not preview.warm or (known and known.covers(preview.trace.scene, shot.frame)))
            ):
                self._settling.start()

    def _shot_arrived(self, shot: Shot) -> None:
        playback, results = self._bench.playback, self._results
        unscanned = (
            self._engine is not None and not shot.failed and (shot.preview is None or (self._pin and not shot.pinned))
        )
        if unscanned and shot.frame == playback.frame and (results.analysing or not playback.playing):
            if not self._scanner.busy and self._scanning == self._scenes and not self._results.scan_is_broken:
                self._scan()
            if playback.playing and self._scanner.busy:  # the analysis sets the pace, so that every frame has boxes
                return
        results.shot = shot
        results.shot_changed.emit()
        self._settle_soon()
        if shot.frame == playback.frame:
            paced = results.analysing and self._scanner.busy
            playback.frame_shown(may_skip=not paced or bool(results.scanned[shot.frame :][:_NEAR_FRAMES].all()))
        if not self._quiet.isActive() or self._scanning == self._scenes:
            self._inquiries.explain()

    def _scan(self) -> None:
        if self._engine:
            self._scanning, self._results.scan_is_broken = self._scenes, False
            playback = self._bench.playback
            job = self._engine.scan(self._scanning, lambda: playback.frame, self._results.analysing)
            self._scanner.submit(job, self._frame_scanned)

    def _scan_failed(self) -> None:
        self._results.scan_is_broken = True
        self._results.progress_changed.emit()
        self._show()

    def _frame_scanned(self, scanned: Scanned) -> None:
        results = self._results
        results.scanned = scanned.mask
        results.progress_changed.emit()
        if scanned.frame is None:
            results.layout, results.weight_pictures = scanned.layout, scanned.weight_pictures
            results.kinds, results.misfits = scanned.kinds, scanned.misfits
            results.survey_changed.emit()
            if scanned.key != self._scan_key:  # the picture may have guessed the wrong store
                self._scan_key = scanned.key
                self._show()
            self._summarise()
            return
        if 0 <= self._bench.playback.frame - scanned.frame <= _NEAR_FRAMES:
            self._show()
        if not self._quiet.isActive():
            self._quiet.start(_QUIET_MS if scanned.mask.all() else _PROGRESS_MS)

    def _update_whole_clip(self) -> None:
        """The scan comes first, since only it can tell whether the scenes' models load."""
        if self._scanning != self._scenes:
            self._scan()
        elif not self._results.scan_is_broken:
            self._summarise()
        self._inquiries.explain()

    def _summarise(self) -> None:
        if self._engine and self._scanning == self._scenes:
            scene, *pinned = self._scanning
            job = self._engine.summarise(scene, pinned[0] if pinned else None, self._bench.document.labels)
            self._summariser.submit(job, self._summary_arrived)

    def _summary_arrived(self, summary: Summary) -> None:
        self._results.summary = summary
        self._results.summary_changed.emit()
        self._inquiries.survey()
        self._settle_soon()


def _shot(
    decode: Callable[[], Future[QImage]],
    engine: Engine | None,
    frame: int,
    scenes: list[Scene],
    summary: Summary | None,
    settle: bool,
    playing: bool,
) -> Job[Shot]:
    picture = decode()
    try:
        previews = engine.previews(frame, scenes, summary, settle, playing) if engine else (None, None)
    except Exception:
        yield Shot(frame, picture.result(), failed=True)  # or the last boxes would pass for this scene's
        raise
    yield Shot(frame, picture.result(), *previews)
