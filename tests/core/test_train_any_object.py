import json
from itertools import product

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize
from typer.testing import CliRunner

from scenetune import Detections, Detector, Pipeline, Scene, ScenetuneError, open_video
from scenetune.analysis.evaluation import evaluate
from scenetune.calibrate import coverage
from scenetune.cli.program import build_program
from scenetune.detect.model import Search
from scenetune.detections import overlaps
from scenetune.formats import Labels
from scenetune.formats.stills import Still, as_labels
from scenetune.pipeline import Scanner
from scenetune.scene.perspective import Perspective, Plane
from scenetune.train.clips import stills_of_clip
from scenetune.train.design import Options, design
from scenetune.train.mining import FALSE_ALARM, Pool, cropped, view_of
from scenetune.train.mmod import BIAS_FEATURE, Mmod
from scenetune.train.scoring import as_seen_by, detect_all
from scenetune.train.trainer import train_detector


def rings(seed, count, radii=(5, 7), size=(96, 72)):
    """Two rings on each picture, among clutter and squares of their size."""
    random, stills = np.random.default_rng(seed), []
    for number in range(count):
        image, boxes = cv2.resize(random.integers(60, 200, (9, 12), np.uint8), size), []
        for third, is_ring in enumerate(random.permutation([True, True, False])):
            radius = int(random.integers(*radii))
            x, y = size[0] * (2 * third + 1) // 6, int(random.integers(radius, size[1] - radius))
            if is_ring:
                cv2.circle(image, (x, y), radius - 1, 255, 2, cv2.LINE_AA)
                boxes.append([x - radius, y - radius, x + radius + 1, y + radius + 1])
            else:
                cv2.rectangle(image, (x - radius, y - radius), (x + radius, y + radius), 255, 2)
        stills.append(Still(f"{number}.png", image.view, size, np.array(boxes, float)))
    return stills


def test_max_margin_training_reaches_the_optimum_over_all_sets_of_boxes():
    random, cost = np.random.default_rng(0), 20.0
    apart = np.array([[20 * place, 0, 20 * place + 10, 10] for place in range(4)], float)
    found = np.array([0, FALSE_ALARM, FALSE_ALARM, FALSE_ALARM])
    examples = (random.normal(0, 1, (5, 4, 3)) + (found == 0)[:, None]).astype("f4")
    pools = [Pool(each, np.zeros((4, 3), int), apart, found, np.zeros(4), 1) for each in examples]
    ours = Mmod(pools, Search()).fit(range(5), [cost], lambda: None)[0]
    centre = (examples[:, 0].mean(axis=0) + examples.mean(axis=(0, 1))) / 2
    sets = np.array(list(product((0, 1), repeat=4)))
    losses = 1 - sets[:, 0] + sets[:, 1:].sum(axis=1)

    def objective(solution):
        scores = examples @ solution[:3] + solution[3]
        excess = (scores @ sets.T + losses).max(axis=1) - scores[:, 0]
        bias = (solution[3] + centre @ solution[:3]) / BIAS_FEATURE
        return (solution[:3] @ solution[:3] + bias**2) / 2 + cost * excess.mean()

    best = min(minimize(objective, start, method="Nelder-Mead").fun for start in (ours, np.ones(4)))
    assert objective(ours) < 1.05 * best


def test_objects_of_ten_pixels_are_learnt_from_the_command_line(tmp_path):
    for name, stills in (("train", rings(0, 10)), ("test", rings(1, 8))):
        (tmp_path / name).mkdir()
        for still in stills:
            cv2.imwrite(str(tmp_path / name / still.name), still.read())
            centres, sides = (still.xyxy[:, :2] + still.xyxy[:, 2:]) / 2, still.xyxy[:, 2:] - still.xyxy[:, :2]
            rows = np.hstack([centres, sides]) / np.tile(still.size_wh, 2)
            np.savetxt((tmp_path / name / still.name).with_suffix(".txt"), rows, "0 %f %f %f %f")
    model, boxes, program = str(tmp_path / "ring.npz"), tmp_path / "boxes.json", build_program(print)
    trained = CliRunner().invoke(program, ["train", str(tmp_path / "train"), "-o", model], catch_exceptions=False)
    assert "chosen" in trained.stderr
    tested = CliRunner().invoke(program, ["test", model, str(tmp_path / "test"), "--json", "-o", str(boxes)])
    figures = json.loads(tested.stdout)
    assert min(figures["ap50"], figures["precision"], figures["recall"]) > 0.85
    first = json.loads(boxes.read_text())[0]
    assert first["file_name"] == "0.png"
    assert abs(rings(1, 8)[0].xyxy[:, :2] - first["bbox"][:2]).max(axis=1).min() < 2
    upscale = Detector.load(model).search.upscale
    assert upscale > 2
    assert Scanner(Scene().edit({"scan.body_model": model}), (96, 72)).layout.upscale == upscale


def test_the_best_threshold_is_put_where_a_scenes_defaults_expect_it(monkeypatch):
    def trained(best):
        monkeypatch.setattr("scenetune.train.trainer._best_threshold", lambda *_: best)
        return train_detector(rings(0, 2), Options()).model.description

    strict, lenient = trained(0.3), trained(-0.5)
    assert strict.search.threshold == lenient.search.threshold == -0.2
    assert lenient.bias - strict.bias == pytest.approx(0.8)


