"""Whether footage still shows the view that a scene was made for, and moving the scene to follow a camera."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image, Size
from scenetune.pipeline.scanner import upscale_for
from scenetune.scene import Scene, reference
from scenetune.scene.perspective import Plane
from scenetune.scene.zones import Outline
from scenetune.video import Video

MOVED = 0.012  # of the frame's width; less is within a polygon's drawing error
ASPECT_TOLERANCE = 0.025  # 1920x1088 and 854x480 both pass for 16:9
CORNERS = 1000
LEAST_AGREEING = 20
LEAST_LIKENESS = 0.15
CLEARLY_BETTER = 1.25  # of likeness, before a stretch is believed


@dataclass(frozen=True)
class Staleness:
    message: str
    movement: Floats | None = None  # 2x3, from the scene's fractions of the frame to the footage's, if known


class View:
    """A picture, ready to be compared. Only local structure is kept, which light changes little."""

    def __init__(self, image: Image, size_wh: Size | None = None, extent: tuple[float, float] = (1, 1)) -> None:
        """The image is centred, and takes `extent` times the width and the height."""
        self.size_wh = size_wh or (image.shape[1], image.shape[0])
        self.placing = np.column_stack([np.diag(extent), np.subtract(1, extent) / 2 * self.size_wh])
        small = reference.resized(image, self.size_wh)
        if extent != (1, 1):
            small = cv2.warpAffine(small, self.placing, self.size_wh, borderMode=cv2.BORDER_REPLICATE)
        grey = np.log((small.mean(axis=2) if small.ndim == 3 else small) + 4).astype(np.float32)
        detail = cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4)
        self.structure = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 8) + 0.02**2)
        levelled = (128 + 48 * self.structure).clip(0, 255).astype(np.uint8)
        corners, self._descriptors = cv2.ORB.create(CORNERS, nlevels=3, edgeThreshold=16).detectAndCompute(
            levelled, None
        )
        self._places = np.array([corner.pt for corner in corners], np.float32).reshape(-1, 2)

    def likeness(self, other: View, movement: Array | None = None) -> float:
        """The correlation of the two pictures once this one is moved, in pixels."""
        own = self.structure
        if movement is not None:
            own = cv2.warpAffine(own, movement, self.size_wh)
        return float((own * other.structure).sum() / (np.linalg.norm(own) * np.linalg.norm(other.structure) + 1e-9))

    def movement_to(self, other: View) -> Floats | None:
        """The shift, turn, zoom and perhaps stretch in pixels that most corners agree on, or None if too few do."""
        if min(len(self._places), len(other._places)) < LEAST_AGREEING:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(self._descriptors, other._descriptors)
        if len(matches) < LEAST_AGREEING:
            return None
        own, theirs = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
        best: Floats | None = None
        # A clock in the picture stays put and people walk in step, so the whole picture has the last word.
        for fit, margin in ((cv2.estimateAffinePartial2D, 1), (cv2.estimateAffine2D, CLEARLY_BETTER)):
            movement, agreeing = fit(self._places[own], other._places[theirs], ransacReprojThreshold=2)
            if movement is not None and agreeing.sum() >= LEAST_AGREEING:
                best = np.eye(2, 3) if best is None else best
                if self.likeness(other, movement) > margin * max(0, self.likeness(other, best)):
                    best = np.asarray(movement)
        return best

    def distance_moved(self, movement: Floats) -> float:
        """Of the corner of the picture that moves most, as a share of its width."""
        width, height = self.size_wh
        corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
        return float(np.linalg.norm(corners @ movement.T - corners[:, :2], axis=1).max() / width)

    @property
    def is_blank(self) -> bool:
        return bool(self.structure.std() < 0.25)


def check_video(scene: Scene, video: Video, frames: range | None = None) -> Staleness | None:
    """Looks at the start, the middle and the end, since a camera can be knocked at any time."""
    frames = frames or range(len(video))
    for place in sorted({0, len(frames) // 2, len(frames) - 1}):
        nearby = (frames[min(max(place + offset, 0), len(frames) - 1)] for offset in (0, 25, -25))
        if stale := check_scene(scene, video.size_wh, (video[frame].image for frame in nearby)):
            return stale
    return None


def check_scene(scene: Scene, size_wh: Size, images: Iterable[Image]) -> Staleness | None:
    """None if the scene suits these frames."""
    if stale := check_pictures(scene, size_wh, images):
        return stale
    if scene.reference_size and shapes_differ(scene.reference_size, size_wh):
        return Staleness(
            "The scene was made on {}x{} frames, and this footage is {}x{}, which is another shape. "
            "Unless it is the same view stretched, calibrate again.".format(*scene.reference_size, *size_wh)
        )
    return None


def shapes_differ(made_wh: Size, size_wh: Size) -> bool:
    return bool(abs(np.log(_widening(made_wh, size_wh))) > ASPECT_TOLERANCE)


def reshaping(scene: Scene, size_wh: Size) -> dict[str, object]:
    """The changes by which a scene takes on another shape of frame, if this is one."""
    if not shapes_differ(scene.reference_size or size_wh, size_wh):
        return {}
    upscale = scene.scan.upscale and min(16, max(0.05, upscale_for(scene, size_wh)))
    return {"reference_size": size_wh, "scan.upscale": upscale}


def _widening(made_wh: Size, size_wh: Size) -> float:
    return size_wh[0] / size_wh[1] * made_wh[1] / made_wh[0]


def check_pictures(scene: Scene, size_wh: Size, images: Iterable[Image]) -> Staleness | None:
    """One frame that agrees with the reference picture is enough, since others may be crowded or dark."""
    if not scene.reference_picture:
        return None
    made, found = _view_of(scene.reference_picture), None
    for image in images:
        stretched, *cut = _views_of(image, made.size_wh)
        if made.is_blank or stretched.is_blank:
            continue
        fits = [(seen, movement) for seen in (stretched, *cut) if (movement := made.movement_to(seen)) is not None]
        if fits:
            seen, movement = max(fits, key=lambda fit: made.likeness(*fit))
            movement = cv2.invertAffineTransform(seen.placing) @ np.vstack([movement, (0, 0, 1)])
            if (distance := made.distance_moved(movement)) < MOVED:
                return None
            if shapes_differ((1, 1), np.linalg.norm(movement[:, :2], axis=0).tolist()):
                fact = "This footage is cut to another shape than the scene was made for."
            else:
                fact = f"The camera has moved by about {distance * size_wh[0]:.0f} pixels since the scene was made."
            scale = np.array([*made.size_wh, 1])
            found = Staleness(
                f"{fact} Shift the scene to match, or calibrate again.", movement * scale / scale[:2, None]
            )
        elif made.likeness(stretched) >= LEAST_LIKENESS:
            return None
        elif found is None:
            found = Staleness("This footage does not show the view that the scene was made for. Calibrate again.")
    return found


def _views_of(image: Image, made_wh: Size) -> Iterator[View]:
    """A camera's stream of another shape is the same view stretched, or has the same width or the same height."""
    yield View(image, made_wh)
    if shapes_differ(made_wh, size_wh := (image.shape[1], image.shape[0])):
        widening = _widening(made_wh, size_wh)
        yield from (View(image, made_wh, extent) for extent in ((1, 1 / widening), (widening, 1)))


