"""Another detector's boxes in the window."""

import json
from pathlib import Path

import numpy as np
import pytest

from made_footage import write_clip
from made_models import constant_model
from scenetune import Scene, open_video
from scenetune.analysis.box_sources import open_boxes
from scenetune.analysis.running import ClipRun
from scenetune.detections import Detections
from scenetune.formats.detection_files import DetectionFiles
from scenetune_app import application
from scenetune_app import launch as program
from scenetune_app.state.preferences import Paths

FRAMES = 24
LEFTS = {"car": 10, "person": 10, "van": 90, "cab": 14}


@pytest.fixture
def clip(tmp_path):
    return Path(write_clip(tmp_path / "yard.mp4", numbers=range(FRAMES)))


def table(path, kinds=("car", "van"), frames=FRAMES, unit=(1, 1)):
    rows = [
        ",".join(map(str, [frame, *np.divide([LEFTS[kind] + frame, 30, LEFTS[kind] + frame + 20, 80], unit * 2)]))
        + f",0.9,{kind}"
        for frame in range(frames)
        for kind in kinds
    ]
    path.write_text("\n".join(["frame,x1,y1,x2,y2,score,class", *rows]))
    return path


def first_left(user):
    user.settle()
    boxes = user.bench.results.summary.results.detections
    return round(float(boxes.xyxy[0, 0] - boxes.frames[0]))


def test_dropped_detections_ask_for_a_class_and_equal_a_run(launch, clip, tmp_path):
    user, detections = launch(), table(tmp_path / "det.csv")
    asked = user.will_fill({"Class": "van"})
    user.drop(clip, detections)
    assert "several classes" in asked[0]
    assert first_left(user) == pytest.approx(90, abs=3)
    user.press(user.page("compare").classic)
    user.settle()
    assert user.bench.results.summary.pinned.detections.xyxy[0, 0] == pytest.approx(90, abs=3)  # the same class
    user.page("detect")
    with open_video(clip) as video:
        run = ClipRun(
            video, user.scene, use_store=False, source=open_boxes(user.scene, video, DetectionFiles(detections))
        )
        expected = Detections.concatenate([step.detections for step in run.steps(range(FRAMES))])
    shown = user.bench.results.summary.results.detections
    for column in ("xyxy", "scores", "frames", "ids"):
        assert np.array_equal(getattr(shown, column), getattr(expected, column))

    user.activate()
    page = user.page("detect")
    assert not page.form.editors["scan.upscale"].isVisible()
    assert page.form.editors["outside.min_score"].isVisible()
    user.choose(page.source.classes["outside.body_class"], "car")
    assert first_left(user) == pytest.approx(10, abs=3)
    user.keys("Ctrl+Z")
    assert first_left(user) == pytest.approx(90, abs=3)
    user.bench.document.edit({"scan.upscale": 1.0}, "Keep the scan small")
    user.press(page.source.own)
    user.settle()
    assert not user.bench.results.layout.outside
    assert page.form.editors["scan.upscale"].isVisible()
    assert not user.errors


def test_parts_and_sizes_are_remembered_with_the_clip_and_after_a_crash(launch, clip, tmp_path):
    fractions = table(tmp_path / "a.csv", ["person"], unit=(160, 96))
    parts = table(tmp_path / "b.csv", ["cab"], unit=(160, 96))
    user = launch()
    user.will_fill({})
    user.window.files.open(Paths(clip, detections=DetectionFiles(fractions)))
    user.settle()
    user.activate()
    user.next_file(parts)
    user.press(user.page("detect").source.parts)
    user.settle()
    assert user.bench.results.layout.part is not None
    wanted = DetectionFiles(fractions, parts, None, (1, 1))
    user.draw_polygon((120, 5), (150, 5), (150, 25))
    user.wait(lambda: not user.window.autosave.busy)
    user.window.autosave._folder.release()

    for opener in (lambda window: window.welcome.recent[0], lambda window: window.recovery.buttons["Recover"]):
        again = launch()
        again.press(opener(again.window))
        assert first_left(again) == pytest.approx(10, abs=4)
        assert again.window.files.paths.detections == wanted
        again.window.files.may_drop = lambda *kinds: True
        again.window.close()
    assert not user.errors


