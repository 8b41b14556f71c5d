"""On a part of the demo clip, small enough to be quick."""

import html
import re
import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from made_windows import LAYOUT
from scenetune import Detections, Detector, Pipeline, Scene, ScenetuneError, Zone, open_video
from scenetune.calibrate import applied, calibrate, coverage, polygons, site_model, write_report
from scenetune.calibrate.sample import Sample
from scenetune.calibrate.search import search
from scenetune.calibrate.tracks import Tracks
from scenetune.cli import build_program
from scenetune.detect.model import Model
from scenetune.detections import overlaps
from scenetune.formats import Labels
from scenetune.pipeline import Scanner
from scenetune.pipeline.sanity import lie_in
from scenetune.scene import reference
from scenetune_resources import DEMO_CLIP, bundled_models

TOP, LEFT = 120, 330
SIZE = (400, 260)
START = Scene().edit({"scan.upscale": 1.6, "scan.scale_step": 1.1, "scan.overhang": 8})


def footage(folder, images):
    folder.mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number}.bmp"), image)
    (folder / "seqinfo.ini").write_text("[Sequence]\nimDir=.\nframeRate=10\nimExt=.bmp\n")
    return open_video(folder)


@pytest.fixture(scope="module")
def images():
    frames = open_video(DEMO_CLIP).frames(range(60))
    return [frame.image[TOP : TOP + SIZE[1], LEFT : LEFT + SIZE[0]].copy() for frame in frames]


@pytest.fixture(scope="module")
def video(images, tmp_path_factory):
    return footage(tmp_path_factory.mktemp("clip") / "frames", images)


