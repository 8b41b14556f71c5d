import json
import sys

import numpy as np
import onnx
import pytest

from made_footage import write_clip
from made_models import constant_model, first_channel_model
from scenetune import Pipeline, Scene, ScenetuneError
from scenetune.yolo import YoloDetector

# A 256x128 frame fills rows 16 to 48 of the 64x64 input, at a quarter of its size.
FRAME = np.zeros((128, 256, 3), np.uint8)
PERSON, CAR = (20, 32, 8, 16), (48, 36, 16, 8)  # centre and size in the input
PERSON_IN_FRAME, CAR_IN_FRAME = [64, 32, 96, 96], [160, 64, 224, 96]
CELLS = 8 * 8 + 4 * 4 + 2 * 2


def dense(count, classes, objectness, extra=0, sure=0.9):
    """A person at 0.8, a weaker double of it, and a car at 0.6."""
    rows = np.zeros((count, 4 + objectness + classes + extra))
    rows[:, :4] = 32, 32, 4, 4
    for row, box, kind, score in [(1, PERSON, 0, 0.8), (2, (20.5, 32, 8, 16), 0, 0.7), (3, CAR, 2, 0.6)]:
        if kind < classes:
            rows[row, :4] = box
            rows[row, 4 + objectness + kind] = score / sure if objectness else score
    rows[:, 4 : 4 + objectness] = sure
    rows[:, 4 + objectness + classes :] = 5
    return rows[None]


def padded(rows):
    return np.pad(np.array(rows), [(0, 298), (0, 0)])[None]


NAMES = ["person", "bicycle", "car"]
LAYOUTS = {
    "v8": (dense(CELLS, 3, 0).mT, NAMES),
    "v8 unnamed": (dense(CELLS, 3, 0).mT, None),
    "v8 with 80 classes and few boxes": (dense(10, 80, 0).mT, None),
    "v8 with masks": (dense(CELLS, 3, 0, extra=32).mT, NAMES),
    "v8 in rows": (dense(CELLS, 3, 0), NAMES),
    "v8 in fractions": ((dense(CELLS, 3, 0) / [64, 64, 64, 64, 1, 1, 1]).mT, NAMES),
    "v5": (dense(3 * CELLS, 3, 1), NAMES),
    "v5 unnamed": (dense(3 * CELLS, 80, 1), None),
    "v6": (dense(CELLS, 3, 1, sure=1), None),
    "v10": (padded([[16, 24, 24, 40, 0.8, 0], [40, 32, 56, 40, 0.6, 2]]), NAMES),
    "v7 end to end": ([[0, 16, 24, 24, 40, 0, 0.8], [0, 40, 32, 56, 40, 2, 0.6]], None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_boxes_in_the_frame(tmp_path, layout):
    body, part = YoloDetector(constant_model(tmp_path / "m.onnx", *LAYOUTS[layout]), part_class="2").boxes(FRAME)
    assert np.c_[body.xyxy, body.scores] == pytest.approx(np.array([[*PERSON_IN_FRAME, 0.8]]))
    assert np.c_[part.xyxy, part.scores] == pytest.approx(np.array([[*CAR_IN_FRAME, 0.6]]))


@pytest.mark.parametrize("output", [dense(CELLS, 1, 0).mT, dense(3 * CELLS, 1, 1)])
@pytest.mark.parametrize(
    "taking", [{}, {"input_shape": (1, 64, 64, 3), "input_type": onnx.TensorProto.UINT8}], ids=["planes", "bytes"]
)
def test_one_class_and_other_inputs(tmp_path, output, taking):
    body, _ = YoloDetector(constant_model(tmp_path / "m.onnx", output, **taking)).boxes(FRAME[..., 0])
    assert body.xyxy.tolist() == [PERSON_IN_FRAME]


def test_the_model_sees_red_first_from_0_to_1(tmp_path):
    weights = padded([[0, 0, 0, 0, 1, 0], [0] * 6])
    model = first_channel_model(tmp_path / "m.onnx", weights, padded([[16, 24, 24, 40, 0, 0], [0] * 6]))
    assert YoloDetector(model).boxes(FRAME + np.uint8([255, 0, 204]))[0].scores == pytest.approx([0.8])


@pytest.mark.parametrize("box", [(0.5, 0, np.log(0.5), 0), (40, 16, 8, 16)], ids=["on its grid", "decoded"])
def test_yolox_sees_blue_first_from_0_to_255_in_the_top_left(tmp_path, box):
    weights, rest = np.zeros((2, 1, CELLS, 85))
    cell = 64 + 4 + 2  # stride 16, row 1, column 2
    rest[0, cell, :6] = *box, 0, 1
    weights[0, cell, 4] = 1 / 255
    model = first_channel_model(tmp_path / "m.onnx", weights, rest)
    body, _ = YoloDetector(model).boxes(FRAME + np.uint8([204, 0, 255]))
    assert np.c_[body.xyxy, body.scores] == pytest.approx(np.array([[144, 32, 176, 96, 0.8]]))


def test_the_key_follows_the_model_and_the_class(tmp_path):
    path = tmp_path / "m.onnx"
    keys = [YoloDetector(constant_model(path, *LAYOUTS["v8"]), kind).key for kind in (None, "PERSON", "car")]
    assert keys[0] == keys[1] != keys[2]
    assert YoloDetector(constant_model(path, *LAYOUTS["v5"])).key != keys[0]


def test_faults_name_the_model_and_the_fix(tmp_path, monkeypatch):
    path = tmp_path / "m.onnx"
    with pytest.raises(ScenetuneError, match=r"m\.onnx has no class 'dog'.*person \(0\), bicycle"):
        YoloDetector(constant_model(path, *LAYOUTS["v8"]), "dog")
    with pytest.raises(ScenetuneError, match=r"m\.onnx has shape \(1, 1000\)"):
        YoloDetector(constant_model(path, np.zeros((1, 1000))))
    path.write_text("not a model")
    with pytest.raises(ScenetuneError, match=r"m\.onnx.*Export it again"):
        YoloDetector(path)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ScenetuneError, match="onnx extra"):
        YoloDetector(path)


def test_a_model_cannot_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load(constant_model("m.onnx", *LAYOUTS["v8"]))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with pytest.raises(ScenetuneError, match="as one ONNX file"):
        YoloDetector("m.onnx")


def test_run_and_the_pipeline_take_a_model(tmp_path, command):
    model = constant_model(tmp_path / "m.onnx", *LAYOUTS["v8"])
    clip = write_clip(tmp_path / "a.mp4", numbers=range(4), size_wh=(256, 128))
    printed = command("run", clip, "--model", model, "--class", "car", "--min-score", "0", "-o", "-").out
    assert [box["xyxy"] for box in json.loads(printed.splitlines()[-1])["detections"]] == [CAR_IN_FRAME]
    pipeline = Pipeline(Scene().edit({"scan.body_model": model, "output.min_score": 0}))
    assert pipeline.process(FRAME).detections.xyxy == pytest.approx(np.array([PERSON_IN_FRAME]))
