"""Which frame of a clip a file means. Tools count from 0 or from 1, and few say which."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from scenetune.arrays import Ints, Size
from scenetune.classes import Classed
from scenetune.errors import OptionError, ScenetuneError
from scenetune.files import StrPath
from scenetune.formats.labels import MAX_FRAMES
from scenetune.video import Video

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Clip:
    """What is known of the footage."""

    length: int | None = None
    images: Sequence[StrPath] = ()  # a file for each frame
    size_wh: Size | None = None

    @classmethod
    def of(cls, video: Video) -> Self:
        return cls(len(video), video.files if len(video.files) == len(video) else (), video.size_wh)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """Its images are the clip if they are numbered from 0 or 1 without a gap. Otherwise they are a selection."""
        from scenetune.video.images import images_in

        try:
            images = images_in(folder)
            numbers = [number_in(image.name, folder) for image in images]
        except ScenetuneError, OSError:
            return cls()
        return cls(len(images), images) if numbers[0] <= 1 and (np.diff(numbers) == 1).all() else cls()

    def or_in_folder(self, folder: Path) -> Self:
        return (
            replace(self.in_folder(folder), size_wh=self.size_wh) if self.length is None and not self.images else self
        )

    def places_of(self, names: Sequence[str]) -> Ints | None:
        """The frame of each image, if the clip has them all."""
        place_of, stems = {stem(image): place for place, image in enumerate(self.images)}, list(map(stem, names))
        return np.array([place_of[each] for each in stems]) if place_of.keys() >= set(stems) else None


@dataclass(frozen=True)
class Numbering:
    first_frame: int | None = None  # where the format settles it
    images: Sequence[str] = ()  # where the file names images, a number is a place in this

    def from_zero(self, numbers: Ints, path: StrPath, clip: Clip, first: int | None, option: str) -> Ints:
        """The clip's frames. `first` is the user's word, given with `option`, and is needed where nothing shows it."""
        if not len(numbers):
            return numbers
        if self.images:
            if first is None and (places := clip.places_of(self.images)) is not None:
                return places[numbers]
            numbers = np.array([number_in(image, path) for image in self.images])[numbers]
        lowest = int(numbers.min())
        first = self.first_frame if first is None else first
        if first is None and lowest > 0 and numbers.max() != clip.length:
            fact = f"{path} does not show whether it counts frames from 0 or 1."
            other_way = ", or give its folder of images with --source" if self.images and clip.length is None else ""
            choices = ("1", "0") if lowest == 1 else ("0", "1")
            raise OptionError(fact, f"Say which with {option}{other_way}.", option, choices)
        first = min(lowest, 1) if first is None else first
        if lowest < first:
            raise OptionError(
                f"{path} has frame {lowest}, so it does not count from {first}.", f"Correct {option}.", option
            )
        return numbers - first


class AsWritten(NamedTuple):
    found: Classed  # with the file's own frame numbers
    numbering: Numbering


def stem(image: StrPath) -> str:
    name = os.fspath(image).replace("\\", "/").rpartition("/")[2]  # it may be a path of another system
    return (name.rpartition(".")[0] or name).casefold()


def number_in(image: str, path: StrPath) -> int:
    digits = _DIGITS.findall(stem(image))
    if not digits or float(digits[-1]) >= MAX_FRAMES:
        raise ScenetuneError(
            f"Cannot tell which frame {image[:80]!r} in {path} is. Open its folder of images, or number the frames."
        )
    return int(float(digits[-1]))
