import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from scenetune import Detections
from scenetune.analysis.cache import cache_folder, cache_size
from scenetune.analysis.store import WindowStore
from scenetune.detect.geometry import Geometry
from scenetune.pipeline.windows import Layout, Windows

LAYOUT = Layout((160, 96), 1.0, 1.05, -0.8, Geometry((64, 128), (16, 16, 48, 112), (16, 16, 48, 112)), None)
LENGTH = 300
CLIP = range(LENGTH)


@dataclass
class Clip:
    fingerprint: str

    def __len__(self):
        return LENGTH


def new_store(content="clip", key="scan", **settings):
    return WindowStore(Clip(content), SimpleNamespace(key=key, layout=LAYOUT), **settings)


def scanned(frames):
    """Made-up windows that depend only on the frame. Some frames have none."""

    def one(frame):
        noise = np.random.default_rng(frame)
        body, part = (
            Detections(noise.random((n, 4)), noise.random(n), frame, descriptors=noise.integers(0, 256, (n, 9), "u1"))
            for n in (frame % 5 * 20, frame % 3)
        )
        return Windows(LAYOUT, range(frame, frame + 1), np.array([frame / 25]), noise.random((1, 2)), body, part)

    return Windows.concatenate([one(frame) for frame in frames])


def assert_holds(store, frames):
    stored, fresh = store.get(frames), scanned(frames)
    assert (stored.frames, stored.layout, stored.body, stored.part) == (frames, LAYOUT, fresh.body, fresh.part)
    assert np.array_equal(stored.body.descriptors, fresh.body.descriptors)
    assert np.array_equal(stored.times, fresh.times)
    assert np.array_equal(stored.scan_seconds, fresh.scan_seconds)


def assert_honest(store):
    for frame in CLIP:
        if store.has(frame):
            assert_holds(store, range(frame, frame + 1))
        else:
            assert store.get(range(frame, frame + 1)) is None


def test_frames_added_by_threads_in_any_order_come_back_exactly_after_reopening():
    store = new_store(memory_limit=100_000)
    runs = [range(start, min(start + 3, LENGTH)) for start in random.Random(0).sample(range(0, LENGTH, 2), 150)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda frames: store.add(scanned(frames)), runs))
    assert_holds(store, CLIP)
    store.flush()
    assert_holds(new_store(), CLIP)
    assert_holds(new_store(), range(31, 70))
    assert len(list(cache_folder().glob("*/*"))) == 10


def test_a_gap_gives_nothing_and_another_video_or_scan_shares_nothing():
    store = new_store()
    store.add(scanned(range(3, 40)))
    store.flush()
    assert np.flatnonzero(new_store().stored_mask()).tolist() == list(range(3, 40))
    assert [store.has(frame) for frame in (-1, 2, 3, 40, LENGTH)] == [False, False, True, False, False]
    assert store.get(range(3, 41)) is None
    for other in (new_store(content="other"), new_store(key="other"), new_store(persistent=False)):
        assert not other.stored_mask().any()


def test_two_writers_of_one_chunk_lose_nothing():
    first, second = new_store(), new_store()
    first.add(scanned(range(10)))
    second.add(scanned(range(5, 20)))
    first.flush()
    second.flush()
    reader = new_store()
    second.add(scanned(range(20, 25)))
    second.flush()  # replaces the files that the reader has listed
    assert_holds(reader, range(20))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:5000], lambda data: data[:999] + b"noise" + data[1004:]]
)
def test_a_damaged_chunk_is_forgotten_and_rebuilt(damage):
    new_store().add(scanned(range(64)))
    file = min(cache_folder().glob("*/*"))
    file.write_bytes(damage(file.read_bytes()))
    store = new_store()
    assert store.get(range(64)) is None
    assert np.flatnonzero(store.stored_mask()).tolist() == list(range(32, 64))
    store.add(scanned(range(32)))
    assert_holds(new_store(), range(64))


def test_a_cache_emptied_meanwhile_turns_has_false():
    new_store().add(scanned(range(64)))
    store = new_store()
    shutil.rmtree(cache_folder())
    assert store.get(range(5)) is None
    assert not store.stored_mask().any()


def test_a_clip_larger_than_the_limits_never_claims_what_it_lost():
    store = new_store(disk_limit=200_000, memory_limit=60_000)
    store.add(scanned(CLIP))
    assert 0 < cache_size(cache_folder()) <= 200_000
    assert store.overflowed
    assert (store.has(0), store.has(LENGTH - 1)) == (False, True)
    assert_honest(store)


def test_the_least_recently_used_clip_goes_first():
    for content in "ab":
        new_store(content).add(scanned(range(32)))
    room_for_two = int(cache_size(cache_folder()) * 1.3)
    new_store("a").get(range(32))
    new_store("c", disk_limit=room_for_two).add(scanned(range(32)))
    assert [new_store(content).has(0) for content in "abc"] == [True, False, True]


def test_an_unwritable_cache_leaves_the_memory_working(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SCENETUNE_HOME", str(tmp_path / "file"))
    store = new_store(memory_limit=150_000)
    store.add(scanned(CLIP))
    store.flush()
    assert (store.has(0), store.has(LENGTH - 1)) == (False, True)
    assert_honest(store)
