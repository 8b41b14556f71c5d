"""Starting the workbench."""

import logging
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from scenetune_app.state.preferences import Paths
from scenetune_app.theme import APPLICATION_ICON
from scenetune_app.window.main_window import MainWindow
from scenetune_resources import DEMO_CLIP, DEMO_SCENE

# Each event enters Python anew, and by default would wait 5 ms for a busy worker to hand over the GIL.
_SWITCH_SECONDS = 0.0005


def open_window(paths: Paths) -> MainWindow:
    """Show a window, in an application that exists already. Files and kernels load behind it."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    QApplication.setStyle("Fusion")
    QApplication.setWindowIcon(QIcon(str(APPLICATION_ICON)))
    window = MainWindow()
    window.show()
    if paths != Paths():
        window.files.open(paths)
    QTimer.singleShot(0, window, window.coordinator.start)
    return window


def run_workbench(source: Path | None, scene: Path | None, labels: Path | None, demo: bool = False) -> int:
    """Run the window until it is closed, and return the exit status."""
    application = QApplication.instance() or QApplication(["scenetune"])
    application.setApplicationName("Scenetune")
    window = open_window(
        Paths(source or DEMO_CLIP, scene or DEMO_SCENE, labels) if demo else Paths(source, scene, labels)
    )

    def show_fault(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=(kind, error, traceback))
        window.errors.tell(f"Something went wrong: {error!r}. Your work is still here; save it to be safe.")

    sys.excepthook = show_fault
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs while Qt waits; autosave has the work
    return application.exec()
