"""Why a box is there, or why a person was missed."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from scenetune_app import theme
from scenetune_app.panels.page import Panel
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import button, column, label, note, row, rule

_INVITATION = "Click any box, or a place where someone was missed, to see what each step made of it."


class _StepRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._mark = QLabel(alignment=Qt.AlignmentFlag.AlignTop)
        self._mark.setFixedWidth(18)
        self.block, self.text = label(role="unit"), label(wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(self._mark, column(self.block, self.text, spacing=0), spacing=4))

    def show_step(self, block: str, text: str, passed: bool) -> None:
        mark = theme.icon("check-circle", theme.GREEN) if passed else theme.icon("close-circle", theme.VERMILION)
        self._mark.setPixmap(mark.pixmap(15, 15))
        self.block.setText(block.capitalize())
        self.text.setText(text)


class WhyPanel(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._invitation = note(_INVITATION)
        self.verdict = label(role="heading", wrap=True)
        self.remedy = label(wrap=True)
        self.apply = button("Apply", "auto-fix", "Make this change. Undo takes it back.", self._apply)
        self._remedy_box = column(label("To change that", "unit"), self.remedy, row(self.apply, None), spacing=3)
        self._step_box = column(rule())
        self.steps: list[_StepRow] = []
        self.lay_out(
            self._invitation, self.verdict, self._remedy_box, self._step_box, refresh_on=(bench.results.answer_changed,)
        )

    def refresh(self) -> None:
        answer = self.bench.results.answer
        explanation = answer.explanation if answer else None
        self._invitation.setVisible(explanation is None)
        self._invitation.setText(f"That box is not on this frame. {_INVITATION}" if answer else _INVITATION)
        self.verdict.setVisible(explanation is not None)
        self._step_box.setVisible(explanation is not None)
        self._remedy_box.setVisible(explanation is not None and explanation.remedy is not None)
        if explanation is None:
            return
        self.verdict.setText(explanation.verdict)
        self.remedy.setText(explanation.remedy.text if explanation.remedy else "")
        while len(self.steps) < len(explanation.steps):
            self.steps.append(_StepRow())
            if layout := self._step_box.layout():
                layout.addWidget(self.steps[-1])
        for index, shown in enumerate(self.steps):
            shown.setVisible(index < len(explanation.steps))
        for shown, step in zip(self.steps, explanation.steps, strict=False):
            shown.show_step(step.block, step.text, step.passed)

    def _apply(self) -> None:
        """A remedy that was worked out for an earlier scene could change the wrong thing."""
        answer, document = self.bench.results.answer, self.bench.document
        if answer and answer.scene == document.scene and answer.explanation and answer.explanation.remedy:
            document.edit(answer.explanation.remedy.changes, "Apply the suggestion")
