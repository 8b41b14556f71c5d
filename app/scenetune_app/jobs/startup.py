"""Getting the kernels ready without freezing the window."""

import gc
import multiprocessing
import threading
from importlib import import_module

from scenetune_app.jobs.worker import Job

_loaded = threading.Event()


def load_kernels() -> Job[bool]:
    """Compiling holds the GIL for seconds on end, so a child process does it and this one reads Numba's cache."""
    if not _loaded.is_set():
        child = multiprocessing.get_context("spawn").Process(target=_warm_up, daemon=True)
        child.start()
        try:
            for module in ("shapely", "scenetune_app.jobs.engine"):
                import_module(module)
                yield None
            while child.is_alive():
                child.join(0.02)
                yield None
        finally:
            child.kill()
            child.join()
        _warm_up()  # if the child failed, this raises the same error where it can be shown
        gc.freeze()  # or every full collection would walk all that was just imported
        _loaded.set()
    yield True


def _warm_up() -> None:
    from scenetune.pipeline import warm_up

    warm_up()
