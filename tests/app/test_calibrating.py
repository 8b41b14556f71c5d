import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from scenetune import Pipeline, Scene, open_video
from scenetune.calibrate import Proposal, workflow
from scenetune.scene import reference
from scenetune_app import theme
from scenetune_app.state.preferences import Paths

PLANE = {"plane": {"top": -0.05, "bottom": 0.45}, "surest": (0.5, 0.5)}  # the horizon is a tenth of the way down


def height_at(user, x, foot):
    return float(user.scene.perspective.plane.height(x / 768, foot / 576)) * 576


def test_one_click_proposes_a_scene_whose_parts_can_be_declined_undone_and_saved(user, tmp_path):
    user.patience_ms = 120_000
    before, page = user.scene, user.page("calibrate")
    user.press(page.start)
    assert page.progress.cancel.isVisible()
    user.settle()
    calibrated = user.scene
    assert user.undo_steps == 1
    assert height_at(user, 500, 260) == pytest.approx(0.23 * 260 + 19, rel=0.1)  # as the footage's own labels have it
    assert user.count_colour(theme.SKY) > 20  # the evidence

    proposals = page.proposals
    index = next(at for at, each in enumerate(proposals.result.proposals) if each.title == "Perspective")
    page.ensureWidgetVisible(proposals.switches[index])
    user.press(proposals.switches[index])
    assert user.scene == calibrated.edit({"perspective": None})
    user.keys("Ctrl+Z")
    assert proposals.switches[index].isChecked()

    user.next_file(tmp_path / "report.html")
    user.press(proposals.report)
    user.settle()
    assert "<h2>Before and after</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")

    user.keys("Ctrl+S")
    user.go_to(2)
    pipeline = Pipeline(Scene.load(user.window.files.paths.scene))
    results = [pipeline.process(frame.image) for frame in open_video(user.window.files.paths.source).frames(range(3))]
    assert len(user.boxes) > 0
    assert user.boxes == results[-1].detections

    scanned = user.bench.results.scanned.sum()
    user.exclude(user.boxes.xyxy[0])
    assert (user.bench.results.scanned.sum(), len(user.boxes) < len(results[-1].detections)) == (scanned, True)
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert user.scene.edit({"reference_size": None}) == before


def test_cancelling_leaves_the_scene_and_resumes_the_analysis(user, monkeypatch):
    started, released = threading.Event(), threading.Event()

    def stalled(site, train):
        site.progress("Looking for people", 0.5)
        started.set()
        released.wait()
        site.progress("Looking for people", 0.6)
        pytest.fail("it went on after being cancelled")

    monkeypatch.setattr(workflow, "calibrate_site", stalled)
    before = user.scene
    user.keys("Ctrl+K")
    page = user.window.page_dock.page("calibrate")
    user.wait(lambda: started.is_set() and page.progress.stage.text().startswith("Looking for people"))
    assert not user.bench.results.analysing
    user.press(page.progress.cancel)
    released.set()
    user.settle()
    assert (user.scene, user.bench.results.analysing, page.start.isVisible()) == (before, True, True)


def test_marking_people_sets_the_perspective_in_one_undo_step(user):
    page = user.page("calibrate")
    user.press(page.mark)
    user.drag((300, 350), (300, 500))
    assert user.scene.perspective is None
    user.drag((500, 352), (500, 502))
    assert "same row" in user.status
    user.drag((320, 200), (320, 140))  # feet first works too
    user.drag((700, 250), (700, 350))
    assert user.bench.view.now.drawing is None
    assert [height_at(user, *foot) for foot in ((300, 500), (320, 200), (700, 350))] == pytest.approx(
        [150, 60, 100], abs=4
    )
    assert user.undo_steps == 1


def test_the_test_figure_and_the_horizon_are_dragged(user):
    user.bench.document.edit({"perspective": PLANE}, "Set")
    page = user.page("calibrate")
    user.drag((384, 288), (600, 480))
    assert user.bench.view.now.figure == pytest.approx((600 / 768, 480 / 576))
    assert user.undo_steps == 1
    height = 0.5 * 480 - 0.05 * 576
    user.drag((600, 480 - height), (600, 380))
    assert height_at(user, 600, 480) == pytest.approx(100, abs=0.1)
    assert user.scene.perspective.plane.horizon() == pytest.approx((0.1, 0.1), abs=1e-3)
    user.drag((0, 57.6), (0, 115.2))
    assert user.scene.perspective.plane.horizon() == pytest.approx((0.2, 0.1), abs=1e-3)
    assert height_at(user, 600, 480) == pytest.approx(100, abs=0.1)

    user.bench.results.analysing = False
    for control, narrowed in ((page.narrow, True), (page.widen, False)):
        user.press(control)
        user.settle()
        assert (user.scene.scan.region is not None) == narrowed


def test_declining_a_proposal_keeps_what_a_later_one_set(user):
    moved = Proposal("Earlier settings", "", {"perspective": PLANE, "scaling.tau": 2})
    fitted = Proposal("Perspective", "", {"perspective": PLANE | {"spread": 0.2}})
    state = user.bench.calibrating
    state.adopt(SimpleNamespace(original=user.scene, proposals=(moved, fitted), validation=None))
    for accepted, tau in ((False, 1), (True, 2)):
        state.accept(0, accepted)
        assert (user.scene.perspective.spread, user.scene.scaling.tau) == (0.2, tau)
        assert [state.is_accepted(0), state.is_accepted(1)] == [accepted, True]
    for index in (1, 0):
        state.accept(index, False)
    assert [user.scene.perspective, state.is_accepted(0), state.is_accepted(1)] == [None, False, False]


@pytest.mark.parametrize("rows", [576, 432])
def test_a_moved_camera_is_pointed_out_and_the_scene_can_follow(launch, own_files, tmp_path, rows):
    first = open_video(own_files.source)[0].image
    changes = {
        "reference_size": (768, 576),
        "reference_picture": reference.encode(first),
        "zones": [{"points": [(0.2, 0.2), (0.5, 0.2), (0.5, 0.5)]}],
    }
    Scene.load(own_files.scene).edit(changes).save(own_files.scene)
    cv2.imwrite(str(tmp_path / "knocked.png"), np.roll(first, (12, 40), (0, 1))[:rows])
    user = launch(Paths(tmp_path / "knocked.png", own_files.scene))
    before, banner = np.multiply(changes["zones"][0]["points"], (768, 576)), user.window.stale
    assert ("camera has moved" if rows == 576 else "cut to another shape") in banner.message.text()
    QApplication.processEvents()
    user.press(banner.buttons["Shift the scene"])
    user.settle()
    after = np.multiply(user.scene.zones[0].points, (768, rows))
    assert after == pytest.approx(before + np.array([40, 12]), abs=2)
    assert not banner.isVisible()
    user.keys("Ctrl+Z")
    user.settle()
    assert banner.isVisible()