@pytest.fixture(scope="module")
def calibration(video, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCENETUNE_HOME", str(tmp_path_factory.mktemp("home")))
        zone = Zone(name="<script>Pond & co", points=[(0, 0.9), (0.1, 0.9), (0, 1)])
        return calibrate(video, START.edit({"zones": [zone]}))


def texts(calibration):
    return {proposal.title: proposal.text for proposal in calibration.proposals}


def boxes_of(scene, images):
    pipeline = Pipeline(scene)
    return Detections.concatenate([pipeline.process(image).detections for image in images])


def test_it_finds_the_perspective_that_the_datas_own_labels_have(calibration):
    # PETS 2009 S2L1, labelled by MOTChallenge: height = 0.23 * foot row + 19 pixels.
    for row in (220, 300):
        expected = calibration.scene.perspective.plane.height(0.5, (row - TOP) / SIZE[1]) * SIZE[1]
        assert expected == pytest.approx(0.23 * row + 19, rel=0.08)


def test_it_fills_in_scaling_fusion_and_the_rest_and_keeps_polygons(calibration):
    scene = calibration.scene
    assert all([scene.scaling.enabled, scene.motion.enabled, scene.fusion.window, scene.scan.region])
    assert scene.zones[0].name == "<script>Pond & co"
    assert scene.streaks.max_gap == 12  # 1.2 seconds
    assert "Refitted" in texts(calibration)["Site training"]


def test_each_proposal_can_be_accepted_alone(calibration, images):
    for proposal in calibration.proposals:
        scene = applied(calibration.original, [proposal])
        assert (scene == calibration.original) <= (proposal.zone is None)
        assert len(Pipeline(scene).process(images[30]).trace.final.boxes) > 0


def test_the_reference_picture_has_no_people(calibration):
    picture = reference.decode(calibration.scene.reference_picture)
    assert len(calibration.before.reported) > 2 * len(calibration.source_frames)
    assert not len(Pipeline(START).process(cv2.resize(picture, SIZE)).detections)


def test_a_restricted_scan_is_less_work_and_equals_the_full_scan_filtered(calibration, images):
    scene = calibration.scene
    narrow, wide = Scanner(scene, SIZE), Scanner(scene.edit({"scan.region": None}), SIZE)
    assert narrow.work < 0.9 * wide.work
    assert Scanner(scene.edit({"zones": [], "perspective": None}), SIZE).key == narrow.key
    found, everything = narrow.scan(images[20]), wide.scan(images[20])
    for role in ("body", "part"):
        geometry, raw = getattr(wide.layout, role), getattr(everything, role)
        left, top, right, bottom = (geometry.place(geometry.whole_box, raw.xyxy) / np.tile(SIZE, 2)).T
        assert getattr(found, role) == raw[scene.scan.region.holds((left + right) / 2, bottom, bottom - top)]
        assert 0 < len(getattr(found, role)) < len(raw)


def test_a_child_is_reported_though_calibration_saw_only_adults(calibration, images):
    scene = calibration.scene
    empty = cv2.resize(reference.decode(scene.reference_picture), SIZE)
    height = 0.55 * (0.23 * (TOP + 250) + 19)  # of the labelled adults in that row
    adults = [(image, box) for image in images[::6] for box in boxes_of(scene, [image]).xyxy[:1].round().astype(int)]
    found = []
    for image, (left, top, right, bottom) in adults:
        adult = image[max(top - 8, 0) : bottom + 8, max(left - 12, 0) : right + 12]
        shrunk = height / (bottom - top)
        child, picture = cv2.resize(adult, None, fx=shrunk, fy=shrunk, interpolation=cv2.INTER_AREA), empty.copy()
        picture[255 - child.shape[0] : 255, 200 : 200 + child.shape[1]] = child
        found.append(any(abs(boxes_of(scene, [picture]).heights / height - 1) < 0.2))
    assert sum(found) >= 8


def test_the_scans_floor_gives_way_when_its_keep_only_polygon_does(calibration):
    def keeping(right):
        return calibration.scene.edit({"zones": [Zone(kind="keep-only", points=[(0, 0), (right, 0), (0, 1)])]})

    narrowed = {"scan.region": coverage.propose(keeping(0.4), SIZE).changes["scan.region"]}
    whole = Scanner(calibration.scene, SIZE).work
    works = [Scanner(scene.edit(narrowed), SIZE).work for scene in (keeping(0.4), keeping(0.42), keeping(0.9))]
    assert works[0] == works[1] < works[2] == whole == Scanner(calibration.scene.edit(narrowed), SIZE).work


def test_the_saved_scene_takes_its_model_along(calibration, images, tmp_path, monkeypatch):
    scene = calibration.scene
    monkeypatch.setenv("SCENETUNE_HOME", scene.scan.body_model.rsplit("state", 1)[0])
    (tmp_path / "a").mkdir()
    scene.save(tmp_path / "a" / "door.scene.json")
    (tmp_path / "a").rename(tmp_path / "b")
    moved = Scene.load(tmp_path / "b" / "door.scene.json")
    assert re.fullmatch(r"door\.[0-9a-f]{8}\.npz", moved.scan.body_model.removeprefix(str(tmp_path / "b"))[1:])
    assert boxes_of(moved, images[:2]) == boxes_of(scene, images[:2])


def test_a_site_model_holds_no_path_and_leads_to_no_file_but_a_bundled_one(calibration, tmp_path):
    assert site_model.original_model(calibration.scene) == "person"
    shutil.copy(bundled_models()["person"], tmp_path / "base.npz")
    model = Detector.load(calibration.scene.scan.body_model).model
    described = model.description.model_copy(update={"name": f"{tmp_path}/base.npz at this site"})
    Model(described, model.weights).save(tmp_path / "site.npz")
    scene = START.edit({"scan.body_model": str(tmp_path / "site.npz")})
    assert site_model.original_model(scene) == str(tmp_path / "site.npz")
    assert site_model.name_after(str(tmp_path / "base.npz")) == "base.npz at this site"
    people = Detections([[0, 0, 9, 30]] * 50, ids=range(50))
    assert "a site model already" in site_model.propose(scene, None, None, people, people, None, None).text


def test_somebody_who_never_moves_is_still_reported(images, tmp_path):
    first = Pipeline(START).process(images[0]).detections[:1]
    left, top, right, bottom = (first.xyxy[0] + (-12, -12, 12, 12)).astype(int)
    frozen = [image.copy() for image in images[:30]]
    for image in frozen:
        image[top:bottom, left:right] = images[0][top:bottom, left:right]
    scene = calibrate(footage(tmp_path / "frozen", frozen), START).scene
    assert scene.motion.enabled
    found = boxes_of(scene, frozen[-8:])
    assert len(np.unique(found.frames[overlaps(found.xyxy, first.xyxy)[:, 0] > 0.5])) == 8


def test_an_empty_clip_changes_nothing_that_needs_people(images, tmp_path):
    result = calibrate(footage(tmp_path / "empty", [images[0][170:, :200]] * 6), START)
    scene = result.scene
    assert (scene.perspective, scene.scan, scene.output, scene.zones) == (None, START.scan, START.output, ())
    assert scene.scaling.enabled
    assert scene.fusion.window
    assert not scene.motion.enabled  # in half a second, somebody standing would pass for background
    assert all("too few" in texts(result)[part] for part in ("Perspective", "Threshold"))
    write_report(result, "Empty", tmp_path / "report.html")


def test_a_moving_camera_gets_nothing_that_needs_a_fixed_one(images, tmp_path):
    panned = [image[:, 8 * number : 300 + 8 * number] for number, image in enumerate(images[:12])]
    result = calibrate(footage(tmp_path / "panned", panned), START)
    scene = result.scene
    assert "camera moves" in texts(result)["Empty site"]
    assert (scene.reference_picture, scene.motion.enabled, scene.scan.body_model) == (None, False, "person")
    assert scene.scan.region is None


def test_progress_can_cancel(video):
    def cancel(stage, done):
        if stage == "Surveying the footage":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrate(video, START, progress=cancel)


def test_a_long_clip_is_sampled_from_end_to_end(video):
    sample = Sample.spread(video, range(1000, 91000), 144, None)
    assert len(sample) == 144
    assert (sample.source_frames[0], sample.source_frames[-1]) == (1000, 90999)


def test_the_report_is_one_file_in_which_names_stay_text(calibration, tmp_path):
    write_report(calibration, "Door <1>", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert html.escape("<script>Pond & co") in page
    assert "<h1>Door &lt;1&gt;</h1>" in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:href|src)="([^"]*)', page))
    assert page.count("<svg") == 6