def test_the_first_papers_protocol_searches_decades_and_learns_a_part():
    large = {"radii": (16, 20), "size": (150, 80)}
    options = Options(features="hog", method="svm", part=True, cell=4, scale_step=1.2, pyramid="fast")
    trained = train_detector(rings(0, 5, **large), options, [Still("tiny", np.zeros((4, 4), "u1").view, (4, 4))])
    assert list(trained.validation) == [0.001, 0.01, 0.1, 1]
    (_, top, _, bottom), whole = trained.model.geometry.object_box, trained.model.geometry.whole_box
    assert whole[3] - whole[1] == pytest.approx(3 * (bottom - top))
    detector = Detector(trained.model)
    tests = as_seen_by(detector, rings(1, 6, **large))
    assert evaluate(detect_all(detector, tests), as_labels(tests)).ap50 > 0.8


def test_training_is_seeded_and_reports_boxes_that_no_window_fits():
    stills = rings(0, 2)
    stills[0] = Still("odd", stills[0].read, (96, 72), np.vstack([stills[0].xyxy, [0, 0, 90, 2]]))
    first, second = (train_detector(stills, Options(cost=10)) for _ in range(2))
    assert first.model.fingerprint == second.model.fingerprint
    assert [note[-3:] for note in first.notes] == [" 1."]


@pytest.mark.parametrize("last_stage", ["Round 2 of 4", "Cross-validating"])
def test_progress_can_cancel(last_stage):
    def progress(stage, _):
        if stage == last_stage:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train_detector(rings(0, 2), Options(), progress=progress)


def with_bus(image, left, top, height):
    bus = np.full((25, 100), 230, np.uint8)
    bus[4:11, (np.arange(100) % 12) > 3] = 20
    for x in (20, 80):
        cv2.circle(bus, (x, 20), 5, 0, -1)
    image[top : top + height, left : left + 4 * height] = cv2.resize(bus, (4 * height, height))
    return [left, top, left + 4 * height, top + height]


@pytest.fixture(scope="module")
def bus_scene(tmp_path_factory):
    random, stills = np.random.default_rng(0), []
    for number in range(10):
        image = cv2.resize(random.integers(60, 200, (9, 12), np.uint8), (480, 240))
        box = with_bus(image, *random.integers((0, 0, 60), (150, 150, 80)).tolist())
        stills.append(Still(str(number), image.view, (480, 240), np.array([box], float)))
    path = tmp_path_factory.mktemp("bus") / "bus.npz"
    train_detector(stills, Options(cost=10)).model.save(path)
    return Scene().edit({"scan.body_model": str(path), "scan.part_model": None})


@pytest.mark.parametrize("reduction", [1, 2], ids=["as trained", "on a substream"])
def test_a_wide_object_gets_one_box_and_one_streak_by_default(bus_scene, reduction):
    site = cv2.resize(np.random.default_rng(1).integers(60, 200, (9, 12), np.uint8), (480, 240))
    pipeline, ids = Pipeline(bus_scene), set()
    for frame in range(20):
        image = site.copy()
        truth = np.array([with_bus(image, 30 + 7 * frame, 90, 64)]) / reduction
        found = pipeline.process(cv2.resize(image, None, fx=1 / reduction, fy=1 / reduction)).detections
        assert (overlaps(found.xyxy, truth) > 0.6).tolist() == [[True]]
        ids |= {*found.ids}
    assert len(ids) == 1


def test_calibration_scans_no_finer_than_a_large_objects_model(bus_scene):
    far_floor = Perspective(plane=Plane(top=0, bottom=0.4))
    proposal = coverage.propose(bus_scene.edit({"perspective": far_floor}), (480, 240))
    assert proposal.changes["scan.upscale"] < 1


def test_the_window_has_the_boxes_shape():
    boxes = np.array([[0, 0, 300, 100], [0, 200, 330, 310], [400, 0, 420, 200]], float)
    left, top, right, bottom = design([Still("cars", None, (640, 480), boxes)], Options()).object_box
    assert (right - left) / (bottom - top) == pytest.approx(3)


@pytest.mark.parametrize("side", [100, 1000])
@pytest.mark.parametrize("number", range(5))
def test_boxes_follow_the_picture_into_every_view(number, side):
    image = np.zeros((200, 300), np.uint8)
    image[50:90, 40:70] = 255
    view = view_of(Still("", image.view, (300, 200), np.array([[40.0, 50, 70, 90]])), image, number, True, 0)
    view = cropped(view, side, number, 0)
    assert view.image.shape == (min(side, 200), min(side, 300))
    rows, columns = np.nonzero(view.image > 127)
    assert [columns.mean() + 0.5, rows.mean() + 0.5] == pytest.approx(view.xyxy.reshape(2, 2).mean(axis=0), abs=0.5)
    assert len(rows) == pytest.approx(np.diff(view.xyxy.reshape(2, 2), axis=0).prod(), rel=0.05)


def test_a_clips_labelled_frames_become_stills(tmp_path):
    for number in range(4):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((20, 30), number, np.uint8))
    labels = Labels.of(Detections([[1, 2, 9, 9], [3, 4, 9, 9]], frames=1), [False, True], [1, 3, 9])
    stills = stills_of_clip(open_video(tmp_path), labels)
    assert [(still.read().max(), len(still.xyxy), len(still.ignored)) for still in stills] == [(1, 1, 1), (3, 0, 0)]
    with pytest.raises(ScenetuneError, match="no box to learn from"):
        train_detector(stills[1:], Options())
