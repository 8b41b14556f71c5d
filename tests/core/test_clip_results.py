"""Whole-clip results, previews, differences and surveys, on windows written by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from made_windows import BARE, LAYOUT, window, windows_of
from scenetune import Detections, ScenetuneError
from scenetune.analysis import clip_results, survey
from scenetune.analysis.clip_results import ClipResults
from scenetune.analysis.differences import compare
from scenetune.analysis.preview import Effort, Previewer
from scenetune.analysis.store import WindowStore
from scenetune.pipeline import run_blocks

FRAMES = 150
SCENE = BARE.edit({"streaks.enabled": True, "streaks.score_memory": 0.9, "streaks.max_gap": 3})


class BlankVideo:
    fingerprint = "blank"

    def __len__(self):
        return FRAMES


def store_of(windows, stored=range(FRAMES)):
    store = WindowStore(BlankVideo(), SimpleNamespace(key="made", layout=LAYOUT), persistent=False)
    store.add(windows.in_frames(stored))
    return store


@pytest.fixture(scope="module")
def windows():
    """Two people who walk with uneven scores and are missed now and then, and one who comes and goes."""
    random = np.random.default_rng(1)
    walkers = [
        window(left + 2 * frame, 100, random.uniform(0.5, 2), frame=frame, look=look)
        for frame in range(FRAMES)
        for look, left in enumerate((50, 400))
        if random.random() > 0.1
    ]
    visitor = [window(800, 300, frame=frame, look=3) for frame in range(FRAMES) if frame % 20 < 8]
    return windows_of(walkers + visitor, frames=FRAMES)


@pytest.fixture
def results(windows):
    return list(ClipResults(SCENE).extend(store_of(windows), FRAMES))[-1]


def test_results_that_grow_with_the_scan_equal_one_run(windows, results):
    store = store_of(windows, range(37))
    partial = list(ClipResults(SCENE).extend(store, 37))[-1]
    assert list(partial.extend(store, FRAMES)) == []
    store.add(windows)
    whole = run_blocks(windows, SCENE)[0]
    assert list(partial.extend(store, FRAMES))[-1].detections == results.detections == whole.detections
    assert results.scored(np.array([5, 70, 900])) == whole.final.boxes[np.isin(whole.final.boxes.frames, (5, 70))]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_batches_on_any_number_of_threads_equal_one_run_and_end_at_an_error(windows, monkeypatch, threads):
    def fail_midway(batch, *arguments, **options):
        if 70 in batch.frames:
            raise ScenetuneError("Too many pairs.")
        return run_blocks(batch, *arguments, **options)

    monkeypatch.setattr("scenetune.threads._chosen_count", threads)
    monkeypatch.setattr(clip_results, "BATCH_FRAMES", 10)
    whole, store = run_blocks(windows, SCENE)[0].detections, store_of(windows)
    assert list(ClipResults(SCENE).extend(store, FRAMES))[-1].detections == whole
    monkeypatch.setattr(clip_results, "run_blocks", fail_midway)
    reached = []
    with pytest.raises(ScenetuneError, match="Too many pairs"):
        reached.extend(ClipResults(SCENE).extend(store, FRAMES))
    assert 60 < reached[-1].frame_count <= 70
    assert reached[-1].detections == whole.in_frames(range(reached[-1].frame_count))


def test_a_preview_that_calls_itself_exact_equals_a_run_from_the_first_frame(windows, results):
    other = SCENE.edit({"thresholds.body": 0.7})
    truth = {scene: run_blocks(windows, scene)[0].detections for scene in (SCENE, other)}
    previewer, random, frame, provisional = Previewer(store_of(windows)), np.random.default_rng(2), 0, 0
    for _ in range(150):
        frame = int(np.clip(frame + random.choice([0, 1, 1, -1, 9, -50, 45]), 0, FRAMES - 1))
        scene, effort = other if random.random() < 0.3 else SCENE, Effort(random.choice([0, 0, 0, 0, 1, 2]))
        preview = previewer.preview(frame, scene, results, effort)
        assert preview.exact or not (effort >= Effort.EXACT and scene is SCENE)
        assert preview.warm or effort < Effort.WARM
        if preview.exact:
            assert preview.detections == truth[scene].on_frame(frame)
            assert preview.trails == truth[scene].in_frames(range(frame - 39, frame + 1))
        else:
            provisional += preview.detections != truth[scene].on_frame(frame)
    assert provisional > 10


@pytest.mark.parametrize("checkpoint", [100, 125])
def test_streaks_keep_their_ids_through_an_edit(windows, checkpoint):
    store = store_of(windows)
    results = list(list(ClipResults(SCENE).extend(store, checkpoint))[-1].extend(store, FRAMES))[-1]
    previewer = Previewer(store)
    before = previewer.preview(125, SCENE, results, Effort.EXACT)
    after = previewer.preview(125, SCENE.edit({"output.half_strength": 2}), results)
    assert not after.exact
    assert after.detections.ids.tolist() == before.detections.ids.tolist()
    assert before.detections.ids.max() > 5


@pytest.mark.parametrize(("copies", "replayed"), [(1, 4), (3000, 1)])
def test_an_edit_in_a_crowd_replays_fewer_frames_and_keeps_the_ids(windows, copies, replayed):
    body = windows.body
    crowded = replace(windows, body=body[np.arange(len(body)).repeat(np.where(body.frames == 125, copies, 1))])
    store = store_of(crowded)
    previewer = Previewer(store)
    before = previewer.preview(125, SCENE, list(ClipResults(SCENE).extend(store, FRAMES))[-1], Effort.EXACT)
    after = previewer.preview(125, SCENE.edit({"output.half_strength": 2}), None)
    assert len(after.trace.windows.frames) == replayed
    assert after.detections.ids.tolist() == before.detections.ids.tolist() != []


@pytest.mark.parametrize("has_results", [True, False])
def test_a_warm_preview_shows_an_edit_that_the_streaks_memory_would_hide(windows, results, has_results):
    weakened = SCENE.edit({"scaling": {"enabled": True, "form": "ramp", "tau": 0.2, "theta": 0}})
    truth = np.sort(run_blocks(windows, weakened)[0].detections.on_frame(125).scores)
    previewer, known = Previewer(store_of(windows)), results if has_results else None
    before = previewer.preview(125, SCENE, results, Effort.EXACT)
    quick, warm = (previewer.preview(125, weakened, known, effort) for effort in (Effort.QUICK, Effort.WARM))
    assert (quick.warm, warm.warm, warm.exact) == (False, True, False)
    assert abs(np.sort(quick.detections.scores) - truth).max() > 0.2
    assert np.sort(warm.detections.scores) == pytest.approx(truth, abs=0.06)
    if has_results:
        assert {*warm.detections.ids} == {*before.detections.ids}
    stepped = previewer.preview(126, weakened, known)
    assert stepped.warm
    assert {*stepped.detections.ids} == {*warm.detections.ids}


def test_a_preview_uses_only_the_frames_that_are_scanned(windows):
    previewer = Previewer(store_of(windows, range(98, 101)))
    assert previewer.preview(101, SCENE, None) is None
    assert previewer.preview(100, SCENE, None).trace.windows.frames == range(98, 101)
    previewer.store.add(windows.in_frames(range(101, 103)))
    previewer.store.add(windows.in_frames(range(104, 106)))
    for effort in Effort:
        assert previewer.preview(105, SCENE, None, effort).trace.windows.frames == range(104, 106)


def test_a_difference_counts_boxes_and_frames_and_ignores_small_shifts():
    here, shifted, there = [0, 0, 10, 20], [1, 0, 11, 20], [50, 0, 60, 20]
    before = Detections([here, there, here, here, there], frames=[0, 0, 1, 1, 2])
    after = Detections([shifted, here, here], frames=[0, 1, 5])
    difference = compare(before, after, people=Detections([there], frames=2))
    assert difference.frames.tolist() == [0, 1, 2, 5]
    assert difference.describe() == (
        "Removes 3 boxes on 3 frames, 1 of them on labelled people. "
        "Adds 1 box on 1 frame, none of them on labelled people."
    )
    assert compare(Detections(), after).describe() == "Removes nothing. Adds 3 boxes on 3 frames."


def test_the_survey_finds_parts_outside_the_fusion_window_even_with_fusion_off():
    made = windows_of([window(100, 100, 2)], [window(110, 95, 3, scale=0.8), window(80, 120, 1), window(700, 100)])
    found = survey.part_offsets(made, BARE)
    assert found.offsets == pytest.approx(np.array([[0.2, -0.05, 0.8], [-0.4, 0.2, 1]]))
    assert found.weights == pytest.approx([6, 2])
