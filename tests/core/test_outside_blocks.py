import numpy as np
import pytest

from scenetune import Detections, Scene, ScenetuneError
from scenetune.cadence import EVERY_FRAME
from scenetune.pipeline import run_blocks
from scenetune.pipeline.outside import OutsideScanner, strengths
from scenetune.scene.blocks import Outside

IMAGE = np.zeros((400, 600, 3), np.uint8)


class Fixed:
    key, has_parts, cadence = "fixed", False, EVERY_FRAME

    def __init__(self, boxes):
        self._boxes = boxes

    def boxes(self, image, frame):
        return self._boxes, Detections()


def final_boxes(xyxy, scores, scene=None):
    scene = scene or Scene()
    windows = OutsideScanner(scene, (600, 400), Fixed(Detections(xyxy, scores))).scan(IMAGE)
    return run_blocks(windows, scene)[0].final.boxes


def test_suppressed_boxes_keep_their_shapes_and_their_overlapping_neighbours():
    xyxy = np.array([[200, 100, 260, 280], [222, 110, 272, 270], [380, 200, 500, 260]], float)
    found = final_boxes(xyxy, [0.9, 0.8, 0.7])
    assert found.xyxy == pytest.approx(xyxy, abs=0.5)
    assert found.scores == pytest.approx([0.9 / 1.4, 0.8 / 1.3, 0.7 / 1.2], abs=0.01)


def test_boxes_that_were_not_suppressed_are_noticed_and_grouped():
    xyxy = np.array([200, 100, 260, 280]) + np.random.default_rng(0).normal(0, 2, (20, 4))
    found = final_boxes([*xyxy, [215, 200, 245, 275]], 0.9)
    assert found[found.scores > 0.5].xyxy == pytest.approx(np.array([[200, 100, 260, 280]]), abs=3)


@pytest.mark.parametrize("settings", [Outside(), Outside(score_map=((0, 1), (100, 5)))])
def test_any_range_of_scores_keeps_its_order(settings):
    mapped = strengths(settings, np.array([-500, -2, -0.1, 0, 0.3, 1, 80, 140, 1e4], np.float32))
    assert mapped[0] > 0
    assert (np.diff(mapped) > 0).all()


def test_the_least_score_is_on_the_detectors_own_scale():
    xyxy = [[100, 100, 150, 200], [300, 100, 350, 200]]
    assert len(final_boxes(xyxy, [19, 20], Scene().edit({"outside.min_score": 20}))) == 1


@pytest.mark.parametrize(("box", "message"), [([0, 0, np.nan, 9], "finite"), ([50, 50, 20, 90], "ends before")])
def test_a_box_that_makes_no_sense_is_refused(box, message):
    with pytest.raises(ScenetuneError, match=message):
        final_boxes([box], 1)
