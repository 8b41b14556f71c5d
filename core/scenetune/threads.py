"""The pool of threads that all kernels share.

Kernels release the GIL and are spread over a plain pool. Numba's own threading would abort or deadlock, depending on
the layer installed, when two threads call it at once, and the window does that all the time.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from scenetune.errors import ScenetuneError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_chosen_count: int | None = None
_local = threading.local()


def set_threads(count: int | None) -> None:
    """Use `count` threads for scanning and grouping. None goes back to NUMBA_NUM_THREADS, or else every core."""
    global _chosen_count
    if count is not None and count < 1:
        raise ScenetuneError(f"The number of threads must be 1 or more, not {count}.")
    _chosen_count = count


def thread_count() -> int:
    from numba import config

    return _chosen_count or int(config.NUMBA_NUM_THREADS)


@cache
def _pool(workers: int, process_id: int) -> ThreadPoolExecutor:
    """Keyed by process because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="scenetune")


def map_threaded(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`map` in order, over the pool. The caller works too, so it never queues behind another caller's items."""
    helpers = min(thread_count(), len(items)) - 1
    if helpers <= 0 or getattr(_local, "mapping", False):
        return [work(item) for item in items]
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(len(items)))

    def drain() -> None:
        _local.mapping = True
        try:
            for index in waiting:
                outcomes[index] = work(items[index])
        finally:
            _local.mapping = False
            for _ in waiting:  # after an error, the other threads stop early
                pass

    futures = [_pool(thread_count() - 1, os.getpid()).submit(drain) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    return [outcomes[index] for index in range(len(items))]
