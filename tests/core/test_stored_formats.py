"""Files that a release wrote must open whole in every later one. Never write these fixtures again."""

import json
from pathlib import Path

import numpy as np

from scenetune import Detector, Scene
from scenetune.formats import read_labels

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def holds(loaded, stored):
    """Whether every stored value is still there. Later versions may have more."""
    if isinstance(stored, dict):
        return all(holds(loaded[key], value) for key, value in stored.items())
    return loaded == stored


def test_a_calibrated_scene():
    stored = json.loads((FORMAT_1 / "site.scene.json").read_bytes())
    assert holds(Scene.load(FORMAT_1 / "site.scene.json").model_dump(mode="json"), stored)


def test_a_model():
    model = Detector.load(FORMAT_1 / "model.npz").model
    with np.load(FORMAT_1 / "model.npz") as stored:
        assert np.array_equal(model.weights, stored["weights"])
        assert holds(model.description.model_dump(mode="json"), json.loads(str(stored["description"])))


def test_labels():
    labels = read_labels(FORMAT_1 / "clip.labels.json")
    assert labels.frames.tolist() == [3, 4, 9]
    assert labels.boxes[~labels.ignored].xyxy.tolist() == [[10, 2, 20, 22], [20, 4, 30, 24]]
    assert labels.regions == ((100, 100, 200, 200),)
