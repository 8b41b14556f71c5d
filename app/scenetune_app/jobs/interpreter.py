"""Settings of the Python process that a window with busy worker threads needs."""

import ctypes
import gc
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8  # from glibc's malloc.h


def suit_worker_threads() -> None:
    # Each event enters Python anew, and by default would wait 5 ms for a busy worker to hand over the GIL.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives each thread a heap that keeps its own peak, which adds hundreds of megabytes on a long clip.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def collection_paused() -> Iterator[None]:
    """For loading things that stay. A full collection would walk them for 100 ms, now and each time after."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