def test_labels_teach_their_box_shape_and_are_checked_on_later_frames(video, calibration, tmp_path):
    # Model-labelled: the first calibration's boxes, drawn as a labeller who leaves much more room would.
    found = calibration.after.reported
    roomy = Detections.from_centres(
        found.centres, 1.6 * found.widths, 1.15 * found.heights, frames=found.frames, ids=found.ids
    )
    kept = np.arange(2, 40, 3)
    labels = Labels.of(roomy[np.isin(roomy.frames, kept)], frames=kept)
    result = calibrate(video, START, frames=range(40), labels=labels, site_training=False)
    checked = result.validation
    assert result.scene.box.width > 1.3 * result.scene_without_labels.box.width
    assert (checked.frames[0], checked.frame_count) == (29, 4)
    assert checked.with_labels.ap70 > checked.without_labels.ap70 + 0.5
    write_report(result, "Labelled", tmp_path / "report.html")
    assert "4 labelled frames from 29 to 38" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_too_few_labels_are_refused_before_any_work(video):
    with pytest.raises(ScenetuneError, match="cover 2 of frames"):
        calibrate(video, labels=Labels.of(Detections(), frames=[3, 4, 700]), progress=pytest.fail)


def test_the_search_is_seeded_and_moves_only_what_pays():
    def merit(scene):
        return -((scene.thresholds.body + 0.2) ** 2) - np.log(scene.merge.fusion_gain / 0.7) ** 2 / 10

    first, again = (search(Scene(), merit, 0.001, 300, 7, lambda *_: None) for _ in range(2))
    assert first == again
    assert first == pytest.approx({"thresholds.body": -0.2, "merge.fusion_gain": 0.7}, abs=0.15)


def test_polygons_go_round_fixtures_but_not_where_people_walk_or_wait():
    scene = Scene().edit({"perspective": {"plane": {"top": -0.1, "bottom": 0.4}}})  # the horizon is row 100 of 500
    fixtures = {
        "sign": [100, 0, 120, 50],
        "bollard": [300, 350, 320, 400],
        "somebody waiting": [500, 250, 550, 400],
        "bollard on the path": [800, 350, 820, 400],
    }
    seen = Detections(np.tile(list(fixtures.values()), (10, 1)), 2.5, np.arange(40) // 4, np.arange(40) % 4)
    tracks = Tracks(seen, seen, np.arange(40), seen.ids, np.zeros(40), 2.0)
    walker = Detections([[790, 255, 840, 405]])
    proposals = polygons.propose(scene, tracks, walker, 10, LAYOUT.size_wh)
    inside = {
        name: [
            each.zone.kind for each in proposals if each.zone and lie_in(each.zone, LAYOUT.size_wh, Detections([box]))
        ]
        for name, box in fixtures.items()
    }
    assert inside == {
        "sign": ["exclude"],
        "bollard": ["raise-threshold"],
        "somebody waiting": [],
        "bollard on the path": [],
    }
    assert "removes 10 boxes on 10 of 10" in proposals[0].text
    assert "people walk there" in proposals[-1].text
    assert "standing still" in proposals[-1].text


def test_the_command_calibrates_another_detectors_boxes_and_run_then_bridges_their_gaps(video, tmp_path):
    def walker(number, frame):
        left, foot = 40 + 90 * number + 2 * frame, 120 + 35 * number
        return left, foot - foot / 3, foot / 9, foot / 3

    rows = [(frame + 1, -1, *walker(number, frame), 50 + frame % 7) for frame in range(60) for number in range(3)]
    np.savetxt(tmp_path / "det.txt", [row for row in rows if row[0] != 31], "%g", ",")

    def scenetune(*arguments):
        done = CliRunner().invoke(build_program(lambda: None), [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0
        return done.stderr

    given, scene = (video.path, "--detections", tmp_path / "det.txt"), tmp_path / "a.scene.json"
    assert "one box an object" in scenetune("calibrate", *given, "-o", scene, "--report", tmp_path / "a.html")
    assert Scene.load(scene).perspective.plane.height(0.5, 0.6) == pytest.approx(0.2, abs=0.01)
    scenetune("run", *given, "--scene", scene, "-o", tmp_path / "out.txt")
    assert (np.loadtxt(tmp_path / "out.txt", delimiter=",")[:, 0] == 31).sum() == 3
    for output, cause in ((tmp_path / "none" / "a.json", "Cannot write"), (tmp_path / "det.txt", "should end in")):
        with pytest.raises(ScenetuneError, match=cause):
            scenetune("calibrate", *given, "-o", output)
