from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from made_windows import BARE, window, windows_of
from scenetune import Detections, Detector, Pipeline, Scene, ScenetuneError, open_video, set_threads
from scenetune.cadence import Cadence
from scenetune.detect import steps
from scenetune.detect.adaptive import PACES, AdaptiveDetector, Governor
from scenetune.detect.fhog import Fhog
from scenetune.detect.hog import Hog
from scenetune.detect.maps import Area, MapValues, plan_maps
from scenetune.detect.model import Description, Model, Search
from scenetune.detect.pyramid import Level, levels, planes_of
from scenetune.detect.resample import Resampler, taps
from scenetune.detect.scan import levels_for, plan
from scenetune.detect.scheme import POWER_LAW, SCHEMES, Scheme, algorithm_1
from scenetune.detect.suppression import suppress
from scenetune.pipeline import Scanner, run_blocks
from scenetune.train.trade_off import measure_trade_off
from scenetune_resources import DEMO_CLIP

FIXTURES = Path(__file__).parents[1] / "fixtures"
PICTURE = cv2.imread(str(FIXTURES / "opencv" / "picture.png"))
SIZE = (203, 171)
FHOG = Fhog(kind="fhog")
PROGRESSIVE = Scheme(per_octave=1, histograms="progressive", images="slow", enlarged=0.4, enlarge_first=True)


def random_model(hog):
    box = (8, 8, 40, 64)
    description = Description(name="random", hog=hog, window_wh=(48, 72), object_box=box, whole_box=box, bias=0)
    return Model(description, np.random.default_rng(0).normal(0, 0.1, description.weight_shape).astype("f4"))


@pytest.mark.parametrize(("kind", "cell"), [("colour", 8), ("grey", 8), ("grey", 6)])
def test_fhog_features_are_dlibs(kind, cell):
    expected = np.load(FIXTURES / "fhog" / "features.npz")[f"{kind} {cell}"]
    fhog, inner = Fhog(kind="fhog", cell=cell, colour=kind == "colour"), range(2, 2 + len(expected))
    features = fhog.features(planes_of(PICTURE[:96, :96], fhog.colour), Level((96, 96), (96, 96), 0), inner, inner)
    assert abs(features[..., : len(inner)].transpose(0, 2, 1) - expected).max() < 1e-3


@pytest.mark.parametrize("up_to", range(1, 11))
def test_algorithm_1_computes_the_levels_that_the_paper_prints(up_to):
    computed = [level for level in range(10) if algorithm_1(up_to).parent(level, 1.25) is None]
    assert computed == [level for level in range(10) if level >= up_to or level % 3 == 0]


def test_where_each_level_comes_from():
    def parents(scheme, step=1.25):
        return [scheme.parent(level, step) for level in range(6)]

    assert parents(algorithm_1()) == [None, 0, 0, None, 3, 3]
    assert parents(Scheme(per_octave=1, histograms="progressive")) == [None, 0, 1, None, 3, 4]
    assert parents(Scheme(per_octave=0, up_to=5)) == [None, 0, 0, 0, 0, None]
    assert parents(SCHEMES["faster"]) == [1, None, 1, 4, None, 4]
    assert parents(POWER_LAW) == [None, 0, 3, None, 3, 6]
    assert [level for level in range(30) if algorithm_1().parent(level, 1.05) is None] == [0, 14, 28]


def test_bilinear_downsampling_is_opencvs_resize():
    source = np.random.default_rng(0).random((30, 18, 64), "f4")
    larger, smaller = Level(SIZE, (320, 240), 0), Level(SIZE, (256, 192), 0)
    columns, rows = range(1, 31), range(1, 23)
    both = taps(FHOG, 0, larger, smaller, columns, False), taps(FHOG, 1, larger, smaller, rows, False)
    expected = cv2.resize(np.ascontiguousarray(source[..., :40].transpose(0, 2, 1)), (32, 24))[1:23, 1:31]
    assert Resampler(*both, (0, 0), 18, 1.0)(source)[..., :30].transpose(0, 2, 1) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("hog", [Hog(), FHOG], ids=["hog", "fhog"])
