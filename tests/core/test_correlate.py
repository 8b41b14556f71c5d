import cv2
import numpy as np
import pytest

from scenetune import Detector, open_video
from scenetune.detect.detector import whole_plan
from scenetune.detect.model import Model
from scenetune.detect.scheme import SCHEMES
from scenetune.detect.steps import values_of
from scenetune_resources import DEMO_CLIP

Y, X = np.mgrid[:200, :260]
PICTURES = {
    "footage": lambda: cv2.resize(open_video(DEMO_CLIP)[0].image, (260, 200)),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, Y.shape),
    "faint noise": lambda: np.random.default_rng(0).integers(100, 102, Y.shape),
    "stripes": lambda: 128 + 100 * np.sin(0.8 * X + 0.3 * Y),
    "chequers": lambda: (X // 4 + Y // 4) % 2 * 255,
}


def made_model(kind, window_wh, weights):
    hog = {"kind": kind}
    description = Detector.load("person").model.description
    description = description.model_validate(description.model_dump() | {"hog": hog, "window_wh": window_wh})
    return Model(description, weights(description.weight_shape).astype(np.float32))


MODELS = {
    "person": lambda: Detector.load("person").model,
    "odd size": lambda: made_model("fhog", (88, 40), lambda shape: np.random.default_rng(1).normal(0, 0.1, shape)),
    "all positive": lambda: made_model("fhog", (24, 72), lambda shape: np.full(shape, 30.0)),
    "heavy tails": lambda: made_model("hog", (48, 56), lambda shape: np.random.default_rng(2).standard_t(2, shape)),
}


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize("name", MODELS)
def test_rough_scores_lose_no_window_at_any_threshold(name, picture):
    model, image = MODELS[name](), PICTURES[picture]().astype(np.uint8)
    tasks = whole_plan(model, (260, 200), 1.5, 1.3, 16, SCHEMES["fast"])
    values, (rows, columns, _) = values_of(image, tasks), model.weights.shape
    for task in tasks:
        features = task.features(values)
        blocks = features[..., : len(task.columns)].astype(np.float64)
        windows = np.lib.stride_tricks.sliding_window_view(blocks, (rows, columns), axis=(0, 2))
        plain = np.einsum("ycxij,ijc->yx", windows, model.weights) + model.description.bias
        every = task.scores(features, -np.inf)
        assert np.allclose(every, plain, rtol=1e-5, atol=1e-3)
        for threshold in np.quantile(every, [0.1, 0.5, 0.9, 0.99]).astype(np.float32):
            assert np.array_equal(task.scores(features, threshold), np.maximum(every, threshold))
