"""Sliding-window detectors."""

from typing import TYPE_CHECKING

from scenetune.lazy import lazy_names

if TYPE_CHECKING:
    from scenetune.detect.detector import Detector

__all__ = ["Detector"]

__getattr__ = lazy_names(__name__, detector=["Detector"])
