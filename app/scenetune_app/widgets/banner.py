"""A message above the picture, which does not stop the work as a dialog would."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from scenetune_app.widgets.basics import button, icon_button, label


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: dict[str, QPushButton] = {}
        self.dismiss = icon_button("close", "Hide this message", self.hide)
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(14, 6, 6, 6)
        self._layout.addWidget(self.message, 1)
        self._layout.addWidget(self.dismiss)
        self.hide()

    def tell(self, text: str, answers: Mapping[str, Callable[[], None]] | None = None) -> None:
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {
            name: button(name, None, name, partial(self._answer, act)) for name, act in (answers or {}).items()
        }
        for each in self.buttons.values():
            self._layout.insertWidget(self._layout.count() - 1, each)
        self.message.setText(text)
        self.show()

    def _answer(self, act: Callable[[], None]) -> None:
        self.hide()
        act()