@lru_cache(maxsize=8)
def _view_of(reference_picture: str) -> View:
    return View(reference.decode(reference_picture))


def shifted(scene: Scene, movement: Floats) -> Scene:
    """The scene with its polygons, perspective, region, scaling and picture moved by `Staleness.movement`."""
    back = cv2.invertAffineTransform(movement)
    zoom = float(np.hypot(*movement[:, 1]))  # of heights

    def outline(points: Outline) -> list[list[float]]:
        moved = np.array(points) @ movement[:, :2].T + movement[:, 2]
        return [list(point) for point in moved.tolist()]

    def plane(before: Plane) -> Plane:
        x, foot = back @ np.array([[0.5, 0.5, 1.5], [0, 1, 0], [1, 1, 1]])
        top, bottom, right = zoom * before.height(x, foot)
        return Plane.through(0.5, 0, top, bottom - top, right - top)

    changes: dict[str, object] = {f"zones.{at}.points": outline(zone.points) for at, zone in enumerate(scene.zones)}
    region = scene.scan.region
    for path, before in (
        ("perspective", scene.perspective),
        ("scan.region.perspective", region and region.perspective),
    ):
        if before:
            changes |= {f"{path}.plane": plane(before.plane), f"{path}.surest": outline((before.surest,))[0]}
    if region and region.floor:
        changes["scan.region.floor"] = outline(region.floor)
    grid = np.array(scene.scaling.grid, np.float32)
    changes["scaling.grid"] = (
        _moved_picture(grid, movement, (grid.shape[1] - 1, len(grid) - 1)).astype(float).round(4).tolist()
    )
    bottom_row = float(back[1] @ (0.5, 1, 1))
    changes["scaling.tau"] = round(min(10, max(0, scene.scaling.tau - scene.scaling.theta * (1 - bottom_row))), 4)
    changes["scaling.theta"] = round(float(np.clip(scene.scaling.theta * back[1, 1], -10, 10)), 4)
    if scene.reference_picture:
        picture = reference.decode(scene.reference_picture)
        changes["reference_picture"] = reference.encode(
            _moved_picture(picture, movement, (picture.shape[1], len(picture)))
        )
    return scene.edit(changes)


def _moved_picture(picture: Array, movement: Floats, span_wh: Size) -> Array:
    """`span_wh` is the frame's size in the picture's pixels."""
    scale = np.array([*span_wh, 1])
    in_pixels = movement / scale * scale[:2, None]
    return cv2.warpAffine(picture, in_pixels, (picture.shape[1], len(picture)), borderMode=cv2.BORDER_REPLICATE)
