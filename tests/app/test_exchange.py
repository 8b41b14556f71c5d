"""Labels and polygons to and from other tools."""

import json
from pathlib import Path

import numpy as np
import pytest

from made_footage import write_clip
from scenetune.formats.detection_files import DetectionFiles
from scenetune.formats.polygons import TARGETS
from scenetune.formats.writing import LABEL_TARGETS
from scenetune_app.state.preferences import Paths
from scenetune_app.window.exchange import LABEL_FORMATS, POLYGON_FORMATS

FRIGATE = """
cameras:
  door:
    detect: {width: 160, height: 96}
    objects: {mask: "0.1,0.1,0.3,0.1,0.3,0.4"}
  yard:
    detect: {width: 160, height: 96}
    motion: {mask: "0,0,0.2,0,0.2,0.1"}
    objects: {mask: "0.5,0.5,0.9,0.5,0.9,0.9"}
"""


@pytest.fixture
def user(launch, tmp_path):
    """On a tiny clip with stored boxes, so that nothing is scanned."""
    (tmp_path / "det.txt").write_text("".join(f"{frame},-1,10,30,20,50,0.9\n" for frame in range(1, 5)))
    clip = Path(write_clip(tmp_path / "yard.mp4", numbers=range(4)))
    driver = launch(Paths(clip, detections=DetectionFiles(tmp_path / "det.txt")))
    yield driver
    assert not driver.errors


def export(user, page, path, answers):
    user.next_file(path)
    user.will_fill(answers)
    user.press(page.exporter)
    user.settle()
    user.activate()


def test_the_window_offers_every_format_of_the_core():
    assert {target for target, _ in POLYGON_FORMATS.values()} == set(TARGETS)
    assert {target for target, _ in LABEL_FORMATS.values()} == set(LABEL_TARGETS) - {"scenetune"}


def test_polygons_come_back_from_each_format_in_one_undo_step(user, tmp_path):
    user.draw_polygon((40, 20), (120, 20), (80, 80))
    page, drawn = user.page("polygons"), user.outline()
    for title, (target, ending) in POLYGON_FORMATS.items():
        export(user, page, tmp_path / f"{target}{ending}", {"Format": title})
        assert "stay in the scene" in user.window.notice.message.text()
        user.keys("Ctrl+Z")
        assert not user.scene.zones
        user.keys("Ctrl+I")
        user.settle()
        assert user.undo_steps == 1
        assert np.sort(user.outline(), axis=0) == pytest.approx(np.sort(drawn, axis=0), abs=1.1)


def test_a_frigate_file_asks_for_its_camera_and_offers_its_motion_masks(user, tmp_path):
    (tmp_path / "config.yml").write_text(FRIGATE)
    user.will_fill({"Camera": "yard"})
    user.drop(tmp_path / "config.yml")
    assert [min(zone.points) for zone in user.scene.zones] == [(0.5, 0.5)]
    user.will_fill({"Motion masks": "Take"})
    user.press(user.window.notice.buttons["More options"])
    user.settle()
    assert (len(user.scene.zones), user.undo_steps) == (2, 1)


def test_labels_come_back_from_each_format(user, tmp_path, monkeypatch):
    page = user.page("labels")
    user.drag((90, 20), (120, 80))
    user.keys("C")
    for title, (target, ending) in LABEL_FORMATS.items():
        path, steps = tmp_path / f"{target}{ending}", user.undo_steps
        export(user, page, path, {"Format": title})
        user.keys(*["Ctrl+Z"] * steps)
        assert not user.labels.tracks
        monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_, path=path: str(path))
        user.window.commands["import_labels" if ending else "import_folder"].trigger()
        user.settle()
        assert user.undo_steps == 1
        assert list(user.labels.people_on(0).values()) == [pytest.approx((90, 20, 120, 80), abs=1)]


def test_labels_of_several_classes_ask_for_one(user, tmp_path):
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": [[left, 10], [left + 20, 60]]}
        for name, left in (("person", 10), ("<b>dog", 70))
    ]
    content = {"shapes": shapes, "imagePath": "yard.jpg", "imageWidth": 160, "imageHeight": 96}
    (tmp_path / "drawn.json").write_text(json.dumps(content))
    user.will_fill(None)
    user.drop(tmp_path / "drawn.json")
    assert not user.labels.tracks
    user.next_file(tmp_path / "drawn.json")
    user.will_fill({"Class": "<b>dog"})
    user.press(user.page("labels").importer)
    user.settle()
    assert list(user.labels.people_on(0).values()) == [(70, 10, 90, 60)]


def test_numbered_labels_ask_how_they_count(user, tmp_path):
    shape = {"label": "person", "shape_type": "rectangle", "points": [[10, 10], [30, 60]]}
    (tmp_path / "drawn.json").write_text(json.dumps({"shapes": [shape], "imagePath": "yard_3.jpg"}))
    user.will_fill({"First frame": "1"})
    user.drop(tmp_path / "drawn.json")
    assert user.labels.complete_frames == {2}
    user.next_file(tmp_path / "drawn.json")
    user.will_fill({"First frame": "0"})
    user.press(user.page("labels").importer)
    user.settle()
    assert user.labels.complete_frames == {3}


def test_an_export_never_replaces_a_file_that_is_open(user, tmp_path):
    user.draw_polygon((40, 20), (120, 20), (80, 80))
    before = (tmp_path / "det.txt").read_text()
    export(user, user.page("polygons"), tmp_path / "det.txt", {"Format": "DeepStream"})
    assert "det.txt" in user.take_error()
    assert (tmp_path / "det.txt").read_text() == before


def test_an_export_never_replaces_another_tools_file(user, tmp_path):
    user.draw_polygon((40, 20), (120, 20), (80, 80))
    (tmp_path / "rules.txt").write_text(rules := "[line-crossing-stream-0]\nenable=1\n")
    export(user, user.page("polygons"), tmp_path / "rules.txt", {"Format": "DeepStream"})
    assert "rules.txt" in user.take_error()
    assert (tmp_path / "rules.txt").read_text() == rules
