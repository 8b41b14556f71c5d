"""Weighted mean shift, on the CPU or on OpenCL."""

from scenetune.meanshift.devices import DEVICES, check_device
from scenetune.meanshift.driver import Modes, mean_shift

__all__ = ["DEVICES", "Modes", "check_device", "mean_shift"]
