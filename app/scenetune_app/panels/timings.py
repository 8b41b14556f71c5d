"""How long each block took on the frame on screen, against the time that a frame may take."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QProgressBar, QWidget

from scenetune_app.panels.page import Panel
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import label, note

_BAR_STEPS = 1000


class TimingsPanel(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.total = note()
        table = QWidget()
        self._grid = QGridLayout(table)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnMinimumWidth(2, 62)
        self.rows: dict[str, tuple[QProgressBar, QLabel]] = {}
        self.lay_out(self.total, table, refresh_on=(bench.results.summary_changed, bench.playback.moved))

    def refresh(self) -> None:
        summary, playback = self.bench.results.summary, self.bench.playback
        if summary is None or playback.frame >= summary.results.frame_count:
            self.total.setText("Timings appear once the clip is analysed up to this frame.")
            for bar, value in self.rows.values():
                bar.setValue(0)
                value.clear()
            return
        timings = summary.results.timings(playback.frame)
        self.total.setText(f"{1000 * sum(timings.values()):.1f} ms of a {1000 / playback.fps:.0f} ms budget")
        for block, seconds in timings.items():
            bar, value = self.rows.get(block) or self._add_row(block)
            bar.setValue(min(_BAR_STEPS, round(_BAR_STEPS * seconds * playback.fps)))
            value.setText(f"{1000 * seconds:.2f} ms")

    def _add_row(self, block: str) -> tuple[QProgressBar, QLabel]:
        bar, value = QProgressBar(maximum=_BAR_STEPS, textVisible=False), label(role="note")
        bar.setMinimumWidth(20)
        value.setAlignment(Qt.AlignmentFlag.AlignRight)
        for column, widget in enumerate((label(block.capitalize()), bar, value)):
            self._grid.addWidget(widget, len(self.rows), column)
        self.rows[block] = bar, value
        return bar, value
