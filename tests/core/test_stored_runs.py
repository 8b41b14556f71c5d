"""A run from stored windows gives what a fresh one does, whatever has happened since they were stored."""

import multiprocessing
import os
import random
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import get_args

import cv2
import pytest

from scenetune import Detections, Detector, Pipeline, Scene, ScenetuneError, open_video
from scenetune.analysis import chunk
from scenetune.analysis.cache import cache_folder
from scenetune.analysis.running import ClipRun
from scenetune.scene import reference
from scenetune.scene.fields import Settings
from scenetune_resources import DEMO_CLIP

FRAMES = 5
START = Scene().edit({"scan.upscale": 1.4, "scan.scale_step": 1.1, "output.min_score": 0})


@pytest.fixture(scope="module")
def images():
    with open_video(DEMO_CLIP) as video:
        return [frame.image[140:300, 300:460] for frame in islice(video, FRAMES)]


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch, images):
    monkeypatch.chdir(tmp_path)
    Path("clip").mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(f"clip/{number}.bmp", image)


def fresh(scene):
    pipeline = Pipeline(scene)
    return Detections.concatenate(
        [pipeline.process(frame.image, frame.time).detections for frame in open_video("clip")]
    )


def through_the_store(scene):
    """The boxes, and how many frames were scanned for them."""
    run = ClipRun(open_video("clip"), scene)
    return Detections.concatenate([step.detections for step in run.steps(range(FRAMES))]), run.scanned


def random_values(block, noise, prefix=""):
    """For every switch, choice and number of a scene, another value."""
    for name, field in type(block).model_fields.items():
        value = getattr(block, name)
        choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
        if isinstance(value, Settings):
            yield from random_values(value, noise, f"{prefix}{name}.")
        elif isinstance(value, bool):
            yield prefix + name, not value
        elif choices:
            yield prefix + name, noise.choice(choices)
        elif isinstance(value, int | float) and field.metadata:
            low, high = field.metadata[0].ge, field.metadata[1].le
            moved = value + noise.choice([-1, 1]) * noise.uniform(0.2, 0.5) * (abs(value) or 1)
            yield prefix + name, type(value)(min(max(moved, low), high))


@pytest.mark.parametrize("seed", range(3))
def test_stored_equals_fresh_after_random_edits(images, seed):
    noise = random.Random(seed)
    scene, outcomes = START, []
    for _ in range(14):
        edits = list(random_values(START, noise))
        left = noise.uniform(0, 0.7)
        edits += [("zones", [{"points": [(left, 0), (left + 0.3, 0), (left, 1)]}])] * 5
        edits += [("reference_picture", reference.encode(noise.choice(images)))] * 5
        with suppress(ScenetuneError):
            scene = scene.edit(dict(noise.sample(edits, 4)) | {"output.min_score": 0, "outside.required": False})
        boxes, scanned = through_the_store(scene)
        assert boxes == fresh(scene), scene
        outcomes.append((len(boxes), scanned))
    assert {scanned for count, scanned in outcomes if count} == {0, FRAMES}


def test_every_scan_setting_has_windows_of_its_own():
    filtered = START.edit({"scan.preprocessing.enabled": True})
    through_the_store(filtered)
    for path, value in random_values(filtered.scan, random.Random(0), "scan."):
        scene = filtered.edit({path: value})
        assert through_the_store(scene)[0] == fresh(scene), path


def test_changed_footage_is_scanned_again_even_with_its_size_and_date_kept(images):
    before, _ = through_the_store(START)
    status = Path("clip/2.bmp").stat()
    cv2.imwrite("clip/2.bmp", images[2][:, ::-1])
    os.utime("clip/2.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert through_the_store(START) == (fresh(START), FRAMES)
    assert fresh(START) != before


def test_a_model_that_changed_under_its_name_is_scanned_with_again():
    model, scene = Detector.load("person").model, START.edit({"scan.body_model": "own.npz"})
    model.save("own.npz")
    before, _ = through_the_store(scene)
    replace(model, weights=model.weights * 1.1).save("own.npz")
    assert through_the_store(scene) == (fresh(scene), FRAMES)
    assert fresh(scene) != before


@pytest.mark.parametrize("fault", ["outdated", "damaged"])
def test_unusable_windows_are_rebuilt(monkeypatch, fault):
    expected, _ = through_the_store(START)
    if fault == "outdated":
        monkeypatch.setattr(chunk, "FORMAT_VERSION", chunk.FORMAT_VERSION + 1)
    else:
        (file,) = cache_folder().glob("*/*")
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)
    assert [through_the_store(START) for _ in range(2)] == [(expected, FRAMES), (expected, 0)]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="new processes start slowly")
def test_copies_of_the_program_share_their_windows():
    expected, context = fresh(START), multiprocessing.get_context("fork")
    together = context.Barrier(3)

    def scan(frames):
        together.wait()
        list(ClipRun(open_video("clip"), START).steps(frames))

    copies = [context.Process(target=scan, args=(frames,)) for frames in (range(3), range(1, 4), range(2, FRAMES))]
    for copy in copies:
        copy.start()
    for copy in copies:
        copy.join()
    assert [copy.exitcode for copy in copies] == [0, 0, 0]
    assert through_the_store(START) == (expected, 0)
