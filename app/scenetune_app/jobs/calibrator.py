"""Runs calibration, and checks that the scene still suits the clip."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from scenetune.arrays import Size
from scenetune.formats import Labels
from scenetune.scene import Scene
from scenetune.video import open_video
from scenetune_app.jobs.errand import Errand, Progress
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.calibrating import Request
from scenetune_app.state.results import Clip

if TYPE_CHECKING:
    from scenetune.analysis.staleness import Staleness
    from scenetune.calibrate import Calibration, Proposal


class Calibrator(QObject):
    def __init__(self, bench: Bench, set_analysing: Callable[[bool], None]) -> None:
        super().__init__(bench)
        self._bench, self._state = bench, bench.calibrating
        self._checked: object = None
        self.errand = Errand("calibrating", bench, set_analysing)
        self._planner = Worker("planning the scan", self)
        self._checker = Worker("comparing the clip with the scene", self)
        self._reporter = Worker("writing the report", self)
        for worker in (self._planner, self._checker, self._reporter):
            worker.failed.connect(bench.results.failed)
        self._jobs = (self.errand, self._planner, self._checker, self._reporter)
        bench.results.clip_changed.connect(self._clip_changed)
        bench.document.scene_changed.connect(self._check)
        bench.results.progress_changed.connect(self._check)

    @property
    def busy(self) -> bool:
        return any(job.busy for job in self._jobs)

    def start(self) -> None:
        clip, document, request = self._bench.results.clip, self._bench.document, self._state.request
        self._bench.view.open_page("calibrate")
        if clip is None:
            document.remarked.emit("Open a clip to calibrate on first.")
            return
        labels = document.labels.to_labels() if request.use_labels and document.labels.complete_frames else None
        self.errand.start(partial(_calibration, clip, document.scene, labels, request), self._state.adopt)

    def close(self) -> None:
        self._reporter.wait()
        for job in self._jobs:
            job.close()

    def save_report(self, result: Calibration, site: str, path: Path) -> None:
        self._reporter.wait()  # or this one could take another's place
        self._reporter.submit(_report(result, site, path), self._bench.document.remarked.emit)

    def plan_region(self) -> None:
        self._planner.submit(_region(self._bench.document.scene, self._bench.size_wh), self._region_planned)

    def _region_planned(self, proposal: Proposal) -> None:
        self._bench.document.edit(proposal.changes, "Narrow the search")
        self._bench.document.remarked.emit(proposal.text)

    def _clip_changed(self) -> None:
        self._planner.cancel()
        self._state.adopt(None)
        self._check()

    def _check(self) -> None:
        """Not while the kernels load, when a third busy thread would hold up the window."""
        clip, scene = self._bench.results.clip if self._bench.results.ready else None, self._bench.document.scene
        if (subject := (clip, scene.reference_size, scene.reference_picture)) != self._checked:
            self._checked = subject
            self._checker.cancel()
            self._show_staleness([])
            if clip and (scene.reference_picture or scene.reference_size not in (None, clip.size_wh)):
                self._checker.submit(_staleness(clip, scene), self._show_staleness)

    def _show_staleness(self, found: list[Staleness]) -> None:
        self._state.staleness = found[0] if found else None
        self._state.staleness_changed.emit()


def _calibration(clip: Clip, scene: Scene, labels: Labels | None, request: Request, report: Progress) -> Calibration:
    from scenetune.calibrate import calibrate

    with open_video(clip.path) as video:
        return calibrate(
            video,
            scene,
            source=clip.boxes(scene, video),
            labels=labels,
            max_false_per_frame=None if labels is None else request.max_false_per_frame,
            site_training=request.site_training,
            progress=report,
        )


def _report(result: Calibration, site: str, path: Path) -> Job[str]:
    from scenetune.calibrate import write_report

    write_report(result, site, path)
    yield f"Saved {path.name}, which shows the calibration as it was proposed."


def _region(scene: Scene, size_wh: Size) -> Job[Proposal]:
    from scenetune.calibrate import coverage

    yield coverage.propose(scene, size_wh)


def _staleness(clip: Clip, scene: Scene) -> Job[list[Staleness]]:
    from scenetune.analysis.staleness import check_video

    with open_video(clip.path) as video:
        yield list(filter(None, [check_video(scene, video)]))
