"""The status line: what the next click does, passing remarks, and what has changed against scene A."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QStatusBar

from scenetune_app.state import comparison
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import tip

_REMARK_MS = 4000


class _Line(QLabel):
    """Plain text that is cut short to fit, and never widens the window."""

    def __init__(self, alignment: Qt.AlignmentFlag) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, alignment=alignment | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


class StatusLine(QStatusBar):
    def __init__(self, bench: Bench) -> None:
        super().__init__(sizeGripEnabled=False)
        self._bench = bench
        self.setContentsMargins(8, 0, 8, 0)
        self._hint = "Open a clip to begin (Ctrl+O), or drop one on this window."
        self.line, self.difference = _Line(Qt.AlignmentFlag.AlignLeft), _Line(Qt.AlignmentFlag.AlignRight)
        self.addPermanentWidget(self.line, 1)
        self.addPermanentWidget(self.difference, 1)
        self._remark = QTimer(self, singleShot=True, interval=_REMARK_MS)
        self._remark.timeout.connect(self._show_hint)
        bench.view.hinted.connect(self._hinted)
        bench.results.clip_changed.connect(self._show_hint)
        bench.results.failed.connect(self._show_hint)
        bench.document.remarked.connect(self._remarked)
        for signal in (bench.view.changed, bench.results.summary_changed, bench.document.scene_changed):
            signal.connect(self._show_difference)
        self._show_hint()
        self._show_difference()

    def _hinted(self, hint: str) -> None:
        if hint != self._hint:
            self._hint = hint
            # The action that caused a remark may change the hint too.
            if self._remark.remainingTime() < _REMARK_MS - 500:
                self._show_hint()

    def _remarked(self, remark: str) -> None:
        self.line.setText(remark)
        self._remark.start()

    def _show_hint(self) -> None:
        self._remark.stop()
        self.line.setText(self._hint)

    def _show_difference(self) -> None:
        pinned = self._bench.view.now.pin is not None
        self.difference.setVisible(pinned)
        if pinned:
            self.difference.setText(f"Against A: {comparison.describe(self._bench)}")