def test_fitted_weights_come_closer_to_the_computed_features_than_bilinear_ones(hog):
    area = Area(hog, levels(SIZE, 3, 1.05, 16, (64, 64))[3], range(60), range(50))

    def features(scheme):
        values = MapValues({False: planes_of(PICTURE, colour=False)})
        return values.features(plan_maps([area], scheme)[0])[..., :60]

    fitted, bilinear = (abs(features(each) - features(Scheme())).mean() for each in (SCHEMES["fast"], algorithm_1()))
    assert 0 < fitted < bilinear < 0.25 * features(Scheme()).mean()


@pytest.mark.parametrize("hog", [Hog(), FHOG.model_copy(update={"antialias": True})], ids=["hog", "fhog"])
@pytest.mark.parametrize(
    "pyramid", ["exact", "fast", "fastest", POWER_LAW, PROGRESSIVE], ids=lambda each: str(each)[:8]
)
def test_a_restricted_scan_equals_the_full_scan_filtered(hog, pyramid):
    def band(_, x, y, height):
        return (abs(y - 40 - height / 2) < 25.01) & (x > 60.01)

    models = [random_model(hog)]
    its_levels = levels_for(models, SIZE, 1.5, 1.1, 16)
    full, restricted = (
        steps.SteppedScan(PICTURE, plan(models, its_levels, wanted, pyramid), 1, -99).finish()[0]
        for wanted in (None, band)
    )
    assert 0 < len(restricted) < len(full) / 2
    assert restricted == full[band(None, *full.centres.T, full.heights)]


def test_the_fast_pyramid_scores_a_real_frame_much_as_the_exact_one():
    detector, image = Detector.load("person"), open_video(DEMO_CLIP)[0].image
    exact, fast = (detector.windows(image, min_score=-99, pyramid=name, upscale=1.5) for name in ("exact", "fast"))
    assert np.array_equal(exact.xyxy, fast.xyxy)
    assert 0 < abs(exact.scores - fast.scores)[exact.scores > -0.5].mean() < 0.12


def test_steps_strips_and_threads_give_the_same_windows(monkeypatch):
    detector, image = Detector(random_model(FHOG)), PICTURE.copy()
    expected = detector.windows(image, 1.1, 0, "fast", upscale=2)
    in_one_piece = detector.stepped(image, 1.1, 0, "fast", upscale=2).steps_left
    monkeypatch.setattr(steps, "STRIP_BLOCKS", 200)
    steps._steps_of.cache_clear()
    set_threads(3)
    threaded = detector.windows(image, 1.1, 0, "fast", upscale=2)
    set_threads(None)
    stepped = detector.stepped(image, 1.1, 0, "fast", upscale=2)
    image[:] = 0
    count = stepped.steps_left
    assert count > in_one_piece
    assert [stepped.advance() for _ in range(count)] == [False] * (count - 1) + [True]
    assert len(expected) > 0
    assert stepped.finish()[0] == threaded == expected
    assert [each.number for each in stepped.level_times() if each.computed][:3] == [0, 4, 8]


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (10, 300), (72, 48)])
def test_tiny_images_pass_through_every_pyramid(shape):
    for name in SCHEMES:
        found = Detector(random_model(FHOG)).windows(np.zeros(shape, np.uint8), 1.05, -1, name)
        assert len(found) == (shape == (72, 48))


def test_an_unknown_pyramid_is_refused():
    with pytest.raises(ScenetuneError, match=r"exact, fast.*'quick'"):
        Detector.load("person").windows(PICTURE, pyramid="quick")


def test_suppression_keeps_neighbours_and_drops_doubles_and_limbs():
    boxes = Detections([[2, 0, 42, 80], [0, 0, 40, 80], [30, 0, 70, 80], [5, 5, 15, 25]], [2, 2, 1, 0.5])
    assert suppress(boxes.xyxy, boxes.scores, Search(), 0) == Detections([[1, 0, 41, 80], [30, 0, 70, 80]], [2, 1])


def paces_taken(governor, seconds_at, frames):
    taken = []
    for _ in range(frames):
        taken.append(PACES.index(governor.pace))
        governor.record(seconds_at[taken[-1]])
    return taken


