"""Exact frames from video files, images and folders of images."""

from scenetune.video.base import Frame, Video
from scenetune.video.sources import open_video, source_path

__all__ = ["Frame", "Video", "open_video", "source_path"]
