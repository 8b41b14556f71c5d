"""What the pages and docks beside the picture share."""

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import fill


class Panel(QScrollArea):
    """A column that scrolls. It refreshes only while it can be seen, so that hidden panels cost an edit nothing."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.bench = bench
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = QWidget()
        self._layout = QVBoxLayout(content)
        self._layout.setContentsMargins(10, 8, 8, 8)
        self._layout.setSpacing(8)
        self.setWidget(content)

    def lay_out(self, *parts: QWidget, refresh_on: tuple[SignalInstance, ...] = ()) -> None:
        fill(self._layout, *parts, None)
        for signal in refresh_on:
            signal.connect(self._refresh_if_visible)

    def refresh(self) -> None:
        """Show the present state."""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()


class Page(Panel):
    """One step of the work."""

    key: str
    title: str
    glyph: str
    purpose: str
    blocks: tuple[str, ...] = ()  # the scene's fields that it edits; the last page takes those that none claims
