import itertools
import threading
from contextlib import closing

import pytest

from scenetune import set_threads
from scenetune.threads import stream_threaded


@pytest.fixture(params=[1, 2, 5], autouse=True)
def threads(request):
    set_threads(request.param)
    yield request.param
    set_threads(None)


def test_a_stream_keeps_its_order_when_later_items_finish_first(threads):
    second_done = threading.Event()

    def work(item):
        if item == 0 and threads > 1:
            assert second_done.wait(30)
        second_done.set()
        return item * item

    assert list(stream_threaded(work, iter(range(50)), 4)) == [item * item for item in range(50)]


def test_a_stream_draws_only_so_far_ahead_and_nothing_once_closed():
    source = itertools.count()
    with closing(stream_threaded(str, source, 3)) as stream:
        assert [next(stream), next(stream)] == ["0", "1"]
    drawn = next(source)
    assert drawn <= 4
    assert list(stream_threaded(str, iter(range(20)), 3))  # the pool has now passed what was queued
    assert next(source) == drawn + 1


@pytest.mark.parametrize("in_source", [False, True])
def test_an_error_comes_after_everything_before_it(in_source):
    def checked(item):
        if item == 7:
            raise ValueError("seven")
        return item

    work, items = (int, map(checked, range(20))) if in_source else (checked, iter(range(20)))
    stream = stream_threaded(work, items, 4)
    assert list(itertools.islice(stream, 7)) == list(range(7))
    with pytest.raises(ValueError, match="seven"):
        next(stream)
