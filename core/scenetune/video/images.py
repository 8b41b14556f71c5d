"""Still images as footage."""

import configparser
import re
from pathlib import Path

import cv2
import numpy as np

from scenetune.arrays import Image, Size
from scenetune.errors import ScenetuneError
from scenetune.files import read_bytes, read_text
from scenetune.image_files import ENDINGS, decoded
from scenetune.limits import checked_size
from scenetune.video.base import ASSUMED_FPS, Reader, Video
from scenetune.video.fingerprint import fingerprint


class Images(Video):
    """One frame a file, all of one size. A broken file keeps its place, so that frame numbers hold."""

    def __init__(self, path: Path, files: list[Path], fps: float | None = None, expected: int | None = None) -> None:
        super().__init__(path)
        self.files = tuple(files)
        self.fps, self.rate_is_assumed = fps or ASSUMED_FPS, fps is None
        self.times = np.arange(len(files)) / self.fps
        self.fingerprint = fingerprint(files, fps, cv2.__version__)
        first = next((image for image in map(_decode, files) if image is not None), None)
        if first is None:
            raise ScenetuneError(f"{path} holds no image that can be decoded. Check that it opens in a viewer.")
        self.size_wh = checked_size((first.shape[1], first.shape[0]), path)
        if expected not in (None, len(files)):
            self._faults.append(f"{path} has {len(files)} images, and its seqinfo.ini lists {expected}.")

    def _open_reader(self) -> Reader:
        return _ImageReader(self)


class _ImageReader:
    def __init__(self, images: Images) -> None:
        self._files, self._size_wh = images.files, images.size_wh

    def read(self, index: int) -> tuple[Image, bool]:
        for earlier in range(index, -1, -1):
            if (image := _decode(self._files[earlier])) is not None:
                if image.shape[1::-1] != self._size_wh:
                    raise _other_size(self._files[earlier], image, self._size_wh)
                return image, earlier != index
        return np.zeros((*self._size_wh[::-1], 3), np.uint8), True

    def close(self) -> None:
        """No file stays open."""


def _other_size(file: Path, image: Image, size_wh: Size) -> ScenetuneError:
    return ScenetuneError(
        f"{file} is {image.shape[1]}x{image.shape[0]}, and the first image is {size_wh[0]}x{size_wh[1]}. A folder is "
        "one camera's frames, of one size. Sort the images by size, or give them to `run` as separate sources."
    )


def _decode(file: Path) -> Image | None:
    return decoded(read_bytes(file, "image"), file)


def open_folder(folder: Path) -> Images:
    info = folder / "seqinfo.ini"
    if not info.is_file():
        return Images(folder, images_in(folder))
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(info, "sequence file"), info.name)
        values = {key: value for section in parser.values() for key, value in section.items()}
        fps = float(values["framerate"]) if "framerate" in values else None
        expected = int(values["seqlength"]) if "seqlength" in values else None
        if fps is not None and not 0 < fps < np.inf:
            raise ValueError("frameRate must be above 0")
    except (configparser.Error, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise ScenetuneError(f"Cannot use {info}: {cause}. Repair it, or open the folder of images itself.") from error
    inner = Path(values.get("imdir", "img1"))
    if inner.anchor or ".." in inner.parts or not (folder / inner).is_dir():
        raise ScenetuneError(f"Cannot use {info}: imDir is {inner}, which is no folder inside {folder}. Correct it.")
    return Images(folder, images_in(folder / inner), fps, expected)


def images_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if file.suffix.lower() in ENDINGS and not file.name.startswith(".")]
    if not files:
        raise ScenetuneError(f"{folder} holds no images ({', '.join(ENDINGS)}). Choose a video or a folder of frames.")
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[int | str], str]:
    """Puts 2.jpg before 10.jpg."""
    pieces = re.split(r"(\d+)", file.stem.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], file.name
