import cv2
import numpy as np
import pytest

from scenetune import Scene, Zone, open_video
from scenetune.analysis.staleness import check_scene, shifted
from scenetune.calibrate import applied, changed_view
from scenetune.scene import reference
from scenetune_resources import DEMO_CLIP

SIZE = (768, 576)
TRIANGLE = [(0.2, 0.3), (0.6, 0.3), (0.4, 0.7)]


@pytest.fixture(scope="module")
def frame():
    return open_video(DEMO_CLIP)[140].image


@pytest.fixture(scope="module")
def scene():
    return Scene().edit(
        {
            "reference_size": SIZE,
            "reference_picture": reference.encode(open_video(DEMO_CLIP)[0].image),
            "zones": [Zone(points=TRIANGLE)],
            "perspective": {"plane": {"top": 0.03, "bottom": 0.26}},
        }
    )


def noisy(image, sigma):
    return (image + np.random.default_rng(0).normal(0, sigma, image.shape)).clip(0, 255).astype(np.uint8)


LIGHTS = {
    "same": lambda image: image,
    "dusk": lambda image: noisy(image * 0.25, 2),
    "glare": lambda image: noisy(image * 1.8, 0),
    "sodium lamps": lambda image: noisy(image * np.array([0.3, 0.8, 1.1]), 4),
    "half in shadow": lambda image: noisy(image * np.where(np.arange(768) < 400, 0.35, 1)[:, None], 0),
    "infrared": lambda image: noisy(255 * (image[..., [2, 2, 2]] / 255) ** 0.5, 3),
    "lights out": lambda image: np.zeros_like(image),
    "substream": lambda image: cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_other_light_and_other_people_are_not_stale(scene, frame, light):
    image = LIGHTS[light](frame)
    assert check_scene(scene, image.shape[1::-1], [image]) is None


@pytest.mark.parametrize(("degrees", "zoom", "shift"), [(0, 1, (30, -14)), (4, 1, (0, 0)), (0, 1.1, (10, 5))])
def test_a_moved_camera_is_noticed_and_the_scene_follows(scene, frame, degrees, zoom, shift):
    movement = cv2.getRotationMatrix2D((384, 288), degrees, zoom)
    movement[:, 2] += shift
    moved = noisy(cv2.warpAffine(frame, movement, SIZE, borderMode=cv2.BORDER_REFLECT) * 0.6, 2)
    stale = check_scene(scene, SIZE, [moved])
    assert "has moved" in stale.message
    followed = shifted(scene, stale.movement)
    corners = np.array(TRIANGLE) * SIZE @ movement[:, :2].T + movement[:, 2]
    assert np.array(followed.zones[0].points) * SIZE == pytest.approx(corners, abs=3)
    heights = followed.perspective.plane.height(*(corners / SIZE).T)
    assert heights == pytest.approx(zoom * (0.03 + 0.23 * np.array(TRIANGLE)[:, 1]), abs=0.003)
    assert check_scene(followed, SIZE, [moved]) is None


def test_another_view_and_another_shape(scene, frame):
    other = check_scene(scene, SIZE, [frame[::-1].copy()])
    assert "does not show the view" in other.message
    assert other.movement is None
    assert "768x576" in check_scene(scene, (1280, 720), []).message


def test_a_move_is_noticed_on_a_stream_of_another_shape(scene, frame):
    stretched = cv2.resize(np.roll(frame, 48, axis=1), (1280, 720))
    assert check_scene(scene, (1280, 720), [stretched]).movement[0, 2] == pytest.approx(48 / 768, abs=0.005)


def test_calibrating_again_carries_the_polygons_and_the_size_over(scene, frame, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), cv2.resize(np.roll(frame, 48, axis=1), (512, 288)))
    start = scene.edit({"scan.upscale": 1.5})
    carried = applied(start, changed_view.propose(start, open_video(tmp_path / "a.png"), range(1)))
    assert carried.zones[0].points == pytest.approx(np.add(TRIANGLE, (48 / 768, 0)), abs=0.005)
    assert (carried.reference_size, carried.scan.upscale) == ((512, 288), 3)
    assert not list(changed_view.propose(start, open_video(DEMO_CLIP), range(100)))


@pytest.mark.parametrize(
    ("made", "seen"),
    [
        ((0, 0, 768, 576), (0, 72, 768, 504)),
        ((0, 0, 768, 576), (0, 0, 768, 432)),
        ((0, 0, 768, 576), (96, 0, 672, 576)),
        ((0, 72, 768, 504), (0, 0, 768, 576)),
    ],
)
def test_a_scene_follows_a_stream_that_is_cut_to_another_shape(scene, frame, made, seen):
    def cut(image, edges):
        return image[edges[1] : edges[3], edges[0] : edges[2]].copy()

    picture, image = cut(open_video(DEMO_CLIP)[0].image, made), cut(frame, seen)
    made_wh, seen_wh = picture.shape[1::-1], image.shape[1::-1]
    start = scene.edit({"reference_size": made_wh, "reference_picture": reference.encode(picture)})
    stale = check_scene(start, seen_wh, [image])
    assert "cut to another shape" in stale.message
    followed = shifted(start, stale.movement)
    corners = np.array(TRIANGLE) * made_wh + made[:2] - seen[:2]
    assert np.array(followed.zones[0].points) * seen_wh == pytest.approx(corners, abs=3)
    heights = followed.perspective.plane.height(*(corners / seen_wh).T) * seen_wh[1]
    assert heights == pytest.approx((0.03 + 0.23 * np.array(TRIANGLE)[:, 1]) * made_wh[1], abs=2)


@pytest.mark.parametrize("size_wh", [(704, 576), (640, 480), (720, 480)])
def test_a_scene_follows_a_stream_that_is_both_cut_and_stretched(scene, frame, size_wh):
    stale = check_scene(scene, size_wh, [cv2.resize(frame[72:504], size_wh)])
    assert "cut to another shape" in stale.message
    expected = np.subtract(TRIANGLE, (0, 0.125)) / (1, 0.75)
    assert shifted(scene, stale.movement).zones[0].points == pytest.approx(expected, abs=0.01)


def test_calibrating_again_leaves_no_stale_perspective(scene, frame, tmp_path):
    def carried(*images):
        for number, image in enumerate(images):
            cv2.imwrite(str(tmp_path / f"{number}.jpg"), image)
        return applied(start, changed_view.propose(start, open_video(tmp_path), range(len(images))))

    start, knocked = scene.edit({"zones": []}), np.roll(frame, 48, axis=0)
    assert carried(frame, *[knocked] * 7).perspective.plane.top == pytest.approx(0.03 - 0.23 * 48 / 576, abs=0.002)
    assert carried(*[frame[::-1]] * 8).perspective is None
