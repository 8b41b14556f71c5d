import numpy as np
import pytest

from scenetune import Detections
from scenetune.analysis.evaluation import NO_LABEL, Outcome, evaluate
from scenetune.detections import overlaps
from scenetune.formats import Labels, read_labels, read_results

TRUE, FALSE, IGNORED = Outcome.TRUE, Outcome.FALSE, Outcome.IGNORED


def squares(lefts, **columns):
    """Ten pixels a side, in a row. Two that are d apart have an IoU of (10 - d) / (10 + d)."""
    return Detections([[left, 0, left + 10, 10] for left in lefts], **columns)


def test_a_case_worked_by_hand():
    truth = squares([0, 50, 100, 0, 50], frames=[0, 0, 0, 2, 2])
    labels = Labels.of(truth, ignored=[False, False, True, False, False], frames=[0, 1, 2, 3])
    found = squares([0, 1, 53, 100, 0, 0, 0], scores=[0.9, 0.8, 0.7, 1, 0.5, 0.6, 1], frames=[0, 0, 0, 0, 1, 2, 4])
    scored = evaluate(found, labels)
    assert scored.outcomes.tolist() == [TRUE, FALSE, TRUE, IGNORED, FALSE, TRUE, IGNORED]
    assert scored.missed.tolist() == [False, False, False, False, True]
    assert scored.curve.scores == pytest.approx([0.9, 0.8, 0.7, 0.6, 0.5])
    assert scored.curve.precision == pytest.approx([1, 1 / 2, 2 / 3, 3 / 4, 3 / 5])
    assert (scored.precision, scored.recall, scored.f1) == pytest.approx((3 / 5, 3 / 4, 2 / 3))
    assert scored.false_per_frame == 2 / 4
    assert scored.ap50 == pytest.approx((1 + 3 / 4 + 3 / 4) / 4)
    assert scored.ap70 == pytest.approx((1 + 2 / 4) / 4)
    # Six of the nine points lie below the first false positive, at 0.25 a frame.
    assert scored.log_average_miss_rate == pytest.approx((0.75**6 * 0.25**3) ** (1 / 9))
    later = evaluate(found, labels, range(1, 3))
    assert (later.frames, later.people, later.true_positives, later.false_positives) == (2, 2, 1, 1)


@pytest.mark.parametrize("lefts", [[0, 50], [50, 0]])
def test_equal_scores_make_one_point(lefts):
    assert evaluate(squares(lefts), Labels.of(squares([0]))).ap50 == 0.5


def test_nothing_found_or_nothing_to_find():
    blind = evaluate(Detections(), Labels.of(squares([0])))
    assert (blind.ap50, blind.precision, blind.recall, blind.log_average_miss_rate) == (0, 0, 0, 1)
    empty = evaluate(squares([0]), Labels.of(Detections(), frames=[0, 1]))
    assert (empty.ap50, empty.false_per_frame) == (0, 0.5)


def test_a_crowd_is_matched_as_a_plain_loop_would(monkeypatch):
    monkeypatch.setattr("scenetune.analysis.evaluation._PAIRS_AT_ONCE", 100)
    noise = np.random.default_rng(0)
    truth = squares(noise.uniform(0, 20, 60), frames=np.arange(60) // 12)
    found = squares(noise.uniform(0, 20, 100), scores=noise.random(100), frames=np.arange(100) // 20)
    free = overlaps(found.xyxy, truth.xyxy) * (found.frames[:, None] == truth.frames)
    expected = np.full(len(found), NO_LABEL)
    for row in np.argsort(-found.scores):
        if free[row].max() >= 0.5:
            expected[row] = free[row].argmax()
            free[:, expected[row]] = 0
    assert evaluate(found, Labels.of(truth)).matched_label.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("result", "labels", "ap50", "ap70"),
    [
        ("OneLeaveShop1cor", "caviar/cols1gt.xml", 0.612, 0.349),
        ("OneLeaveShop1front", "caviar/fols1gt.xml", 0.189, 0.172),
        ("pets09-s2l1", "pets09-s2l1/gt.txt", 0.856, 0.402),
        ("tud-stadtmitte", "tud-stadtmitte", 0.770, 0.316),
    ],
)
def test_the_baselines_score_as_an_independent_scorer_found(shared_data, result, labels, ap50, ap70):
    scored = evaluate(read_results(shared_data / "baselines" / f"{result}.txt"), read_labels(shared_data / labels))
    assert (scored.ap50, scored.ap70) == pytest.approx((ap50, ap70), abs=0.0006)
