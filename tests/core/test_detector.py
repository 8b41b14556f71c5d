import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from scenetune import Detector, ScenetuneError, set_threads
from scenetune.detect.hog import Hog
from scenetune.detect.pyramid import Level, planes_of
from scenetune.detect.scan import levels_for, plan
from scenetune.detect.steps import SteppedScan
from scenetune.detections import overlaps
from scenetune_resources import bundled_models

OPENCV = Path(__file__).parents[1] / "fixtures" / "opencv"
PICTURE = cv2.imread(str(OPENCV / "picture.png"))
EXPECTED = np.load(OPENCV / "scores.npz")


def assert_scores_as_opencv(detector, name, kind):
    image = PICTURE if kind == "colour" else cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
    expected = EXPECTED[f"{name} {kind}"]
    windows = detector.windows(image, scale_step=50, min_score=-1000)
    assert np.array_equal(windows.xyxy[:, :2], expected[:, :2])
    assert abs(windows.scores - expected[:, 2]).mean() < 0.002
    assert abs(windows.scores - expected[:, 2]).max() < 0.02


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("usual.yml", "colour"),
        ("usual.yml", "grey"),
        ("signed.xml", "colour"),
        ("dense.json", "grey"),
        ("three-cells.yml", "colour"),
    ],
)
def test_an_opencv_file_gives_opencvs_scores(name, kind):
    assert_scores_as_opencv(Detector.load(OPENCV / name), name, kind)


def test_opencvs_people_detector_gives_opencvs_scores(shared_data):
    assert_scores_as_opencv(Detector.load(shared_data / "formats/opencv/people.yml"), "people", "colour")


def test_every_level_has_opencvs_windows_and_scores():
    expected = EXPECTED["pyramid"].copy()
    expected[:, 2:4] += expected[:, :2]
    windows = Detector.load(OPENCV / "usual.yml").windows(PICTURE, scale_step=1.2, min_score=-1000)
    overlap = overlaps(expected[:, :4], windows.xyxy)
    assert len(windows) == len(expected)
    assert overlap.max(axis=1).min() > 0.9  # OpenCV rounds its boxes to pixels
    assert abs(windows.scores[overlap.argmax(axis=1)] - expected[:, 4]).mean() < 0.01


def test_upscale_and_overhang_equal_resizing_and_padding_the_image():
    detector = Detector.load(OPENCV / "usual.yml")
    large = cv2.resize(PICTURE, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT)
    padded = cv2.copyMakeBorder(large, 16, 16, 16, 16, cv2.BORDER_REPLICATE)
    by_hand = detector.windows(padded, 50, -1000)
    built_in = detector.windows(PICTURE, 50, -1000, upscale=2, overhang=16)
    assert np.allclose(built_in.xyxy, (by_hand.xyxy - 16) / 2)
    assert np.allclose(built_in.scores, by_hand.scores, atol=1e-3)


def test_a_stretch_of_blocks_equals_that_part_of_the_whole():
    hog, level, planes = Hog(), Level((203, 171), (305, 257), 8), planes_of(PICTURE, colour=False)
    whole = hog.features(planes, level, range(39), range(33))
    stretch = hog.features(planes, level, range(5, 24), range(7, 12))
    assert np.array_equal(stretch[..., :19], whole[7:12, :, 5:24])


def test_models_on_one_pyramid_find_what_each_finds_alone():
    models = [Detector.load(name).model for name in ("person", "upper-body", OPENCV / "usual.yml")]
    together = SteppedScan(PICTURE, plan(models, levels_for(models, (203, 171), 1.5, 1.1, 16)), 3, -1.5).finish()
    for model, found in zip(models, together, strict=True):
        assert len(found) > 0
        assert found == Detector(model).windows(PICTURE, 1.1, -1.5, upscale=1.5, overhang=16)


