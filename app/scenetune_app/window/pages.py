"""The steps of the work: a rail of buttons, and a dock that shows the chosen page."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDockWidget, QStackedWidget, QToolBar

from scenetune_app.panels.blocks import GroupingPage, ScenePage, StreaksPage
from scenetune_app.panels.calibrate import CalibratePage
from scenetune_app.panels.compare import ComparePage
from scenetune_app.panels.detect import DetectPage
from scenetune_app.panels.fusion import FusionPage
from scenetune_app.panels.labels import LabelsPage
from scenetune_app.panels.page import Page
from scenetune_app.panels.polygons import PolygonsPage
from scenetune_app.panels.scaling import ScalingPage
from scenetune_app.panels.speed import SpeedPage
from scenetune_app.panels.train import TrainPage
from scenetune_app.widgets.basics import tip
from scenetune_app.window.commands import Command, action_for

if TYPE_CHECKING:
    from scenetune_app.window.main_window import MainWindow

PAGES: tuple[type[Page], ...] = (
    DetectPage,
    CalibratePage,
    PolygonsPage,
    ScalingPage,
    FusionPage,
    GroupingPage,
    StreaksPage,
    ComparePage,
    LabelsPage,
    TrainPage,
    SpeedPage,
    ScenePage,
)


class PageDock(QDockWidget):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setObjectName("page")
        self.setFeatures(
            QDockWidget.DockWidgetFeature.DockWidgetMovable | QDockWidget.DockWidgetFeature.DockWidgetClosable
        )
        self._bench = bench = window.bench
        self._makers: dict[str, Callable[[], Page]] = {page.key: partial(page, bench) for page in PAGES}
        for with_commands in (DetectPage, PolygonsPage, LabelsPage):
            self._makers[with_commands.key] = partial(with_commands, bench, window.commands)
        self._makers["calibrate"] = partial(CalibratePage, bench, window.calibrator)
        self._makers["train"] = partial(TrainPage, bench, window.training, window.files)
        self._makers["speed"] = partial(SpeedPage, bench, window.speed)
        self._makers["scene"] = partial(ScenePage, bench, PAGES)
        self._library = window.plot_library
        self._made: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._stack.setMinimumWidth(300)
        self.setWidget(self._stack)
        self.rail = QToolBar("Pages", window, movable=False, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.rail.setObjectName("pages")
        self.rail.setIconSize(QSize(22, 22))
        self.choosers = {}
        group = QActionGroup(self)
        for number, page in enumerate(PAGES, 1):
            keys = (f"Ctrl+{number % 10}",) if number <= 10 else ()
            command = Command(page.key, page.title, partial(self._choose, page.key), keys, page.glyph, checkable=True)
            self.choosers[page.key] = action = action_for(window, command)
            action.setToolTip(tip(f"{action.toolTip()}. {page.purpose}"))
            group.addAction(action)
            self.rail.addAction(action)
        bench.view.changed.connect(self._follow_view)
        self._follow_view()

    def page(self, key: str) -> Page:
        """Making all the pages would hold up the launch, so each is made when it is first opened."""
        if key not in self._made:
            self._made[key] = self._makers[key]()
        return self._made[key]

    def _choose(self, key: str) -> None:
        self.show()
        if self._library.busy:  # a page with a plot would freeze the window until then
            self._library.loaded.connect(partial(self._choose, key))
        else:
            self._bench.view.open_page(key)

    def _follow_view(self) -> None:
        key = self._bench.view.now.page
        self.choosers[key].setChecked(True)
        self.setWindowTitle(self.choosers[key].text())
        if key not in self._made:
            self._bench.chores.add(self._make(key))
        elif self._stack.indexOf(self._made[key]) >= 0:
            self._stack.setCurrentWidget(self._made[key])

    def _make(self, key: str) -> Iterator[None]:
        """Making, styling and showing a page each take a few frames' time."""
        page = self.page(key)
        yield
        if self._stack.indexOf(page) < 0:
            self._stack.addWidget(page)
            yield
        self._follow_view()
