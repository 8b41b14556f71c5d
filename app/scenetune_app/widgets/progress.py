"""An errand's stage and progress, shown while it runs."""

from PySide6.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from scenetune_app.jobs.errand import Errand
from scenetune_app.widgets.basics import button, fill, note, row


class ErrandProgress(QWidget):
    def __init__(self, errand: Errand) -> None:
        super().__init__()
        self._errand = errand
        self.stage, self._bar = note(), QProgressBar(maximum=100, textVisible=False)
        self.cancel = button("Cancel", "close", "Stop, and change nothing.", errand.stop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        fill(layout, self.stage, row(self._bar, self.cancel))

    def refresh(self) -> None:
        self.setVisible(self._errand.progress is not None)
        if self._errand.progress:
            stage, done = self._errand.progress
            self.stage.setText(f"{stage}…")
            self._bar.setValue(round(100 * done))