def test_windows_do_not_depend_on_the_number_of_threads():
    detector, found = Detector.load("person"), []
    for count in (1, 3, None):
        set_threads(count)
        found.append(detector.windows(PICTURE, min_score=-2, upscale=2))
    assert len(found[0]) > 0
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("shape", [(0, 0, 3), (1, 1, 3), (10, 10), (127, 500, 3), (500, 63, 3)])
def test_an_image_smaller_than_the_window_has_no_windows(shape):
    assert Detector.load("person").windows(np.zeros(shape, np.uint8), min_score=-1000).xyxy.shape == (0, 4)


def test_an_image_of_the_windows_size_has_one_window():
    windows = Detector.load("person").windows(PICTURE[:128, :64], min_score=-1000)
    assert windows.xyxy.tolist() == [[0, 0, 64, 128]]


@pytest.mark.parametrize("image", [None, np.zeros((200, 200, 3)), np.zeros((200, 200, 2), np.uint8), "frame.png"])
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(ScenetuneError, match="uint8 array of shape"):
        Detector.load("person").windows(image)


def test_a_model_survives_saving(tmp_path):
    original = Detector.load(OPENCV / "signed.xml")
    original.model.save(tmp_path / "model.npz")
    assert Detector.load(tmp_path / "model.npz").windows(PICTURE, 2, -9) == original.windows(PICTURE, 2, -9)


def test_an_opencv_file_from_a_windows_editor_loads(tmp_path):
    path = tmp_path / "modèle.yml"
    path.write_bytes(b"\xef\xbb\xbf" + (OPENCV / "usual.yml").read_bytes().replace(b"\n", b"\r\n"))
    assert np.array_equal(Detector.load(path).model.weights, Detector.load(OPENCV / "usual.yml").model.weights)


USUAL = (OPENCV / "usual.yml").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither"),
        (b"\x89PNG\xff", "neither"),
        (USUAL[:2000], "neither"),
        (USUAL.replace(b"nbins: 9", b"nbins: 8"), "757 numbers"),
        (USUAL.replace(b"cellSize: [ 8, 8 ]", b"cellSize: [ 7, 8 ]"), "whole number of cells"),
        (USUAL.replace(b"winSize: [ 32, 64 ]", b"winSize: 32"), "winSize"),
        (USUAL[: USUAL.index(b"   SVMDetector")], "no SVMDetector"),
        (bundled_models()["person"].read_bytes()[:5000], "damaged"),
    ],
    ids=["empty", "binary", "cut", "bins", "cells", "window", "untrained", "cut npz"],
)
def test_a_broken_model_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "model.yml"
    path.write_bytes(content)
    with pytest.raises(ScenetuneError, match=rf"model\.yml.*{cause}"):
        Detector.load(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", description=np.array({"a": 1}), weights=np.zeros(3))
    with pytest.raises(ScenetuneError, match="cannot be used"):
        Detector.load(tmp_path / "model.npz")


def test_a_missing_model_lists_the_bundled_ones():
    with pytest.raises(ScenetuneError, match=r"persn does not exist.*person, upper-body"):
        Detector.load("persn")


@pytest.mark.parametrize("name", ["person", "upper-body"])
def test_a_bundled_model_says_where_it_came_from(name):
    note = Detector.load(name).model.description.note
    assert "INRIA" in note
    assert "python -m scenetune.train.bundled" in note


def test_the_scan_is_right_without_vector_instructions(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    program = (
        "import sys, cv2, numpy, scenetune;"
        "windows = scenetune.Detector.load(sys.argv[1]).windows(cv2.imread(sys.argv[2]), 50, -1e3);"
        "numpy.save(sys.argv[3], windows.scores)"
    )
    arguments = [OPENCV / "usual.yml", OPENCV / "picture.png", tmp_path / "scores.npy"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    assert abs(np.load(tmp_path / "scores.npy") - EXPECTED["usual.yml colour"][:, 2]).mean() < 0.002
