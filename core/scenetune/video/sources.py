"""Choosing how to read a source."""

import os
import re
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.video.base import Video

# Path() leaves one slash of the two. A scheme has two letters or more, unlike a Windows drive.
_URL = re.compile(r"([a-z][a-z0-9+.-]+):[/\\]", re.IGNORECASE)


def source_path(source: StrPath) -> Path:
    """The source as a path that exists. An address is refused without being repeated: it may hold a password."""
    text = os.fspath(source)
    path = Path(text)
    try:
        path.stat()
    except OSError as error:
        if url := _URL.match(text):
            raise ScenetuneError(
                f"The source is a network address ({url[1]}), and Scenetune reads only files and folders. "
                "Record a clip from the camera and open that."
            ) from None
        raise ScenetuneError(f"Cannot read the video {path}: {error.strerror}. Check the path.") from error
    return path


def open_video(source: StrPath) -> Video:
    """Open a video file, an image, a folder of images or a MOTChallenge sequence folder."""
    from scenetune.video import images, recording

    path = source_path(source)
    try:
        if path.is_dir():
            return images.open_folder(path)
        if not path.is_file():
            raise ScenetuneError(f"{path} is a pipe or a device. Save the footage to a file and open that.")
        if path.suffix.lower() in images.ENDINGS:
            return images.Images(path, [path])
        return recording.Recording(path)
    except OSError as error:
        raise ScenetuneError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check its permissions."
        ) from error
