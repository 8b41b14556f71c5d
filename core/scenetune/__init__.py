"""Calibrate a fixed camera's object detector to its site, and run the result without a window."""

from typing import TYPE_CHECKING

from scenetune.lazy import lazy_names

if TYPE_CHECKING:
    from scenetune.detect import Detector
    from scenetune.detections import Detections
    from scenetune.errors import ScenetuneError
    from scenetune.meanshift import Modes, mean_shift
    from scenetune.pipeline import Pipeline, Result
    from scenetune.scene import Scene, Zone
    from scenetune.threads import set_threads
    from scenetune.video import Frame, open_video

__all__ = [
    "Detections",
    "Detector",
    "Frame",
    "Modes",
    "Pipeline",
    "Result",
    "Scene",
    "ScenetuneError",
    "Zone",
    "mean_shift",
    "open_video",
    "set_threads",
]

__getattr__ = lazy_names(
    __name__,
    detect=["Detector"],
    detections=["Detections"],
    errors=["ScenetuneError"],
    meanshift=["Modes", "mean_shift"],
    pipeline=["Pipeline", "Result"],
    scene=["Scene", "Zone"],
    threads=["set_threads"],
    video=["Frame", "open_video"],
)
