"""The whole pipeline on real frames."""

import gc
from dataclasses import replace

import cv2
import numpy as np
import pytest

from scenetune import Detections, Pipeline, Scene, open_video, set_threads
from scenetune.analysis.running import ClipRun
from scenetune.detect.maps import MapValues
from scenetune.detections import overlaps
from scenetune.pipeline import Scanner, run_blocks
from scenetune.pipeline.preprocess import preprocess
from scenetune.pipeline.trace import BLOCKS
from scenetune.pipeline.windows import Windows
from scenetune.scene.scan import Preprocessing
from scenetune_resources import DEMO_CLIP, DEMO_SCENE

FRAMES = range(88, 104)


@pytest.fixture(scope="module")
def demo():
    return Scene.load(DEMO_SCENE)


@pytest.fixture(scope="module")
def frames():
    return list(open_video(DEMO_CLIP).frames(FRAMES))


@pytest.fixture(scope="module")
def windows(demo, frames):
    scanner = Scanner(demo, (768, 576))
    return Windows.concatenate([scanner.scan(frame.image, frame.index, frame.time) for frame in frames])


def test_the_demo_clip_is_small_and_credited():
    assert DEMO_CLIP.stat().st_size <= 2_000_000
    assert "PETS 2009" in (DEMO_CLIP.parent / "CREDIT.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("block", ["scaling", "fusion", "streaks", "zones.0"])
def test_each_block_of_the_demo_scene_changes_the_reported_boxes(demo, windows, block):
    assert demo.get(f"{block}.enabled")
    on, off = (run_blocks(windows, scene)[0].detections for scene in (demo, demo.edit({f"{block}.enabled": False})))
    assert len(on) != len(off) or overlaps(on.xyxy, off.xyxy).max(axis=1).min() < 0.95


def test_frame_by_frame_equals_any_batching(demo, windows, frames):
    whole = run_blocks(windows, demo)[0].detections
    first, state = run_blocks(windows.in_frames(FRAMES[:5]), demo)
    rest, _ = run_blocks(windows.in_frames(FRAMES[5:]), demo, state)
    assert Detections.concatenate([first.detections, rest.detections]) == whole
    pipeline = Pipeline(demo)
    for frame in frames[:4]:
        assert pipeline.process(frame.image).detections.replace(frames=frame.index) == whole.on_frame(frame.index)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("preset", [None, "classic", "paper"])
def test_the_order_of_windows_changes_no_box(demo, windows, frames, preset, seed):
    def shuffled(boxes):
        return boxes[np.lexsort((random.random(len(boxes)), boxes.frames))]

    def boxes_of(given):
        return run_blocks(given, scene, image_of=lambda number: frames[number - FRAMES.start].image)[0].detections

    random, scene = np.random.default_rng(seed), Scene.preset(preset) if preset else demo
    expected = boxes_of(windows)
    found = boxes_of(replace(windows, body=shuffled(windows.body), part=shuffled(windows.part)))
    assert len(expected) > 3 * len(FRAMES)
    assert (found.frames.tolist(), found.ids.tolist()) == (expected.frames.tolist(), expected.ids.tolist())
    assert found.xyxy == pytest.approx(expected.xyxy, abs=0.1)  # sums round differently
    assert found.scores == pytest.approx(expected.scores, abs=1e-3)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_number_of_threads_changes_no_box(demo, windows, count):
    set_threads(count)
    try:
        steps = list(ClipRun(open_video(DEMO_CLIP), demo, use_store=False).steps(FRAMES))
    finally:
        set_threads(None)
    assert Detections.concatenate([step.detections for step in steps]) == run_blocks(windows, demo)[0].detections


def test_a_frame_leaves_no_feature_maps_for_the_garbage_collector(demo, frames):
    pipeline = Pipeline(demo)
    pipeline.process(frames[0].image)
    gc.collect()
    gc.disable()
    try:
        pipeline.process(frames[1].image)
        assert not any(type(each) is MapValues for each in gc.get_objects())
    finally:
        gc.enable()


def test_opencl_gives_the_cpus_boxes(demo, windows, opencl_device):
    cpu, opencl = (run_blocks(windows, demo, device=device)[0].detections for device in ("cpu", "opencl"))
    assert opencl_device.fault is None
    assert np.array_equal(cpu.frames, opencl.frames)
    assert opencl.xyxy == pytest.approx(cpu.xyxy, abs=0.3)


def test_a_substream_finds_the_same_people(demo, frames):
    main = Pipeline(demo).process(frames[0].image).detections
    small = cv2.resize(frames[0].image, (512, 384), interpolation=cv2.INTER_AREA)
    sub = Pipeline(demo).process(small).detections
    assert overlaps(main.xyxy[:3], sub.xyxy * 1.5).max(axis=1).min() > 0.8


@pytest.mark.parametrize("preset", ["default", "classic", "paper"])
def test_every_preset_finds_a_person_and_times_every_block(preset):
    image = open_video(DEMO_CLIP)[0].image[140:300, 320:540]
    result = Pipeline(Scene.preset(preset).edit({"scan.upscale": 2})).process(image)
    # Model-labelled: the man in black, whole and clear of the others.
    assert overlaps(result.detections.xyxy, np.array([[28, 60, 58, 137]])).max() > 0.5
    assert tuple(result.timings) == BLOCKS
    assert result.timings["detect"] > 0
    assert ((result.detections.scores >= 0) & (result.detections.scores <= 1)).all()


@pytest.mark.parametrize("shape", [(1, 1, 3), (8, 8), (200, 200, 3)])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_tiny_or_blank_frame_has_no_boxes(preset, shape):
    pipeline = Pipeline(Scene.preset(preset).edit({"scan.upscale": 1}))
    for _ in range(2):
        assert pipeline.process(np.full(shape, 90, np.uint8)).detections.xyxy.shape == (0, 4)


def test_preprocessing_removes_noise_and_raises_contrast():
    dull = np.random.default_rng(0).normal(100, 5, (256, 256, 3)).astype(np.uint8)
    assert preprocess(dull, Preprocessing(denoise=2)) is dull
    assert preprocess(dull, Preprocessing(enabled=True, denoise=2, contrast=0)).std() < 1.5
    assert preprocess(dull, Preprocessing(enabled=True, contrast=4)).std() > 10
