"""What a change did: the current scene against a pinned one."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from scenetune.analysis.evaluation import Evaluation
from scenetune_app import theme
from scenetune_app.canvas.overlays import ADDED_COLOUR, REMOVED_COLOUR
from scenetune_app.panels.page import Page
from scenetune_app.state import comparison
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import button, column, label, note, row, rule
from scenetune_app.widgets.editors import check_box
from scenetune_app.widgets.swatch import legend

_FIGURES = ("Boxes", "Precision", "Recall", "False a frame")


def _figures(boxes: int, evaluation: Evaluation | None) -> list[str]:
    if evaluation is None:
        return [f"{boxes:,}"]
    return [
        f"{boxes:,}",
        f"{evaluation.precision:.1%}",
        f"{evaluation.recall:.1%}",
        f"{evaluation.false_per_frame:.2f}",
    ]


class ComparePage(Page):
    key, title, glyph = "compare", "Compare", "compare"
    purpose = "Pin a scene as A, go on editing, and see what that does to the whole clip. No labels are needed."

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.pin = button(
            "Pin current",
            "pin-outline",
            "Keep the scene as it is now as A (Ctrl+B).",
            partial(comparison.pin_current, bench),
        )
        self.classic = button(
            "Pin classic",
            "pin-outline",
            "Use the plain detector as A: a threshold and one grouping.",
            partial(comparison.pin_preset, bench, "classic"),
        )
        self._name = label(role="heading", wrap=True)
        self.sentence = label(wrap=True)
        self.previous = button(
            "Previous",
            "chevron-left",
            "The previous frame that differs ([)",
            partial(comparison.visit_change, bench, False),
        )
        self.next = button(
            "Next", "chevron-right", "The next frame that differs (])", partial(comparison.visit_change, bench, True)
        )
        self.side_by_side = check_box("Side by side", lambda on: bench.view.update(side_by_side=on))
        self.unpin = button("Unpin", "pin-off-outline", "Stop comparing.", lambda: bench.view.update(pin=None))
        self.revert = button("Go back to A", "restore", "Make A the current scene. This can be undone.", self._revert)
        table = QWidget()
        grid = QGridLayout(table)
        grid.setContentsMargins(0, 0, 0, 0)
        self._cells = [[label(name, "note"), label(), label()] for name in _FIGURES]
        for line, cells in enumerate([[label(), label("A", "heading"), label("Current", "heading")], *self._cells]):
            for place, cell in enumerate(cells):
                grid.addWidget(cell, line, place)
        self._details = column(
            rule(),
            self._name,
            self.sentence,
            legend((REMOVED_COLOUR, "Only in A"), (ADDED_COLOUR, "Added"), (theme.GREEN, "Current")),
            row(self.previous, self.next),
            self.side_by_side,
            table,
            row(self.revert, self.unpin),
            spacing=10,
        )
        self.lay_out(
            note(self.purpose),
            row(self.pin, self.classic),
            self._details,
            refresh_on=(bench.view.changed, bench.results.summary_changed, bench.document.scene_changed),
        )

    def refresh(self) -> None:
        now, summary = self.bench.view.now, self.bench.results.summary
        self._details.setVisible(now.pin is not None)
        if now.pin is None:
            return
        self._name.setText(f"Against A ({now.pin.name}), the current scene:")
        self.side_by_side.setChecked(now.side_by_side)
        self.sentence.setText(comparison.describe(self.bench))
        columns: list[list[str]] = [[], []]
        if summary and summary.pinned and self.bench.summary_is_current:
            sides = (summary.pinned, summary.pinned_accuracy), (summary.results, summary.accuracy)
            columns = [
                _figures(len(results.detections), accuracy.reported if accuracy else None)
                for results, accuracy in sides
            ]
        for line, cells in enumerate(self._cells):
            cells[0].setVisible(line == 0 or bool(self.bench.document.labels.complete_frames))
            for cell, figures in zip(cells[1:], columns, strict=True):
                cell.setVisible(not cells[0].isHidden())
                cell.setText(figures[line] if line < len(figures) else "\N{EN DASH}")

    def _revert(self) -> None:
        if pin := self.bench.view.now.pin:
            self.bench.document.edit_scene(pin.scene, "Go back to A")
