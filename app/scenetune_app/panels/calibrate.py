"""One click from footage to a scene, and the perspective by hand."""

from dataclasses import replace

from scenetune.scene.perspective import Perspective
from scenetune_app.jobs.calibrator import Calibrator
from scenetune_app.panels.page import Page
from scenetune_app.panels.proposals import ProposalList
from scenetune_app.state.bench import Bench
from scenetune_app.state.detectors import uses_outside_boxes
from scenetune_app.widgets.basics import button, column, label, note, row, rule
from scenetune_app.widgets.editors import check_box, number_box, show_number
from scenetune_app.widgets.form import Form
from scenetune_app.widgets.progress import ErrandProgress


class CalibratePage(Page):
    key, title, glyph = "calibrate", "Calibrate", "auto-fix"
    purpose = "Learn the site from its footage, in under a minute. Every result can be edited, declined or undone."
    blocks = ("perspective", "size_check", "motion", "box", "reference_picture")

    def __init__(self, bench: Bench, calibrator: Calibrator) -> None:
        super().__init__(bench)
        self._calibrator = calibrator
        state, document = bench.calibrating, bench.document
        self.start = button("Calibrate", "auto-fix", "Propose a scene (Ctrl+K).", calibrator.start)
        self.progress = ErrandProgress(calibrator.errand)
        self.train = check_box("Train the model on this site", lambda _: self._send_request())
        self.use_labels = check_box("Tune on the labels too", lambda _: self._send_request())
        self.limited = check_box("False a frame, at most", lambda _: self._send_request())
        self.limit = number_box((0, 100), 2, lambda *_: self._send_request())
        self.train.setChecked(state.request.site_training)
        self.use_labels.setChecked(state.request.use_labels)
        show_number(self.limit, 0.1)
        self._with_labels = column(self.use_labels, row(self.limited, None, self.limit), spacing=2)
        self._idle = column(self.start, self.train, self._with_labels)
        self.proposals: ProposalList | None = None
        self._results = column()

        self.mark = button("Mark people", "human-male-height", "Set it from two or three people.", self._mark)
        self.clear = button("Clear", "delete-outline", "Use no perspective.", self._clear)
        self._summary, self._coverage = note(), note()
        self.spread = Form(bench, ["spread", "slope_doubt", "tilt_doubt"], model=Perspective, prefix="perspective.")
        self.narrow = button(
            "Narrow", "arrow-collapse-vertical", "Search each size only where it fits.", calibrator.plan_region
        )
        self.widen = button("Everywhere", "arrow-expand-vertical", "Search every size everywhere.", self._widen)
        self.form = Form(bench, ["size_check", "motion", "box"])
        self.lay_out(
            note(self.purpose),
            self._idle,
            self.progress,
            self._results,
            rule(),
            label("Perspective", "heading"),
            self._summary,
            row(self.mark, self.clear),
            self.spread,
            self._coverage,
            row(self.narrow, self.widen),
            self.form,
            refresh_on=(state.changed, calibrator.errand.changed, document.changed, bench.results.clip_changed),
        )

    def refresh(self) -> None:
        scene = self.bench.document.scene
        self._idle.setVisible(self._calibrator.errand.progress is None)
        self.progress.refresh()
        for needs_clip in (self.start, self.mark):
            needs_clip.setEnabled(self.bench.results.clip is not None)
        self._with_labels.setVisible(bool(self.bench.document.labels.complete_frames))
        self._show_proposals()
        for of_own_detectors in (self.train, self._coverage, self.narrow, self.widen):
            of_own_detectors.setVisible(not uses_outside_boxes(self.bench))
        perspective, region = scene.perspective, scene.scan.region
        self._summary.setText(
            "Drag the test figure about the picture. Its head and the horizon's ends correct the fit."
            if perspective
            else "None yet. Calibrate, or mark two or three people from head to foot."
        )
        self.spread.setVisible(perspective is not None)
        self.clear.setEnabled(perspective is not None)
        self.narrow.setEnabled(perspective is not None)
        self.widen.setEnabled(region is not None)
        self._coverage.setText(
            "Each size is searched for only where it fits. After changing the perspective, narrow again."
            if region
            else "Every size is searched for everywhere."
        )

    def _show_proposals(self) -> None:
        result, layout = self.bench.calibrating.result, self._results.layout()
        if self.proposals and self.proposals.result is not result:
            self.proposals.hide()
            self.proposals.deleteLater()
            self.proposals = None
        if result and layout and not self.proposals:
            self.proposals = ProposalList(self.bench, self._calibrator, result)
            layout.addWidget(self.proposals)
        if self.proposals:
            self.proposals.refresh()

    def _send_request(self) -> None:
        self.bench.calibrating.request = replace(
            self.bench.calibrating.request,
            use_labels=self.use_labels.isChecked(),
            max_false_per_frame=self.limit.value() if self.limited.isChecked() else None,
            site_training=self.train.isChecked(),
        )

    def _mark(self) -> None:
        self.bench.playback.pause()
        self.bench.view.update(drawing="people")

    def _clear(self) -> None:
        self.bench.document.edit({"perspective": None, "scan.region": None}, "Clear the perspective")

    def _widen(self) -> None:
        self.bench.document.edit({"scan.region": None}, "Search everywhere")
