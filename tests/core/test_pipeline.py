"""The whole pipeline on real frames."""

import cv2
import numpy as np
import pytest

from scenetune import Detections, Pipeline, Scene, open_video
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
