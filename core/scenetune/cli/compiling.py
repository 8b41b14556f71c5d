"""The first run on a machine, when the kernels are compiled."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from numba.core import event

from scenetune.threads import thread_count

LINE_EVERY = 4.0  # seconds
_HELPER = [sys.executable, "-P", "-c", "from scenetune.pipeline.warming import warm_up_blocks; warm_up_blocks()"]


class _Compilation(event.Listener):  # type: ignore[misc]
    """Numba compiles one function at a time, so this needs no lock."""

    def __init__(self, say: Callable[[str], None], runs_blocks: bool) -> None:
        self._say, self._count, self._last_line = say, 0, 0.0
        self._shares_work = runs_blocks and thread_count() > 1 and not getattr(sys, "frozen", False)
        self.helper: subprocess.Popen[bytes] | None = None

    def on_start(self, _: Any) -> None:
        if not self._last_line:
            self._say("Compiling for this processor. It adds about 15 seconds to this run and its timings, only once.")
            self._last_line = monotonic()
            if self._shares_work:
                silent = subprocess.DEVNULL  # if it fails, this process meets the same fault
                self.helper = subprocess.Popen(_HELPER, stdin=silent, stdout=silent, stderr=silent)

    def on_end(self, _: Any) -> None:
        self._count += 1
        if monotonic() - self._last_line >= LINE_EVERY:
            self._say(f"Compiling: {self._count} functions are done.")
            self._last_line = monotonic()


@contextmanager
def explaining_compilation(say: Callable[[str], None], runs_blocks: bool) -> Iterator[None]:
    """Says why nothing moves. While this process compiles the scan, a second one puts the blocks' kernels on disk."""
    listener = _Compilation(say, runs_blocks)
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.helper:
            listener.helper.kill()
            listener.helper.wait()
