"""The pool of threads that all kernels share.

Kernels release the GIL and are spread over a plain pool. Numba's own threading would abort or deadlock, depending on
the layer installed, when two threads call it at once, and the window does that all the time.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from scenetune.errors import ScenetuneError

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


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For work that is one share of something larger, and should not be spread again."""
    before, _local.is_share = getattr(_local, "is_share", False), True
    try:
        yield
    finally:
        _local.is_share = before


def _helper_count() -> int:
    return 0 if getattr(_local, "is_share", False) else thread_count() - 1


def map_threaded[Item, Outcome](work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`map` in order, over the pool. The caller works too, so it never queues behind another caller's items."""
    helpers = min(_helper_count(), len(items) - 1)
    if helpers <= 0:
        return [work(item) for item in items]
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(len(items)))

    def drain() -> None:
        try:
            with on_one_thread():
                for index in waiting:
                    outcomes[index] = work(items[index])
        finally:
            for _ in waiting:  # after an error, the other threads stop early
                pass

    futures = [_pool(thread_count() - 1, os.getpid()).submit(drain) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    return [outcomes[index] for index in range(len(items))]


def stream_threaded[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterator[Item], ahead: int
) -> Generator[Outcome]:
    """As `map_threaded`, for items that come one after another, with at most `ahead` outcomes held.

    The threads take turns to draw an item, so that work is shared too. Once it is closed, none is drawn.
    """
    coming: deque[Future[Outcome]] = deque()
    unclaimed: deque[Future[Outcome]] = deque()
    drawing, helpers = threading.Lock(), _helper_count()

    def take_one() -> bool:
        outcome = None
        try:
            with drawing:
                if not unclaimed:
                    return False
                outcome = unclaimed.popleft()
                item = next(items)
            with on_one_thread():
                outcome.set_result(work(item))
        except BaseException as error:
            if outcome and not outcome.done():
                outcome.set_exception(error)
            if not isinstance(error, Exception):
                raise
        return True

    try:
        while True:
            while len(coming) < ahead:
                coming.append(Future())
                unclaimed.append(coming[-1])
                if helpers:
                    _pool(helpers, os.getpid()).submit(take_one)
            while not coming[0].done() and take_one():
                pass
            if isinstance(coming[0].exception(), StopIteration):
                return
            yield coming.popleft().result()
    finally:
        with drawing:
            unclaimed.clear()
