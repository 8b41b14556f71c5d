"""The accuracy gate. Each floor is about three points under what was measured, so a real loss fails."""

from pathlib import Path

import pytest

from scenetune import Detections, Scene, open_video
from scenetune.analysis.evaluation import evaluate
from scenetune.analysis.running import ClipRun
from scenetune.calibrate import calibrate
from scenetune.formats import read_labels, read_results
from scenetune_resources import DEMO_CLIP

DEMO_LABELS = Path(__file__).parents[1] / "fixtures" / "demo" / "campus.labels.json"


def judged(video, scene, labels, frames):
    """AP over all scores, and F1 at the scene's own threshold."""
    run = ClipRun(video, scene.edit({"output.min_score": 0}), use_store=False)
    boxes = Detections.concatenate([step.detections for step in run.steps(frames)])
    reported = boxes[boxes.scores >= scene.output.min_score]
    return evaluate(boxes, labels, frames).ap50, evaluate(reported, labels, frames).f1


@pytest.mark.parametrize(("calibrated", "least_ap", "least_f1"), [(False, 0.93, 0.91), (True, 0.95, 0.92)])
def test_the_demo_clip_against_model_labelled_frames(calibrated, least_ap, least_f1):
    with open_video(DEMO_CLIP) as video:
        scene = calibrate(video).scene if calibrated else Scene()
        ap, f1 = judged(video, scene, read_labels(DEMO_LABELS), range(len(video)))
    assert (ap >= least_ap, f1 >= least_f1) == (True, True), (ap, f1)


@pytest.mark.parametrize(
    ("footage", "labels", "baseline", "frames", "least_ap"),
    [
        ("caviar/OneLeaveShop1cor.mpg", "caviar/cols1gt.xml", "OneLeaveShop1cor.txt", range(100, 200), 0.94),
        ("caviar/OneLeaveShop1front.mpg", "caviar/fols1gt.xml", "OneLeaveShop1front.txt", range(100, 200), 0.52),
        ("pets09-s2l1/vtest.avi", "pets09-s2l1/gt.txt", "pets09-s2l1.txt", range(500, 600), 0.85),
        ("tud-stadtmitte", "tud-stadtmitte", "tud-stadtmitte.txt", range(100), 0.76),
    ],
)
def test_the_default_scene_on_a_stretch_of_each_labelled_clip(shared_data, footage, labels, baseline, frames, least_ap):
    truth = read_labels(shared_data / labels)
    with open_video(shared_data / footage) as video:
        ap, _ = judged(video, Scene(), truth, frames)
    assert ap >= least_ap
    assert ap > evaluate(read_results(shared_data / "baselines" / baseline), truth, frames).ap50
