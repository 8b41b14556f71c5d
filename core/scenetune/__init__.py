"""Calibrate a fixed camera's object detector to its site, and run the result without a window."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

# Names load on first use, so that `--help` and the window do not wait for Numba.
_MODULE_OF = {
    "Detections": "detections",
    "Detector": "detect",
    "Frame": "video",
    "Modes": "meanshift",
    "Pipeline": "pipeline",
    "Result": "pipeline",
    "Scene": "scene",
    "ScenetuneError": "errors",
    "Zone": "scene",
    "mean_shift": "meanshift",
    "open_video": "video",
    "set_threads": "threads",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'scenetune' has no attribute {name!r}")
    return getattr(import_module(f"scenetune.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
