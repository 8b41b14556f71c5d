"""Answers "Why?", and samples the clip for the plots of the page that is open."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from scenetune_app.jobs.worker import Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Answer

if TYPE_CHECKING:
    from scenetune.analysis.survey import PartOffsets, RowProfile
    from scenetune_app.jobs.engine import Engine

_PAGE_MADE_MS = 120  # sampling while a page is being made would stall the window


class Inquiries(QObject):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._results = bench, bench.results
        self._engine: Engine | None = None
        self._offsets_evidence: object = None
        self._seen = bench.view.now
        self._surveyor = Worker("sampling the clip", self)
        self._explainer = Worker("explaining a box", self)
        self.workers = (self._surveyor, self._explainer)
        self.page_wait = QTimer(self, singleShot=True, interval=_PAGE_MADE_MS)
        self.page_wait.timeout.connect(self.survey)
        bench.view.changed.connect(self._view_changed)

    def use(self, engine: Engine | None) -> None:
        self._engine, self._offsets_evidence = engine, None

    def _view_changed(self) -> None:
        before, self._seen = self._seen, self._bench.view.now
        if self._seen.probe != before.probe:
            self.explain()
        if self._seen.page != before.page:
            self.page_wait.start()

    def survey(self) -> None:
        if self._engine is None or self._results.scan_is_broken:
            return
        if self._bench.view.now.page == "scaling":
            self._surveyor.submit(self._engine.survey_rows(self._bench.document.scene), self._rows_arrived)
        elif self._bench.view.now.page == "fusion":
            scene = self._bench.document.scene
            evidence = (scene.scan, scene.outside, scene.thresholds, self._results.scanned.sum())
            if evidence != self._offsets_evidence:  # the fusion window itself changes none of the dots
                self._surveyor.submit(self._engine.survey_offsets(scene), partial(self._offsets_arrived, evidence))

    def _rows_arrived(self, profile: RowProfile) -> None:
        self._results.row_profile = profile
        self._results.survey_changed.emit()

    def _offsets_arrived(self, evidence: object, offsets: PartOffsets) -> None:
        self._offsets_evidence, self._results.part_offsets = evidence, offsets
        self._results.survey_changed.emit()

    def explain(self) -> None:
        probe, preview = self._bench.view.now.probe, self._results.preview
        if self._engine and probe and preview:
            if not (self._bench.playback.playing and self._explainer.busy):
                self._explainer.submit(self._engine.answer(preview, probe), self._answer_arrived)
        elif self._results.answer:
            self._explainer.cancel()
            self._answer_arrived(None)

    def _answer_arrived(self, answer: Answer | None) -> None:
        self._results.answer = answer if self._bench.view.now.probe else None
        self._results.answer_changed.emit()
