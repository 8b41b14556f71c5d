"""The steps of the work: a rail of buttons, and a dock that shows the chosen page."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDockWidget, QStackedWidget, QToolBar

from scenetune_app.panels.blocks import GroupingPage, ScenePage, StreaksPage
from scenetune_app.panels.compare import ComparePage
from scenetune_app.panels.detect import DetectPage
from scenetune_app.panels.fusion import FusionPage
from scenetune_app.panels.labels import LabelsPage
from scenetune_app.panels.page import Page
from scenetune_app.panels.polygons import PolygonsPage
from scenetune_app.panels.scaling import ScalingPage
from scenetune_app.widgets.basics import tip
from scenetune_app.window.commands import Command, action_for

if TYPE_CHECKING:
    from scenetune_app.window.main_window import MainWindow


class PageDock(QDockWidget):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setObjectName("page")
        self.setFeatures(
            QDockWidget.DockWidgetFeature.DockWidgetMovable | QDockWidget.DockWidgetFeature.DockWidgetClosable
        )
        self._bench = bench = window.bench
        pages: list[Page] = [
            DetectPage(bench),
            PolygonsPage(bench),
            ScalingPage(bench),
            FusionPage(bench),
            GroupingPage(bench),
            StreaksPage(bench),
            ComparePage(bench),
            LabelsPage(bench, window.commands),
        ]
        self.pages = {page.key: page for page in (*pages, ScenePage(bench, pages))}
        self._stack = QStackedWidget()
        self._stack.setMinimumWidth(300)
        self.setWidget(self._stack)
        self.rail = QToolBar("Pages", window, movable=False, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.rail.setObjectName("pages")
        self.rail.setIconSize(QSize(22, 22))
        self.choosers = {}
        group = QActionGroup(self)
        for number, page in enumerate(self.pages.values(), 1):
            keys = (f"Ctrl+{number}",) if number < 10 else ()
            command = Command(page.key, page.title, partial(self._choose, page.key), keys, page.glyph, checkable=True)
            self.choosers[page.key] = action = action_for(window, command)
            action.setToolTip(tip(f"{action.toolTip()}. {page.purpose}"))
            group.addAction(action)
            self.rail.addAction(action)
            self._stack.addWidget(page)
        bench.view.changed.connect(self._follow_view)
        self._follow_view()

    def _choose(self, key: str) -> None:
        self.show()
        self._bench.view.open_page(key)

    def _follow_view(self) -> None:
        page = self.pages[self._bench.view.now.page]
        self._stack.setCurrentWidget(page)
        self.choosers[page.key].setChecked(True)
        self.setWindowTitle(page.title)
