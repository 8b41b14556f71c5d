"""Choosing how to read a source."""

from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.video.addresses import is_live, shown
from scenetune.video.base import Video


def source_path(source: StrPath) -> Path:
    """The source as a path that exists."""
    if is_live(source):
        raise ScenetuneError(
            f"{shown(source)} is a network address or a webcam, and this needs a recording. "
            "Make one with `scenetune record`, and use that."
        )
    path = Path(source)
    try:
        path.stat()
    except OSError as error:
        raise ScenetuneError(f"Cannot read the video {path}: {error.strerror}. Check the path.") from error
    return path


def open_video(source: StrPath, luma: bool = False) -> Video:
    """Open a video file, an image, a folder of images or a MOTChallenge sequence folder.

    With `luma`, a video file gives grey images straight from the decoder's luma plane. Image files stay in colour.
    """
    from scenetune.image_files import ENDINGS
    from scenetune.video import images, recording

    path = source_path(source)
    try:
        if path.is_dir():
            return images.open_folder(path)
        if not path.is_file():
            raise ScenetuneError(f"{path} is a pipe or a device. Save the footage to a file and open that.")
        if path.suffix.lower() in ENDINGS:
            return images.Images(path, [path])
        return recording.Recording(path, luma)
    except OSError as error:
        raise ScenetuneError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check its permissions."
        ) from error
