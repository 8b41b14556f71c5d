"""The speed control, and training from the labels, on a tiny clip of one figure that crosses a plain floor."""

import threading
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF

from made_footage import number_of, write_clip
from scenetune import Scene
from scenetune.detections import Detections, overlaps
from scenetune.formats import Labels
from scenetune.formats.label_file import LabelFile
from scenetune_app.state.preferences import Paths

FRAMES = 8
TRUTH = np.array([[20 + 6 * frame, 40, 60 + 6 * frame, 80] for frame in range(FRAMES)])


@pytest.fixture
def user(launch, tmp_path):
    noise = np.random.default_rng(0)

    def drawn(image):
        left, top, right, bottom = TRUTH[number_of(image)].tolist()
        floor = noise.integers(90, 130, image.shape, np.uint8)
        cv2.circle(floor, (left + 20, top + 20), 16, (250, 250, 250), 4)
        return cv2.line(floor, (left + 8, top + 8), (right - 8, bottom - 8), (0, 0, 0), 3)

    clip = write_clip(tmp_path / "floor.mp4", numbers=range(FRAMES), size_wh=(160, 128), stored=drawn)
    paths = Paths(Path(clip), tmp_path / "a.scene.json", tmp_path / "a.labels.json")
    Scene().edit({"scan.upscale": 1.5, "scan.pyramid": "exact"}).save(paths.scene)
    LabelFile.from_labels(Labels.of(Detections(TRUTH, frames=range(FRAMES), ids=1))).save(paths.labels)
    driver = launch(paths)
    driver.patience_ms = 180_000  # these kernels may have to compile
    yield driver
    assert not driver.errors


def test_every_page_fits_on_the_rail_of_a_small_screen(user):
    dock = user.window.page_dock
    assert user.window.height() <= 740
    assert all(dock.rail.widgetForAction(action).isVisible() for action in dock.choosers.values())


def test_one_control_sets_the_speed_and_shows_what_it_costs(user):
    page = user.page("speed")
    assert all(level.computed for level in user.bench.results.levels.times)
    page.pace.setFocus()
    user.keys("Up")
    user.settle()
    assert (user.scene.scan.pyramid, user.undo_steps) == ("fast", 1)
    assert not all(level.computed for level in user.bench.results.levels.times)

    plain = user.pixels().mean()
    user.press(page.features)
    user.settle()
    assert abs(user.pixels().mean() - plain) > 5
    page.level.setFocus()
    user.keys("Up")
    user.settle()
    assert page.level_name.text().startswith("Level 1:")

    user.press(page.measure)
    user.settle()
    assert "on the labelled frames" in page.figures.text()
    points = user.window.speed.trade_off.points
    # Measured times could put two dots in one place.
    points[:] = [replace(point, seconds=point.pace.cost) for point in points]
    page.refresh()
    fastest = points[-1]
    plot = page.curve
    user.wait(plot.view.isVisible)
    plot.grab()
    where = plot.area.mapViewToScene(QPointF(1000 * fastest.seconds, 100 * np.nan_to_num(fastest.ap50)))
    place = QPointF(plot.view.mapFromScene(where))
    user.drag_on(plot.view.viewport(), place, place)
    assert user.scene.scan.every == fastest.pace.every


def test_a_trained_model_becomes_the_scenes_in_one_undo_step(user, tmp_path):
    page, before = user.page("train"), user.scene
    user.next_file(tmp_path / "ring.npz")
    user.press(page.start)
    user.settle()
    assert "held out" in page.outcome.text()
    assert user.scene == before
    user.press(page.use)
    user.go_to(5)
    assert (user.scene.scan.body_model, user.undo_steps) == (str(tmp_path / "ring.npz"), 1)
    assert overlaps(TRUTH[5:6], user.boxes.xyxy).max(initial=0) > 0.5
    user.press(page.start)
    user.settle()
    assert "Choose a new name" in user.take_error()
    user.keys("Ctrl+Z")
    assert user.scene == before


@pytest.mark.parametrize("closing", [False, True])
def test_cancelled_training_leaves_nothing(user, tmp_path, monkeypatch, closing):
    def endless(*_, progress):
        while True:
            progress("Round 1 of 4", 0.5)
            threading.Event().wait(0.01)

    monkeypatch.setattr("scenetune.train.trainer.train_detector", endless)
    monkeypatch.setattr("scenetune_app.jobs.training._rehearse", lambda options: None)
    page = user.page("train")
    user.next_file(tmp_path / "ring.npz")
    user.press(page.start)
    user.wait(lambda: page.progress.stage.text().startswith("Round 1"))
    if closing:
        assert user.window.close()
    else:
        user.press(page.progress.cancel)
        user.settle()
        assert page.start.isVisible()
        assert user.bench.results.analysing
    assert not list(tmp_path.glob("*.npz"))
