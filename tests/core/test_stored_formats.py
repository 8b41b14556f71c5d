"""Files that a release wrote must open whole in every later one. Never write these fixtures again."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from scenetune import Detections, Detector, Scene, ScenetuneError
from scenetune.analysis import chunk
from scenetune.formats import read_labels, read_results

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


BOXES = Detections([[1.5, 2, 30, 40], [5, 6, 7, 8.25]], [0.75, 0.5], [0, 2], [1, 2], [False, True])


def test_results():
    assert read_results(FORMAT_1 / "results.jsonl") == BOXES
    assert read_results(FORMAT_1 / "results.txt") == BOXES.replace(predicted=False)


def test_stored_windows_are_read_as_written_until_their_version_is_raised():
    data = (FORMAT_1 / "chunk.windows").read_bytes()
    with nullcontext() if chunk.FORMAT_VERSION == 1 else pytest.raises(ValueError, match="checksum"):
        windows = chunk.Chunk.from_bytes(data, 0, layout=None).windows
        assert (windows.body, windows.part, windows.times[2]) == (BOXES, BOXES[:1], 0.2)


def test_a_newer_model_asks_for_an_upgrade(tmp_path):
    with np.load(FORMAT_1 / "model.npz") as stored:
        description = json.loads(str(stored["description"])) | {"format_version": 2, "new": 1}
        np.savez(tmp_path / "new.npz", description=json.dumps(description), weights=stored["weights"])
    with pytest.raises(ScenetuneError, match=r"format 2.*Upgrade Scenetune"):
        Detector.load(tmp_path / "new.npz")
