import json
import shutil

import pytest

from scenetune import Scene, ScenetuneError, Zone
from scenetune.scene import preset_names
from scenetune_resources import bundled_models

TRIANGLE = [(0.1, 0.2), (1.25, 0.2), (0.5, 0.75)]


def test_a_scene_survives_its_file_with_any_name(tmp_path):
    name = 'Tür "3" [\n 1,\n 2\n] <b>'
    scene = Scene().edit({"zones": [Zone(name=name, points=TRIANGLE)], "scaling.tau": 0.1 + 0.2})
    scene.save(tmp_path / "door.scene.json")
    assert Scene.load(tmp_path / "door.scene.json") == scene
    assert hash(Scene.load(tmp_path / "door.scene.json")) == hash(scene)


def test_one_edit_changes_one_line(tmp_path):
    scene = Scene().edit({"zones": [Zone(points=TRIANGLE)]})
    scene.save(tmp_path / "a.json")
    scene.edit({"zones.0.points.1": (0.9, 0.3)}).save(tmp_path / "b.json")
    lines = zip(*((tmp_path / name).read_text().splitlines() for name in ("a.json", "b.json")), strict=True)
    assert [(a.strip(), b.strip()) for a, b in lines if a != b] == [("[1.25, 0.2],", "[0.9, 0.3],")]


def test_a_scene_and_its_model_move_together(tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(bundled_models()["person"], tmp_path / "site" / "own.npz")
    Scene().edit({"scan.body_model": str(tmp_path / "site" / "own.npz")}).save(tmp_path / "site" / "a.json")
    (tmp_path / "site").rename(tmp_path / "moved")
    scan = Scene.load(tmp_path / "moved" / "a.json").scan
    assert (scan.body_model, scan.part_model) == (str(tmp_path / "moved" / "own.npz"), "upper-body")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_loads(tmp_path, encoding):
    (tmp_path / "a.json").write_text('{\r\n"format_version": 1,\r\n"name": "Tür"}', encoding=encoding)
    assert Scene.load(tmp_path / "a.json").name == "Tür"


def scene_text(**content):
    return json.dumps({"format_version": 1} | content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"format_version": 1,', "not valid JSON.*line 1"),
        ("[" * 100_000, "not valid JSON"),
        ("[1]", "no format_version"),
        ('{"format_version": 1, "name": "a", "name": "b"}', "'name' is set twice"),
        (scene_text(format_version=2), "format_version 2.*Upgrade"),
        (scene_text(scaling={"tua": 1}), r"scaling\.tua is not a setting.*The nearest is tau\."),
        (scene_text(zones=[{"points": TRIANGLE, "Anchors": "head"}]), r"zones\.0\.Anchors.*The nearest is anchor\."),
        (scene_text(zones=[{}]), r"zones\.0\.points: field required\. Add it\."),
        (scene_text(output={"min_score": 5}), r"output\.min_score.*less than or equal to 1, not 5\. Correct it\."),
        (scene_text(scaling={"tau": float("nan")}), r"scaling\.tau.*finite"),
        (scene_text(scaling={"grid": [[1, 1], [1]]}), r"scaling\.grid"),
        (scene_text(fusion={"window": {"x": [1, 0], "y": [0, 1], "scale": [1, 1]}}), "lower bound"),
        (scene_text(zones=[{"points": [[0, 0], [1, 1]]}]), r"zones\.0\.points.*three points"),
        (scene_text(zones=[{"points": [[0, 0], [1, 1], [1, 0], [0, 1]]}]), "crosses itself"),
        (scene_text(zones=[{"points": [[0, 0], [0.5, 0.5], [1, 1]]}]), "encloses nothing"),
        (scene_text(zones=[{"points": [[0, 0], [640, 0], [0, 480]]}]), r"zones\.0\.points.*fractions of the frame"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_scene_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "door.json").write_text(text)
    with pytest.raises(ScenetuneError, match=rf"door\.json.*{message}"):
        Scene.load(tmp_path / "door.json")


@pytest.mark.parametrize(
    ("scan", "part"),
    [
        ({"body_model": "person"}, "upper-body"),
        ({"body_model": "robot.npz"}, None),
        ({"body_model": "staff.npz", "part_model": "upper-body"}, "upper-body"),
    ],
)
def test_the_bundled_part_comes_unasked_only_with_the_bundled_body(tmp_path, scan, part):
    (tmp_path / "door.json").write_text(scene_text(scan=scan))
    assert Scene.load(tmp_path / "door.json").scan.part_model == part


def test_a_missing_scene_and_an_unknown_preset(tmp_path):
    with pytest.raises(ScenetuneError, match=r"none\.json: No such file"):
        Scene.load(tmp_path / "none.json")
    with pytest.raises(ScenetuneError, match="default, classic, paper"):
        Scene.preset("best")


def test_an_edit_is_validated():
    with pytest.raises(ScenetuneError, match=r"scan\.scale_step"):
        Scene().edit({"scan.scale_step": 1})
    with pytest.raises(ScenetuneError, match="not a setting"):
        Scene().edit({"scann.upscale": 1})


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    Scene().save(tmp_path / "a.json")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(ScenetuneError, match="No space left"):
        Scene(name="new").save(tmp_path / "a.json")
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]
    assert Scene.load(tmp_path / "a.json") == Scene()


def test_the_presets_are_the_papers():
    assert preset_names() == ["default", "classic", "paper"]
    classic, paper = Scene.preset("classic"), Scene.preset("paper")
    assert not any(classic.get(f"{block}.enabled") for block in ("scaling", "fusion", "merge", "streaks", "final"))
    assert (paper.thresholds.body, paper.thresholds.part, paper.scaling.tau, paper.scaling.theta) == (-0.2, -0.1, 1, 1)
    bandwidth = paper.grouping.bandwidth
    assert (bandwidth.x * 96, bandwidth.y * 96, bandwidth.scale) == pytest.approx((16, 8, 1.05), abs=1e-3)
