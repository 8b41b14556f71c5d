"""Exact frames from video files, images and folders of images. `live` has streams and webcams."""

from scenetune.video.addresses import is_live, shown
from scenetune.video.base import Frame, Video
from scenetune.video.sources import open_video, source_path

__all__ = ["Frame", "Video", "is_live", "open_video", "shown", "source_path"]
