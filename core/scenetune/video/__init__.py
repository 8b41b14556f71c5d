"""Exact frames from video files, images and folders of images. `live` has streams and webcams."""

import ctypes
import sys

from scenetune.video.addresses import is_live, shown
from scenetune.video.base import Frame, Video
from scenetune.video.sources import open_video, source_path

__all__ = ["Frame", "Video", "is_live", "open_video", "shown", "source_path"]

# PyAV 19 drops references to None with each frame, and makes up for it only in the upper half of the count. PySide6
# reads the lower half, and aborts the process when that runs out. From Python 3.12 on, None is not counted.
if sys.version_info < (3, 12):
    ctypes.c_ssize_t.from_address(id(None)).value += 1 << 30
