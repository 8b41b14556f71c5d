"""Which frame of a clip a detection file means. Tools count from 0 or from 1, and few say which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from scenetune.classes import Classed
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_FRAMES


@dataclass(frozen=True)
class AsWritten:
    """Boxes whose frames are the file's own numbers."""

    found: Classed
    first_frame: int | None = None  # where the format settles it
    likely_first: int | None = None
    images: Sequence[str] = ()  # where the file names images, a box's frame is a place in this


class Clip(NamedTuple):
    """What is known of the footage."""

    length: int | None = None
    images: Sequence[StrPath] = ()


def stem(image: StrPath) -> str:
    return PureWindowsPath(image).stem.casefold()  # it knows both kinds of slash


def number_in(image: str, path: StrPath) -> int:
    digits = re.findall(r"\d+", stem(image))
    if not digits or len(digits[-1].lstrip("0")) >= len(str(MAX_FRAMES)):
        raise ScenetuneError(
            f"Cannot tell which frame {image[:80]!r} in {path} is. Open its folder of images, or number the frames."
        )
    return int(digits[-1])


def counted_from_zero(written: AsWritten, path: StrPath, clip: Clip, first: int | None) -> tuple[Classed, list[str]]:
    """The boxes with the clip's frame numbers, and a warning if that took a guess. `first` is the user's word."""
    frames, warnings = written.found.boxes.frames, []
    if not len(frames):
        return written.found, []
    if written.images:
        place_of = {stem(image): place for place, image in enumerate(clip.images)}
        if first is None and all(stem(image) in place_of for image in written.images):
            frames, first = np.array([place_of[stem(image)] for image in written.images])[frames], 0
        else:
            frames = np.array([number_in(image, path) for image in written.images])[frames]
    lowest, highest = int(frames.min()), int(frames.max())
    first = written.first_frame if first is None else first
    if first is None and (lowest == 0 or highest == clip.length):
        first = min(lowest, 1)
    if first is None:
        first = int(lowest == 1) if written.likely_first is None else written.likely_first
        warnings.append(
            f"{path} does not show whether its frames count from 0 or 1, and is read as counting from {first}. "
            "Say which with --first-frame."
        )
    if lowest < first:
        raise ScenetuneError(f"{path} has frame {lowest}, so it does not count from {first}. Correct --first-frame.")
    return replace(written.found, boxes=written.found.boxes.replace(frames=frames - first)), warnings
