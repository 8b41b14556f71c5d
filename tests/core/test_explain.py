import pytest

from made_windows import trace_of, window
from scenetune import Zone
from scenetune.analysis.explain import explain
from scenetune.pipeline import run_blocks

EVERYTHING = {f"{block}.enabled": True for block in ("scaling", "grouping", "fusion", "merge", "streaks", "final")}
LEFT = [(0, 0), (0.3, 0), (0.3, 1), (0, 1)]
RIGHT = [(0.7, 0), (1, 0), (1, 1), (0.7, 1)]


def told(explanation):
    return " ".join([explanation.verdict, *(step.text for step in explanation.steps)])


def test_a_reported_box_is_followed_through_every_block():
    changes = EVERYTHING | {"scaling.tau": 0.5, "scaling.theta": 0, "scaling.size_power": 0}
    trace = trace_of(changes, [window(100, 100, 2)], [window(100, 100, 8)])
    explanation = explain(trace, 0, (120, 150))
    assert explanation.xyxy == pytest.approx((100, 100, 150, 200), abs=0.01)
    for fact in ("Reported", "raw score is 2.00", "multiplied by 0.50", "1 pair", "strength 3.00", "streak 1", "0.750"):
        assert fact in told(explanation)
    assert not len(run_blocks(trace.windows, trace.scene.edit(explanation.remedy.changes))[0].detections)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"output.min_score": 0.9}, "0.900 is needed"),
        ({"thresholds.body": 2.5}, "must exceed 2.50"),
        ({"scaling.tau": 0, "scaling.theta": 0}, "factor here is 0"),
        ({"merge.canonical_gain": 0}, "weight of 0"),
        ({"zones": [Zone(name="<b>Door</b>", points=LEFT)]}, "foot lies in “<b>Door</b>”"),
        ({"zones": [Zone(name="Door", points=LEFT, checks=["final"])]}, "foot lies in “Door”"),
        ({"zones": [Zone(name="Floor", points=RIGHT, kind="keep-only")] * 2}, "outside “Floor”"),
        ({"zones": [Zone(points=LEFT, kind="raise-threshold", min_score=0.9)]}, "0.900 is needed there"),
    ],
)
def test_a_miss_names_its_cause_and_the_remedy_brings_it_back(changes, cause):
    trace = trace_of(EVERYTHING | changes, [window(100, 100, 2)])
    assert not len(trace.detections)
    explanation = explain(trace, 0, (120, 150))
    assert cause in told(explanation)
    assert not explanation.steps[-1].passed
    assert len(run_blocks(trace.windows, trace.scene.edit(explanation.remedy.changes))[0].detections) == 1


def test_an_empty_place_gives_the_smallest_size_sought():
    assert "100 pixels tall" in told(explain(trace_of(EVERYTHING, [window(100, 100)]), 0, (800, 300)))


def test_a_predicted_box_says_so():
    trace = trace_of(EVERYTHING, [window(100, 100, frame=frame) for frame in range(5)], frames=6)
    assert "predicted" in told(explain(trace, 5, (120, 150)))