def test_the_governor_follows_the_load_and_comes_back():
    governor, idle = Governor(0.1, PACES), np.array([0.08, 0.05, 0.04, 0.02, 0.01, 0.005])
    assert set(paces_taken(governor, idle, 10) + paces_taken(governor, idle * 9, 1)) == {0}
    assert set(paces_taken(governor, idle * 4, 30)[-15:]) == {3}
    assert paces_taken(governor, idle, 20)[-1] == 0
    assert paces_taken(governor, idle * 100, 20)[-1] == 5


def test_the_governor_seldom_retries_a_pace_that_does_not_fit():
    taken = paces_taken(Governor(0.1, PACES), [0.11, 0.04, 0.03, 0.02, 0.01, 0.005], 3000)
    assert set(taken) == {0, 1}
    assert taken[500:].count(0) < 0.01 * len(taken[500:])


def test_the_governor_returns_to_a_pace_that_only_just_fits():
    governor, seconds = Governor(0.1, PACES), np.array([0.2, 0.15, 0.095, 0.065, 0.035, 0.02])
    assert paces_taken(governor, seconds, 50)[-1] == 2
    assert paces_taken(governor, seconds * 1.2, 3)[-1] == 3
    assert set(paces_taken(governor, seconds, 40)[-20:]) == {2}


def test_a_budget_that_cannot_be_met_ends_at_the_fastest_pace_and_none_at_no_pace():
    pipeline, adaptive = Pipeline(device="cpu", budget=1e-9), AdaptiveDetector(Detector(random_model(FHOG)), 1e-9)
    assert [pipeline.process(PICTURE).pace for _ in range(4)] == [PACES[0]] * 3 + [PACES[-1]]
    assert [adaptive.objects(PICTURE).pace.pyramid for _ in range(4)] == ["exact"] * 3 + ["fastest"]
    assert Pipeline(device="cpu").process(PICTURE).pace is None
    with pytest.raises(ScenetuneError, match="positive number of seconds"):
        Pipeline(budget=0)


def test_a_frame_that_was_not_scanned_is_no_miss():
    windows = windows_of([window(100 + 2 * frame, 50, frame=frame) for frame in (0, 3, 6)], frames=12)
    windows = replace(windows, layout=replace(windows.layout, cadence=Cadence(3)))
    scene = BARE.edit({"streaks.enabled": True, "streaks.max_gap": 0, "streaks.place_memory": 0})
    boxes = run_blocks(windows, scene)[0].detections
    assert boxes.frames.tolist() == list(range(9))
    assert set(boxes.ids.tolist()) == {1}
    assert boxes.scores == pytest.approx(0.5)
    assert boxes.xyxy[3:, 0] == pytest.approx([106, 108, 110, 112, 114, 116])


def test_the_scanner_skips_frames_and_shows_its_levels():
    scene = Scene().edit({"scan.every": 2, "scan.upscale": 2, "scan.pyramid": "fastest", "thresholds.body": -3})
    scanner = Scanner(scene, SIZE)
    assert [len(scanner.scan(PICTURE, frame).body) > 0 for frame in range(3)] == [True, False, True]
    assert scanner.level_numbers[:3] == [0, 2, 4]
    assert scanner.layout.scale_step == pytest.approx(1.05**2)
    assert set(scanner.level_numbers) <= {each.number for each in scanner.level_times(PICTURE)}
    stripes = np.tile(np.arange(203) // 4 % 2 * 200, (171, 1)).astype(np.uint8)
    picture, (left, _, right, _) = scanner.feature_picture(stripes, 2, block_pixels=15)
    star = picture[150:165, 150:165].astype(int)
    assert star[:, 6:9].sum() > 2 * star[6:9].sum()  # upright edges
    assert left < 0 < 203 < right < 225


def test_the_measured_curve_has_a_point_for_each_pace(tmp_path):
    with open_video(DEMO_CLIP) as video:
        for frame in video.frames(range(8)):
            cv2.imwrite(str(tmp_path / f"{frame.index}.bmp"), frame.image)
    points = measure_trade_off(open_video(tmp_path), Scene().edit({"scan.upscale": 1.2}))
    assert [point.pace for point in points] == list(PACES)
    assert points[0].ap50 == pytest.approx(1)
    assert all(point.ap50 > 0.3 and point.seconds > 0 for point in points)
