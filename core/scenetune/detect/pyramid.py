"""The levels of the image pyramid, and which source pixels each level's pixels come from."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scenetune.arrays import Array, Floats, Image, Ints, Size
from scenetune.errors import ScenetuneError

MAX_LEVEL_PIXELS = 150_000_000
WEIGHT_ONE = 256  # interpolation weights have eight bits, as in OpenCV's exact bilinear resize


@dataclass(frozen=True)
class Level:
    """The source image at one size, with a border of repeated edge pixels."""

    source_wh: Size
    size_wh: Size  # without the border
    border: int
    number: int = 0  # its place in a pyramid that starts at `upscale` and shrinks by `scale_step`
    upscale: float = 1.0
    scale_step: float = 2.0

    def sibling(self, number: int) -> Level:
        """Another level of the same pyramid."""
        zoom = self.upscale / self.scale_step**number
        width, height = (max(1, round(side * zoom)) for side in self.source_wh)
        return Level(self.source_wh, (width, height), self.border, number, self.upscale, self.scale_step)

    @property
    def zoom(self) -> float:
        return self.size_wh[1] / self.source_wh[1]

    def holds(self, window_wh: Size) -> bool:
        """However wide the border, the image must span half of the window."""
        return all(
            side >= max(window - 2 * self.border, window / 2)
            for side, window in zip(self.size_wh, window_wh, strict=True)
        )

    def positions(self, axis: int, window: int, stride: int) -> int:
        """How many places a window has along x (axis 0) or y (axis 1)."""
        return max(0, (self.size_wh[axis] + 2 * self.border - window) // stride + 1)

    def to_source(self, axis: int, coordinates: Array) -> Floats:
        """From distances to the border's outer edge, to source coordinates."""
        return np.asarray((coordinates - self.border) * (self.source_wh[axis] / self.size_wh[axis]))

    def taps(self, axis: int, pixels: Ints) -> tuple[Array, Array]:
        """For each pixel, the first of the two source pixels that it blends, and the second one's weight."""
        size, source = self.size_wh[axis], self.source_wh[axis]
        inner = pixels - self.border
        if self.border == 0:  # OpenCV mirrors, which makes the gradient across an edge zero
            inner = size - 1 - abs(size - 1 - abs(inner))
        centres = ((inner.clip(0, size - 1) + 0.5) * (source / size) - 0.5).clip(0, source - 1)
        first = centres.astype(np.uint32)
        return first, np.rint((centres - first) * WEIGHT_ONE)


def levels(source_wh: Size, upscale: float, scale_step: float, border: int, smallest_wh: Size) -> list[Level]:
    """Every level that can hold a window of `smallest_wh`, largest first."""
    if not (scale_step > 1.001 and 0 < upscale < math.inf):
        raise ScenetuneError(f"scale_step must exceed 1.001 and upscale 0, not {scale_step} and {upscale}.")
    width, height = source_wh
    if width * height * upscale**2 > MAX_LEVEL_PIXELS:
        raise ScenetuneError(
            f"A {width}x{height} frame at upscale {upscale:.3g} has more than {MAX_LEVEL_PIXELS // 10**6} million "
            "pixels. Lower the upscale."
        )
    found: list[Level] = []
    first = Level(source_wh, source_wh, border, 0, upscale, scale_step)
    while min(source_wh) and (level := first.sibling(len(found))).holds(smallest_wh) and max(level.size_wh) > 1:
        found.append(level)
    return found


def checked_image(image: Image) -> Image:
    """The image as contiguous BGR or grey."""
    shape = np.shape(image)
    if getattr(image, "dtype", None) != np.uint8 or len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
        kind = getattr(image, "dtype", type(image).__name__)
        raise ScenetuneError(
            f"An image must be a uint8 array of shape (height, width, 3) or (height, width), not {kind} {shape}."
        )
    return np.ascontiguousarray(image[..., 0] if shape[2:] == (1,) else image[..., :3] if shape[2:] else image)


def planes_of(image: Image, colour: bool) -> Image:
    """A checked image as (channels, height, width): B, G and R, or luma alone."""
    if image.ndim == 2:
        return image[None].copy()
    return np.stack(cv2.split(image)) if colour else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[None]
