"""What an empty window shows: what to do next."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from scenetune_app.state.preferences import Paths
from scenetune_app.theme import APPLICATION_ICON
from scenetune_app.widgets.basics import button, column, fill, label, literal, row

_STEPS = (
    "1.  Open a clip from a fixed camera, or drop one here.",
    "2.  Go down the pages on the left. Each edit shows at once.",
    "3.  Save the scene, and give it to scenetune run.",
)
_MOST_RECENT = 4


class Welcome(QWidget):
    def __init__(
        self, actions: Mapping[str, QAction], recent: list[Paths], open_paths: Callable[[Paths], None]
    ) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QIcon(str(APPLICATION_ICON)).pixmap(72, 72))
        self.open = button("Open a clip", "folder-open-outline", "Open a video (Ctrl+O).", actions["open_clip"].trigger)
        self.demo = button("Try the demo", "play-circle-outline", "Open the bundled clip.", actions["demo"].trigger)
        self.live = button("Live camera", "cctv", "Watch a camera, and record a sample.", actions["live"].trigger)
        self.recent: list[QPushButton] = []
        for paths in recent[:_MOST_RECENT]:
            name = self.fontMetrics().elidedText(paths.name, Qt.TextElideMode.ElideMiddle, 300)
            self.recent.append(button(literal(name), "history", str(paths.source), partial(open_paths, paths)))
            self.recent[-1].setFlat(True)
        layout = QVBoxLayout(self)
        layout.setSpacing(16)
        parts = (
            logo,
            label("Tune a detector to its camera", "title"),
            column(*(label(step, "note") for step in _STEPS)),
            row(self.open, self.live, self.demo),
            column(*self.recent, spacing=0),
        )
        fill(layout, None, *parts, None)
        for part in parts:
            layout.setAlignment(part, Qt.AlignmentFlag.AlignHCenter)
