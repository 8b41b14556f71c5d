"""The window: it puts the parts together, and remembers how they were laid out."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QMainWindow,
    QStackedWidget,
)

from scenetune.scene import preset_names
from scenetune_app import theme
from scenetune_app.canvas.layers import LAYERS
from scenetune_app.canvas.stage import Stage
from scenetune_app.jobs.calibrator import Calibrator
from scenetune_app.jobs.coordinator import Coordinator
from scenetune_app.jobs.plot_library import PlotLibrary
from scenetune_app.jobs.speed import SpeedStudy
from scenetune_app.jobs.training import Training
from scenetune_app.panels.layers import LayersPanel
from scenetune_app.panels.timings import TimingsPanel
from scenetune_app.panels.why import WhyPanel
from scenetune_app.state.bench import Bench
from scenetune_app.state.preferences import Preferences
from scenetune_app.timeline.plots import TimelinePlots
from scenetune_app.timeline.transport import Transport
from scenetune_app.widgets.banner import Banner
from scenetune_app.widgets.basics import action_button, column, literal, row
from scenetune_app.window.autosave import Autosave
from scenetune_app.window.commands import build_menus
from scenetune_app.window.docks import arrange, make_docks
from scenetune_app.window.dropping import sort_dropped
from scenetune_app.window.exchange import Exchange
from scenetune_app.window.files import Files
from scenetune_app.window.live import LiveWindow
from scenetune_app.window.pages import PageDock
from scenetune_app.window.status import StatusLine
from scenetune_app.window.welcome import Welcome

_LAYOUT_VERSION = 1
_QUICK_COMMANDS = ("open_clip", "save", "undo", "redo", "polygon", "pin", "zoom_out", "zoom_in", "fit")


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self._theme = "light" if self.preferences.value("theme") == "light" else "dark"
        theme.choose_theme(self._theme)
        self._shown_probe: object = None
        self.bench = bench = Bench(self)
        self.coordinator = Coordinator(bench)
        self.calibrator = Calibrator(bench, self.coordinator.set_analysing)
        self.training = Training(bench, self.coordinator.set_analysing)
        self.speed = SpeedStudy(bench, self.coordinator.set_analysing)
        self.live: LiveWindow | None = None
        self.files = Files(self, bench, self.preferences, self.coordinator.use)
        self.notice = Banner()
        self.exchange = Exchange(self, bench, self.files, self.notice)
        self.plot_library = PlotLibrary(bench, after=self.files.worker)
        self.plot_library.loaded.connect(self.coordinator.start)
        self._jobs = (
            bench.chores,
            self.plot_library,
            self.files.worker,
            self.exchange,
            self.training,
            self.speed,
            self.calibrator,
            self.coordinator,
        )
        self.stage = Stage(bench)
        self.commands, self.submenus = build_menus(self)
        self.errors, self.recovery, self.stale = Banner(), Banner(), Banner()
        self.welcome = Welcome(self.commands, self.preferences.recent(), self.files.open)
        self._centre = QStackedWidget()
        self._centre.addWidget(self.welcome)
        self._centre.addWidget(self.stage)
        self.setCentralWidget(column(self.recovery, self.errors, self.stale, self.notice, self._centre, spacing=0))
        self.page_dock = PageDock(self)
        self.why, self.layers, self.timings = WhyPanel(bench), LayersPanel(bench), TimingsPanel(bench)
        self.transport = Transport(bench, self.commands, self.coordinator.set_analysing)
        self.timeline = TimelinePlots(bench)
        self.timeline.setFocusProxy(self.stage.canvas)
        self.status = StatusLine(bench)
        self.setStatusBar(self.status)
        timeline = column(self.transport, self.timeline, spacing=2)
        contents = {"Why?": self.why, "Layers": self.layers, "Timings": self.timings, "Timeline": timeline}
        self.docks = make_docks(self, self.page_dock, contents)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.page_dock.rail)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._fill_menus()
        self.autosave = Autosave(bench, self.files, self.recovery)
        self.setAcceptDrops(True)
        bench.results.failed.connect(self.errors.tell)
        bench.calibrating.staleness_changed.connect(self._show_staleness)
        bench.view.changed.connect(self._follow_view)
        self.files.opened.connect(self._opened)
        self.files.changed.connect(self._show_title)
        bench.document.changed.connect(self._show_title)
        bench.document.history.indexChanged.connect(self._show_history)
        theme.dress(self)
        self._restore()
        for refresh in (self._show_title, self._show_history, self._follow_view):
            refresh()

    @property
    def busy(self) -> bool:
        """Whether anything on screen is still to be brought up to date."""
        return any(part.busy for part in self._jobs)

    def reset_layout(self) -> None:
        arrange(self, self.docks)

    def _fill_menus(self) -> None:
        # Beside the menus, since a toolbar would cost the picture a row.
        self._quick_commands = row(*(action_button(self.commands[name]) for name in _QUICK_COMMANDS), spacing=4)
        self._quick_commands.setContentsMargins(0, 1, 8, 1)
        self.menuBar().setCornerWidget(self._quick_commands)
        self.submenus["Pages"].addActions(list(self.page_dock.choosers.values()))
        self.submenus["Panels"].addActions([dock.toggleViewAction() for dock in self.docks.values()])
        self.submenus["Open recent"].aboutToShow.connect(self._list_recent)
        for preset in preset_names():
            self.submenus["New scene"].addAction(preset.capitalize(), partial(self.files.start_from, preset))
        self.commands["light"].setChecked(self._theme == "light")

    def _list_recent(self) -> None:
        menu = self.submenus["Open recent"]
        menu.clear()
        for paths in self.preferences.recent():
            menu.addAction(literal(paths.name), partial(self.files.open, paths))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _restore(self) -> None:
        geometry, state = (self.preferences.value(key) for key in ("geometry", "state"))
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(self.screen().availableSize() * 0.9)
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset_layout()
        if isinstance(state, QByteArray):
            self.restoreState(state, _LAYOUT_VERSION)
        if self.preferences.contains("layers"):
            self.bench.view.update(layers=frozenset(self.preferences.texts("layers")) & frozenset(LAYERS))

    def toggle_theme(self) -> None:
        self._theme = "dark" if self._theme == "light" else "light"
        theme.choose_theme(self._theme)
        theme.dress(self)

    def show_live(self) -> None:
        self.live = self.live or LiveWindow(self, self.bench, self.files)
        self.live.present()

    def ask_for_frame(self) -> None:
        self.docks["Timeline"].show()
        self.transport.ask_for_frame()

    def _opened(self) -> None:
        self.errors.hide()
        if self.bench.results.clip:
            self._centre.setCurrentWidget(self.stage)
            self.stage.canvas.setFocus()

    def _show_staleness(self) -> None:
        state = self.bench.calibrating
        if state.staleness is None:
            self.stale.hide()
            return
        follow = {"Shift the scene": lambda: state.follow_camera(self.bench.size_wh)}
        shift = {} if state.staleness.movement is None else follow
        self.stale.tell(state.staleness.message, {**shift, "Calibrate": self.calibrator.start})

    def _show_title(self) -> None:
        mark = "\N{BULLET} " if self.files.unsaved() else ""
        name = self.files.paths.name
        self.setWindowTitle(f"{mark}{name} \N{EN DASH} Scenetune" if name else f"{mark}Scenetune")

    def _show_history(self) -> None:
        history = self.bench.document.history
        for name, possible, step in (
            ("undo", history.canUndo(), history.undoText()),
            ("redo", history.canRedo(), history.redoText()),
        ):
            self.commands[name].setEnabled(possible)
            self.commands[name].setText(f"{name.capitalize()} {step.lower()}".strip())

    def _follow_view(self) -> None:
        now = self.bench.view.now
        self.commands["side_by_side"].setChecked(now.side_by_side)
        for name in ("unpin", "side_by_side"):
            self.commands[name].setEnabled(now.pin is not None)
        if now.probe and now.probe.point != self._shown_probe:
            self.docks["Why?"].show()
            self.docks["Why?"].raise_()
        self._shown_probe = now.probe and now.probe.point

    def event(self, event: QEvent) -> bool:
        """Space presses a button that was reached with Tab, instead of playing."""
        is_space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if (
            is_space
            and event.type() == QEvent.Type.ShortcutOverride
            and isinstance(self.focusWidget(), QAbstractButton)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter or Esc in a field hands the keys back to the picture."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.stage.canvas.setFocus()
        super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        QTimer.singleShot(0, self, partial(self._open_dropped, dropped))  # a question must not hold up the drag

    def _open_dropped(self, dropped: list[Path]) -> None:
        roles = sort_dropped(self, dropped)
        polygons = roles.pop("polygons", None)
        if roles:
            self.files.open_roles(roles)
            if polygons:
                self.notice.tell(
                    f"{polygons.name} holds polygons.", {"Import": partial(self._open_dropped, [polygons])}
                )
        elif polygons:
            self.exchange.import_polygons(polygons)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.stage.canvas.setFocus()  # a value still being typed counts as an edit
        if not self.files.may_drop():
            event.ignore()
            return
        for key, value in (
            ("geometry", self.saveGeometry()),
            ("state", self.saveState(_LAYOUT_VERSION)),
            ("theme", self._theme),
            ("layers", sorted(self.bench.view.now.layers)),
        ):
            self.preferences.setValue(key, value)
        self.preferences.sync()
        self.hide()  # the jobs may take a moment to stop
        if self.live:
            self.live.shut_down()
        for part in self._jobs:
            part.close()
        self.autosave.close()
