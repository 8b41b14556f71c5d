"""Settings of the Python process that a window with busy worker threads needs."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType

_SWITCH_SECONDS = 0.0001
_M_ARENA_MAX = -8  # from glibc's malloc.h


def suit_worker_threads() -> None:
    # Each event enters Python anew, and by default would wait 5 ms for a busy worker to hand over the GIL.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc gives each thread a heap that keeps its own peak, which adds hundreds of megabytes on a long clip.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    if sys.platform == "linux":
        sys.meta_path[:] = [_LinkingFinder if each is PathFinder else each for each in sys.meta_path]


class _LinkingFinder(PathFinder):
    """Python holds the GIL while it links an extension's libraries, 75 ms for OpenCV's. A foreign call does not."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = super().find_spec(fullname, path, target)
        if spec and isinstance(spec.loader, ExtensionFileLoader):
            ctypes.CDLL(None).dlopen(os.fsencode(spec.loader.path), sys.getdlopenflags())
        return spec


@contextmanager
def collection_paused() -> Iterator[None]:
    """For loading things that stay. A full collection would walk them for 100 ms, now and each time after."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
