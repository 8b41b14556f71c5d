"""What a calibration proposed, each part with a switch, and how it did on the later labels."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from scenetune_app import theme
from scenetune_app.jobs.calibrator import Calibrator
from scenetune_app.state.bench import Bench
from scenetune_app.state.view import Pin
from scenetune_app.widgets import dialogs
from scenetune_app.widgets.basics import button, column, label, literal, note, row, rule
from scenetune_app.widgets.editors import check_box
from scenetune_app.widgets.plots import Plot
from scenetune_app.widgets.swatch import legend

if TYPE_CHECKING:
    from scenetune.calibrate import Calibration
    from scenetune.calibrate.labelled import Validation

_CURVE_COLOURS = (theme.GREY, theme.SKY, theme.GREEN)


class ProposalList(QWidget):
    def __init__(self, bench: Bench, calibrator: Calibrator, result: Calibration) -> None:
        super().__init__()
        self._bench, self._calibrator, self.result = bench, calibrator, result
        self.switches: dict[int, QCheckBox] = {}
        self.compare = button("Compare", "compare", "Pin the scene from before calibration as A.", self._compare)
        self.report = button("Report", "file-document-outline", "Save one HTML file for the customer.", self._report)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (rule(), label("Proposals", "heading"), row(self.compare, self.report)):
            layout.addWidget(part)
        if result.validation:
            layout.addWidget(_trade_off(result.validation))
        for index, proposal in enumerate(result.proposals):
            switch = check_box(literal(proposal.title), partial(bench.calibrating.accept, index))
            switch.setEnabled(not proposal.is_empty)
            if not proposal.is_empty:
                self.switches[index] = switch
            text = note(proposal.text)
            text.setContentsMargins(22, 0, 0, 0)
            layout.addWidget(column(switch, text, spacing=0))

    def refresh(self) -> None:
        for index, switch in self.switches.items():
            switch.setChecked(self._bench.calibrating.is_accepted(index))

    def _compare(self) -> None:
        self._bench.view.update(pin=Pin("before calibration", self.result.original))
        self._bench.view.open_page("compare")

    def _report(self) -> None:
        clip, scene = self._bench.results.clip, self._bench.document.scene
        name = clip.path.stem if clip else "site"
        if path := dialogs.file_to_save(self, "report", Path.home() / f"{name}.html", ".html"):
            self._calibrator.save_report(self.result, scene.name or name, path)


def _trade_off(validation: Validation) -> QWidget:
    from scenetune.calibrate.labelled import operating_figures

    plot, lines = Plot("Recall", "Precision", 160), []
    plot.area.setRange(xRange=(0, 1), yRange=(0, 1.02), padding=0)
    for (name, evaluation, min_score), colour in zip(validation.rows(), _CURVE_COLOURS, strict=True):
        precision, recall, f1, false = operating_figures(evaluation.curve, min_score)
        plot.curve(colour).setData(evaluation.curve.recall, evaluation.curve.precision)
        plot.scatter(colour, 255, 9).setData([recall], [precision])
        lines += [legend((colour, name)), note(f"AP {evaluation.ap50:.3f}, F1 {f1:.3f}, {false:.2f} false a frame")]
    caption = note(f"On {validation.frame_count} labelled frames from {validation.frames[0]} on, unseen by the search:")
    return column(caption, plot, *lines, spacing=2)
