import cv2
import numpy as np
import pytest
from sklearn.svm import LinearSVC

from scenetune import Detector
from scenetune.detections import overlaps
from scenetune.train.bundled import Recipe, train
from scenetune.train.examples import window_example
from scenetune.train.svm import fit_svm


def test_the_svm_is_scikit_learns():
    random = np.random.default_rng(0)
    positives, negatives = (random.normal(mean, 1, (count, 12)).astype("f4") for mean, count in ((1, 60), (0.3, 200)))
    # A large intercept_scaling leaves the bias unregularised, as ours is.
    theirs = LinearSVC(C=0.1, intercept_scaling=100, tol=1e-8, max_iter=10_000)
    theirs.fit(np.vstack([positives, negatives]), [1] * 60 + [0] * 200)
    assert fit_svm(positives, negatives, 0.1) == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=0.01)


def clutter(random, size):
    return cv2.resize(random.integers(60, 200, (size[1] // 10, size[0] // 10), np.uint8), size)


def with_figure(image, x, y):
    cv2.circle(image, (x, y - 38), 9, 10, -1)
    cv2.rectangle(image, (x - 14, y - 26), (x + 14, y + 48), 10, -1)
    return image


def test_an_example_scores_what_the_scan_scores_there():
    detector, image = Detector.load("person"), clutter(np.random.default_rng(0), (200, 240))
    windows = detector.windows(image, 50, -1000)
    row = windows.xyxy.tolist().index([40, 48, 104, 176])
    example = window_example(detector.model.description, image, (40, 48, 104, 176))
    score = example @ detector.model.weights.ravel() + detector.model.description.bias
    assert score == pytest.approx(windows.scores[row], abs=1e-4)


def test_training_with_hard_negatives_finds_a_figure_in_a_new_picture():
    random = np.random.default_rng(1)
    crops = [with_figure(clutter(random, (96, 160)), 48, 80) for _ in range(20)]
    backgrounds = [clutter(random, (160, 200)) for _ in range(8)]
    model = train(Recipe("figure", (64, 128), zoom=1, share=1, cost=0.1, rounds=2), crops, backgrounds)
    windows = Detector(model).windows(with_figure(clutter(random, (400, 300)), 250, 150))
    assert len(windows) > 0
    assert overlaps(model.geometry.objects(windows.xyxy), np.array([[232, 102, 268, 198]])).min() > 0.4
