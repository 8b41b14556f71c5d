import numpy as np
import pytest

from scenetune import Detections, ScenetuneError
from scenetune.calibrate.perspective import from_marks, propose, reshaped
from scenetune.scene.blocks import BoxShape
from scenetune.scene.perspective import Perspective, Plane

SIZE = (1280, 720)


def seen_by_camera(ground_xz, tall, camera_height, pitch, roll=0.0):
    """A pinhole camera's boxes round upright people: the independent source of what height should be."""
    x, z = np.transpose(ground_xz)
    ends = []
    for above_ground in (0 * x, tall + 0 * x):
        down = camera_height - above_ground
        depth = z * np.cos(pitch) + down * np.sin(pitch)
        u, v = 1000 * x / depth, 1000 * (down * np.cos(pitch) - z * np.sin(pitch)) / depth
        ends.append((640 + u * np.cos(roll) - v * np.sin(roll), 360 + u * np.sin(roll) + v * np.cos(roll)))
    (foot_x, foot_y), (_, head_y) = ends
    heights = foot_y - head_y
    return Detections.from_centres(np.column_stack([foot_x, foot_y - heights / 2]), 0.36 * heights, heights)


def walkers(count, camera, depths=(6, 25), seed=0):
    random, boxes = np.random.default_rng(seed), []
    for streak in range(count):
        z = np.linspace(*random.uniform(*depths, 2), 20)
        ground = np.column_stack([np.linspace(*random.uniform(-0.45, 0.45, 2), 20) * z, z])
        exact = seen_by_camera(ground, random.normal(1.7, 0.08), *camera)
        heights = exact.heights * random.normal(1, 0.05, 20)
        centres = exact.centres + random.normal(0, 0.025, (20, 2)) * heights[:, None]
        boxes.append(Detections.from_centres(centres, 0.36 * heights, heights, ids=streak))
    return Detections.concatenate(boxes)


def errors(perspective, camera):
    exact = seen_by_camera([(x * z, z) for x in (-0.4, 0, 0.4) for z in (8, 12, 20)], 1.7, *camera)
    expected = perspective.plane.height(exact.centres[:, 0] / 1280, exact.xyxy[:, 3] / 720) * 720
    return abs(expected / exact.heights - 1)


HIGH, EYE_LEVEL, TILTED = (6, 0.4), (1.6, 0.02), (4, 0.25, 0.2)


@pytest.mark.parametrize("camera", [HIGH, EYE_LEVEL, TILTED], ids=["high", "eye level", "tilted"])
def test_the_fit_finds_the_cameras_heights_among_false_positives(camera):
    random = np.random.default_rng(1)
    heights = np.repeat(random.uniform(60, 300, 5), 200)
    places = np.repeat(random.uniform((200, 200), (1000, 500), (5, 2)), 200, axis=0)
    fixtures = Detections.from_centres(places, 0.36 * heights, heights, ids=100 + np.arange(1000) // 200)
    proposal, evidence = propose(Detections.concatenate([walkers(15, camera), fixtures]), SIZE)
    assert errors(proposal.changes["perspective"], camera).max() < 0.12
    assert not evidence.agrees.all()


def test_the_horizon_of_a_level_camera_is_the_middle_row():
    plane = propose(walkers(20, (1.6, 0)), SIZE)[0].changes["perspective"].plane
    assert plane.horizon() == pytest.approx((0.5, 0.5), abs=0.03)


def test_a_narrow_band_is_said_and_leaves_room_for_the_truth():
    proposal, _ = propose(walkers(8, HIGH, depths=(12, 12.3)), SIZE)
    assert "narrow band" in proposal.text
    exact = seen_by_camera([(0, 7), (0, 30)], 1.7, *HIGH)
    misfits = proposal.changes["perspective"].misfit(0.5, exact.xyxy[:, 3] / 720, exact.heights / 720)
    assert abs(misfits).max() < 1.5


def test_one_person_widens_the_spread():
    one, many = (propose(walkers(count, HIGH), SIZE)[0] for count in (1, 15))
    assert "widened" in one.text
    assert one.changes["perspective"].spread > 1.5 * many.changes["perspective"].spread


def test_sizes_with_no_pattern_and_no_boxes_are_left_alone():
    random = np.random.default_rng(0)
    heights = np.exp(random.uniform(np.log(20), np.log(300), 200))
    noise = Detections.from_centres(random.uniform((200, 200), (1000, 500), (200, 2)), heights / 3, heights)
    for boxes, reason in ((noise, "fit one floor"), (Detections(), "too few")):
        proposal, _ = propose(boxes, SIZE)
        assert proposal.is_empty
        assert reason in proposal.text


@pytest.mark.parametrize(
    ("camera", "marks"), [(HIGH, [(0, 8), (1, 20)]), (TILTED, [(-3, 8), (3, 8), (0, 20)])], ids=["two", "three"]
)
def test_marked_people_give_the_perspective(camera, marks):
    assert errors(from_marks(seen_by_camera(marks, 1.7, *camera), SIZE), camera).max() < 0.1


def test_marks_that_say_nothing_are_refused():
    with pytest.raises(ScenetuneError, match="same row"):
        from_marks(seen_by_camera([(-2, 10), (2, 10)], 1.7, *HIGH), SIZE)
    with pytest.raises(ScenetuneError, match="at least two"):
        from_marks(seen_by_camera([(0, 10)], 1.7, *HIGH), SIZE)


def test_a_reshaped_box_fits_the_reshaped_perspective():
    before = Perspective(plane=Plane(top=0, bottom=0.5))
    # A box 0.2 tall with its foot at 0.4 grows to 0.3 round its centre and moves down 0.02.
    after = reshaped(before, BoxShape(), BoxShape(height=1.5, shift_y=0.1))
    assert after.plane.height(0.5, 0.47) == pytest.approx(0.3, abs=1e-4)
