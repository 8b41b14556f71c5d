"""Getting the kernels ready without freezing the window."""

import multiprocessing
import threading
from collections.abc import Callable
from importlib import import_module

from scenetune_app.jobs.interpreter import collection_paused
from scenetune_app.jobs.worker import Job

_loaded = threading.Event()


class _NotCompiledError(Exception):
    pass


def load_kernels() -> Job[bool]:
    if not _loaded.is_set():
        with collection_paused():
            for module in ("shapely", "scenetune.analysis.factor_map", "scenetune_app.jobs.engine"):
                import_module(module)
                yield None
            yield from warm_without_stalling(_warm_up)
        _loaded.set()
    yield True


def warm_without_stalling(warm_up: Callable[[], None]) -> Job[bool]:
    """Compiling holds the GIL for seconds on end, so a child process does it and this one only reads Numba's cache."""
    if not _load_from_cache(warm_up):
        yield from _compile_in_child(warm_up)
        warm_up()  # if the child failed, this raises the same error where it can be shown


def _load_from_cache(warm_up: Callable[[], None]) -> bool:
    from numba.core import event

    asker, at_launch = threading.current_thread(), not _loaded.is_set()

    class Refusal(event.Listener):  # type: ignore[misc]
        def on_start(self, compilation: object) -> None:
            if at_launch or threading.current_thread() is asker:  # later, other jobs may be compiling
                raise _NotCompiledError

        def on_end(self, compilation: object) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Refusal()):
            warm_up()
    except _NotCompiledError:
        return False
    return True


def _compile_in_child(warm_up: Callable[[], None]) -> Job[bool]:
    child = multiprocessing.get_context("spawn").Process(target=warm_up, daemon=True)
    child.start()
    try:
        while child.is_alive():
            child.join(0.02)
            yield None
    finally:
        child.kill()
        child.join()


def _warm_up() -> None:
    from scenetune.pipeline import warm_up

    warm_up()
