"""Where calibration puts the threshold for another detector's boxes."""

import numpy as np
import pytest

from made_footage import write_clip
from scenetune import Scene, Zone
from scenetune.calibrate import Proposal, polygons
from scenetune.formats import read_results

FRAMES = 60
SCORES = (0.6, 0.8, 0.82, 0.85, 0.87, 0.9, 0.92, 0.95)


@pytest.fixture
def reported(tmp_path, monkeypatch, command):
    """Calibrates on eight walkers and these further rows, and gives the boxes that a run then reports."""
    monkeypatch.chdir(tmp_path)
    write_clip("a.mp4", numbers=[0] * FRAMES, size_wh=(640, 240))

    def run(more=()):
        rows = [
            (frame + 1, -1, 10 + 55 * walker + 3 * frame, 150, 20, 60, score + frame % 5 / 1000)
            for frame in range(FRAMES)
            for walker, score in enumerate(SCORES)
        ]
        np.savetxt("det.txt", [*rows, *more], "%g", ",")
        given = ("a.mp4", "--detections", "det.txt")
        assert command("calibrate", *given, "-o", "a.json").status == 0
        assert command("run", *given, "--scene", "a.json", "-o", "out.txt").status == 0
        return read_results("out.txt").in_frames(range(5, FRAMES))

    return run


def test_a_detector_with_no_false_boxes_keeps_its_lowest(reported):
    assert len(reported()) == len(SCORES) * (FRAMES - 5)


def test_a_detectors_low_flickering_boxes_are_dropped_and_its_weak_walkers_kept(reported):
    boxes = reported([(frame + 1, -1, 10 + frame * 233 % 600, 20, 20, 60, 0.3) for frame in range(FRAMES)])
    assert (boxes.xyxy[:, 1] > 100).all()
    assert len(boxes) == len(SCORES) * (FRAMES - 5)


def test_a_detector_that_saw_every_fifth_frame_has_its_boxes_carried_over_the_rest(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write_clip("a.mp4", numbers=[0] * FRAMES, size_wh=(640, 240))
    rows = [(frame, -1, left + frame, 150, 20, 60, 0.7) for frame in range(5, FRAMES + 1, 5) for left in (1, 201, 401)]
    np.savetxt("det.txt", rows, "%g", ",")
    given = ("a.mp4", "--detections", "det.txt")
    assert command("calibrate", *given, "-o", "a.json").status == 0
    for scene in ((), ("--scene", "a.json")):
        assert command("run", *given, *scene, "-o", "out.txt").status == 0
        boxes = read_results("out.txt").in_frames(range(30, FRAMES))
        assert np.bincount(boxes.frames)[30:].tolist() == [3] * (FRAMES - 30)
        assert (boxes.xyxy[:, 0] - boxes.frames) % 200 == pytest.approx(1, abs=1)


def test_calibrating_never_overwrites_polygons(reported, command):
    reported()
    drawn = Scene().edit({"zones": [Zone(name="Poster", points=[(0, 0), (0.1, 0), (0, 0.1)])]})
    for name in ("a.json", "b.json"):
        drawn.save(name)
    given = ("calibrate", "a.mp4", "--detections", "det.txt", "-o", "a.json")
    assert "polygons that would be lost, such as 'Poster'" in command(*given).err
    assert Scene.load("a.json") == drawn
    assert command(*given, "--scene", "b.json").status == 0
    assert Scene.load("a.json").zones[0] == drawn.zones[0]


def test_calibrating_again_replaces_its_own_polygons_until_they_are_edited(reported, command, monkeypatch):
    suggested = Proposal("Fixed false alarm 1", "", zone=Zone(points=[(0, 0), (0.1, 0), (0, 0.1)]))
    monkeypatch.setattr(polygons, "propose", lambda *_: [suggested])
    reported()
    given = ("calibrate", "a.mp4", "--detections", "det.txt", "-o", "a.json")
    assert command(*given).status == 0
    Scene.load("a.json").edit({"zones.0.points": [(0, 0), (0.2, 0), (0, 0.2)]}).save("a.json")
    assert "would be lost" in command(*given).err


def test_a_scene_is_calibrated_again_for_scores_on_another_scale(reported, command):
    expected = reported()
    Scene().edit({"outside.score_map": [[50, 0.1], [100, 9]]}).save("percent.json")
    given = ("a.mp4", "--detections", "det.txt", "--scene")
    assert "Calibrate again" in command("run", *given, "percent.json", "-o", "b.txt").err
    assert command("calibrate", *given, "percent.json", "-o", "b.json").status == 0
    assert command("run", *given, "b.json", "-o", "b.txt").status == 0
    assert read_results("b.txt").in_frames(range(5, FRAMES)) == expected