def test_misfits_are_shown_and_a_bad_file_changes_nothing(launch, clip, tmp_path):
    user = launch(Paths(clip, detections=DetectionFiles(table(tmp_path / "det.csv", ["person"], frames=40))))
    assert "covers 40 frames" in user.take_error()
    assert "covers 40 frames" in user.page("detect").source.warnings.text()
    (tmp_path / "bad.jsonl").write_text("no boxes")
    user.next_file(tmp_path / "bad.jsonl")
    user.keys("Ctrl+D")
    user.settle()
    assert "bad.jsonl" in user.take_error()
    assert user.window.files.paths.detections.body.name == "det.csv"


@pytest.mark.parametrize("together", [True, False])
def test_calibration_mends_a_scene_for_another_scale_of_scores(launch, clip, tmp_path, together):
    Scene().edit({"outside.score_map": [[50, 0.1], [100, 9]]}).save(scene := tmp_path / "a.scene.json")
    detections = DetectionFiles(table(tmp_path / "det.csv", ["person"] * 3))
    user = launch(Paths(clip, scene if together else None, detections=detections))
    if not together:
        user.drop(scene)
    assert "Calibrate again" in user.take_error()
    user.patience_ms = 120_000
    user.activate()
    user.keys("Ctrl+K")
    assert first_left(user) == pytest.approx(10, abs=3)


def test_calibration_takes_the_detections_and_its_scene_then_asks_for_them(launch, clip, tmp_path):
    user = launch(Paths(clip, detections=DetectionFiles(table(tmp_path / "det.csv", ["person"]))))
    user.patience_ms = 120_000
    user.keys("Ctrl+K")
    user.settle()
    assert user.scene.outside.required
    assert not user.errors
    user.window.files.open(Paths(clip))
    user.settle()
    assert user.take_error().endswith("Open stored boxes on the Detect page.")


def test_an_onnx_model_is_dropped_in_one_undo_step(launch, clip, tmp_path):
    model = Path(constant_model(tmp_path / "m.onnx", [[[16, 20, 24, 44, 0.9, 0]]]))
    user = launch()
    user.drop(clip, model)
    user.go_to(10)
    assert len(user.boxes) == 1
    assert (user.scene.scan.body_model, user.undo_steps) == (str(model), 1)
    (tmp_path / "broken.onnx").write_text("no model")
    user.drop(tmp_path / "broken.onnx")
    assert "broken.onnx" in user.take_error()
    assert user.undo_steps == 1
    user.bench.document.edit({"scan.upscale": 1.0}, "Keep the scan small")
    user.press(user.page("detect").source.own)
    user.settle()
    assert user.scene.scan.body_model == Scene().scan.body_model


def test_the_open_command_hands_over_its_options(launch, clip, tmp_path, monkeypatch):
    boxes = [
        {"image_id": frame, "category_id": kind, "bbox": [40 * kind, 30, 20, 50], "score": 0.9}
        for frame in range(FRAMES)
        for kind in (1, 2)
    ]
    (tmp_path / "d.json").write_text(json.dumps(boxes))
    Scene().save(tmp_path / "a.scene.json")
    user = launch()
    monkeypatch.setattr(program, "_check_desktop", lambda: None)
    monkeypatch.setattr(application, "open_window", user.window.files.open)
    monkeypatch.setattr(application, "suit_worker_threads", lambda: None)
    monkeypatch.setattr(application.QApplication, "exec", lambda _: 0)
    monkeypatch.setattr(application.signal, "signal", lambda *_: None)
    monkeypatch.setattr(application.sys, "excepthook", application.sys.excepthook)
    with pytest.raises(program.typer.Exit):
        program.open_source(str(clip), tmp_path / "a.scene.json", detections=tmp_path / "d.json", body_class="2")
    user.settle()
    user.go_to(10)
    assert user.boxes.centres[:, 0] == pytest.approx([90], abs=1)
