"""The window and the command line are one pipeline."""

import json
import subprocess
import sys

import numpy as np

from scenetune import Scene
from scenetune.detections import overlaps
from scenetune_app.state.preferences import Paths
from scenetune_resources import DEMO_CLIP, DEMO_SCENE


def test_a_polygon_drawn_in_the_window_gives_the_same_boxes_in_run_on_every_frame(launch, tmp_path):
    scene_path, result_path = tmp_path / "campus.scene.json", tmp_path / "boxes.jsonl"
    quick = {"scan.upscale": 1.3, "scan.scale_step": 1.1, "reference_size": None, "output.min_score": 0.3}
    Scene.load(DEMO_SCENE).edit(quick).save(scene_path)
    user = launch(Paths(DEMO_CLIP, scene_path))
    user.go_to(70)
    unwanted = user.boxes.xyxy[:1]

    user.exclude(unwanted[0])
    assert overlaps(unwanted, user.boxes.xyxy).max(initial=0) < 0.5
    user.keys("Ctrl+S")
    assert Scene.load(scene_path) == user.scene
    assert user.scene.reference_size == (768, 576)

    program = "from scenetune_app.launch import main; main()"
    arguments = ["run", DEMO_CLIP, "--scene", scene_path, "-o", result_path, "--no-cache"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    lines = [json.loads(line) for line in result_path.read_text().splitlines()]
    assert len(lines) == 150
    user.keys("Esc", "Home")
    user.settle()
    for frame, line in enumerate(lines):
        user.wait(lambda frame=frame: user.bench.results.shot.frame == frame and user.bench.results.preview.exact)
        written = line["detections"]
        assert user.boxes.ids.tolist() == [box["id"] for box in written]
        np.testing.assert_allclose(user.boxes.xyxy, np.reshape([box["xyxy"] for box in written], (-1, 4)), atol=0.006)
        np.testing.assert_allclose(user.boxes.scores, [box["score"] for box in written], atol=1e-6)
        user.keys("Right")
    assert sum(len(line["detections"]) for line in lines) > 150
    assert not user.errors


def test_the_whole_clip_equals_the_library_pipeline(user, library_boxes):
    assert len(library_boxes) > 48
    assert user.bench.results.summary.results.detections == library_boxes


def test_undoing_every_kind_of_edit_restores_the_work_and_its_results(user, library_boxes):
    before = user.bench.document.work
    user.exclude(user.boxes.xyxy[0])
    user.type_into(user.page("detect").form.editors["thresholds.body"].box, -0.2)
    user.page("labels")
    user.drag((20, 300), (60, 400))
    user.keys("C")
    after = user.bench.document.work
    assert user.undo_steps == 4

    user.keys(*["Ctrl+Z"] * 4)
    user.settle()
    assert user.bench.document.work == before
    assert user.bench.results.summary.results.detections == library_boxes
    assert "\N{BULLET}" not in user.window.windowTitle()
    user.keys("Ctrl+Y", "Ctrl+Y", "Ctrl+Shift+Z", "Ctrl+Shift+Z")
    assert user.bench.document.work == after
    assert "\N{BULLET}" in user.window.windowTitle()
