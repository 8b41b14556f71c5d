"""Labelling, and the precision-recall curve that the labels give."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtGui import QAction

from scenetune.analysis.differences import counted
from scenetune_app.panels.curve import CurvePlot
from scenetune_app.panels.page import Page
from scenetune_app.state import label_edits
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import button, column, label, note, row, rule, tip
from scenetune_app.widgets.editors import check_box


class LabelsPage(Page):
    key, title, glyph = "labels", "Labels", "tag-check-outline"
    purpose = "Drag a box around a person, move on some frames and drag it again. The frames between are filled in."

    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.accept = button("Accept", "check", "The marked detection is a person (A).", partial(self._review, True))
        self.reject = button("Reject", "close", "The marked detection is no person (X).", partial(self._review, False))
        self.ignore = button(
            "Ignore region",
            "select-off",
            "Drag over a place where detections are neither right nor wrong (G).",
            partial(label_edits.start_ignore_region, bench),
        )
        self.delete = button(
            "Delete",
            "delete-outline",
            "Delete the selected person or region (Shift+Delete).",
            partial(label_edits.delete_selected, bench, True),
        )
        self.complete = check_box("Frame is complete (C)", lambda _: label_edits.toggle_complete(bench))
        self.complete.setToolTip(tip("Everyone on this frame is labelled. Only complete frames are evaluated."))
        self.complete_loop = button(
            "Whole loop", None, "Mark every frame of the loop as complete.", partial(label_edits.complete_loop, bench)
        )
        self.importer = button("Import…", "import", "Another tool's labels", actions["import_labels"].trigger)
        self.exporter = button("Export…", "export", "For another tool", actions["export_labels"].trigger)
        self.counts = note()
        self.curve = CurvePlot(bench.document)
        self.figures = label(wrap=True)
        self._accuracy = column(self.curve, self.figures)
        self._no_curve = note("The precision-recall curve appears once an analysed frame is marked complete.")
        self.lay_out(
            note(self.purpose),
            column(row(self.accept, self.reject), row(self.ignore, self.delete), spacing=4),
            row(self.complete, None, self.complete_loop),
            self.counts,
            rule(),
            self._accuracy,
            self._no_curve,
            row(
                button("Open…", "folder-open-outline", "Open labels", actions["open_labels"].trigger),
                button("Save", "content-save-outline", "Save the labels", actions["save_labels"].trigger),
            ),
            row(self.importer, self.exporter),
            refresh_on=(
                bench.document.changed,
                bench.view.changed,
                bench.playback.changed,
                bench.results.shot_changed,
                bench.results.summary_changed,
            ),
        )

    def refresh(self) -> None:
        bench = self.bench
        labels, summary, now = bench.document.labels, bench.results.summary, bench.view.now
        self.complete.setChecked(bench.shown_frame in labels.complete_frames)
        self.complete_loop.setEnabled(bench.playback.loop is not None)
        self.delete.setEnabled(now.track is not None or now.region is not None)
        people = counted(len({track.id for track in labels.tracks}), "person", "people")
        self.counts.setText(f"{people}; {counted(len(labels.complete_frames), 'complete frame')}.")
        accuracy = summary.accuracy if summary else None
        self._accuracy.setVisible(accuracy is not None)
        self._no_curve.setVisible(accuracy is None)
        if summary and accuracy:
            self.curve.show_curves(accuracy.curve, summary.pinned_accuracy.curve if summary.pinned_accuracy else None)
            self.figures.setText(self.curve.describe())

    def _review(self, accepted: bool) -> None:
        label_edits.review(self.bench, label_edits.next_to_review(self.bench), accepted)
