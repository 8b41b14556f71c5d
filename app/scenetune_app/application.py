"""Starting the workbench."""

import logging
import signal
import sys
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QApplication

from scenetune.formats.detection_files import DetectionFiles
from scenetune_app.jobs.interpreter import collection_paused, suit_worker_threads
from scenetune_app.jobs.opening import Wishes
from scenetune_app.state.preferences import Paths

if TYPE_CHECKING:
    from scenetune_app.window.main_window import MainWindow


def open_window(paths: Paths, wishes: Wishes | None = None) -> MainWindow:
    """Show a window, in an application that exists already. Files and kernels load behind it."""
    from scenetune_app.window.main_window import MainWindow

    QApplication.setStyle("Fusion")
    window = MainWindow()
    window.show()
    if paths != Paths():
        window.files.open(paths, wishes)
    return window


def run_workbench(
    source: Path | None,
    scene: Path | None,
    labels: Path | None,
    detections: DetectionFiles | None = None,
    **wishes: Any,
) -> int:
    """Run the window until it is closed, and return the exit status."""
    with collection_paused():
        suit_worker_threads()  # before Qt starts threads of its own
        application = QApplication.instance() or QApplication(["scenetune"])
        application.setApplicationName("Scenetune")
        window = open_window(Paths(source, scene, labels, detections), Wishes(**wishes))

    def show_fault(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=(kind, error, traceback))
        window.errors.tell(f"Something went wrong: {error!r}. Your work is still here; save it to be safe.")

    sys.excepthook = show_fault
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs while Qt waits; autosave has the work
    return application.exec()
