"""A thread with one waiting slot."""

import logging
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from scenetune.errors import ScenetuneError
from scenetune_app.state.wording import in_window_words

type Job[Value] = Generator[Value | None]

_log = logging.getLogger(__name__)


class Worker(QObject):
    """Runs jobs, which are generators, and hands what they yield to the interface's thread.

    The newest job takes the waiting slot. The running one goes on to its next yield and that value is delivered, or a
    long drag would show nothing. Yielding None only gives the job a chance to stop.
    """

    failed = Signal(str)
    _reported = Signal(object)

    def __init__(self, task: str, parent: QObject) -> None:
        """`task` completes the sentence "Something went wrong while ..."."""
        super().__init__(parent)
        self._task = task
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=task)
        self._newest = 0
        self._cancelled = 0
        self._unfinished = 0
        self._closed = False
        self._last: Future[None] | None = None
        self._reported.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    def submit[Value](self, job: Job[Value], deliver: Callable[[Value], object]) -> None:
        if not self._closed:
            self._newest += 1
            self._unfinished += 1
            self._last = self._thread.submit(self._run, self._newest, job, deliver)

    def cancel(self) -> None:
        """Stop at the next yield, and deliver nothing more of the jobs so far."""
        self._cancelled = self._newest
        self._newest += 1

    def wait(self) -> None:
        """Block until the jobs so far have ended."""
        if self._last:
            self._last.result()

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._thread.shutdown()

    def _run(self, ticket: int, job: Job[Any], deliver: Callable[[Any], object]) -> None:
        try:
            with closing(job):
                while ticket == self._newest:
                    if (value := next(job)) is not None:
                        self._reported.emit((ticket, deliver, value))
        except StopIteration:
            pass
        except ScenetuneError as error:
            self._reported.emit((ticket, self.failed.emit, in_window_words(error)))
        except Exception as error:
            _log.exception("Failed while %s", self._task)
            message = f"Something went wrong while {self._task}: {error!r}. Your work is unchanged."
            self._reported.emit((ticket, self.failed.emit, message))
        finally:
            self._reported.emit(None)

    def _call(self, report: tuple[int, Callable[[Any], object], Any] | None) -> None:
        if report is None:
            self._unfinished -= 1
            return
        ticket, deliver, value = report
        if ticket > self._cancelled:
            deliver(value)
