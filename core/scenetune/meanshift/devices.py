"""Chooses where the climbs run."""

import logging
from collections.abc import Callable

from scenetune.arrays import Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.meanshift import cpu, opencl
from scenetune.meanshift.forest import Forest

DEVICES = ("auto", "cpu", "opencl")

# Below this the CPU has finished before a GPU has started. It is above any one frame's samples.
SAMPLES_FOR_GPU = 1_000_000

Climb = Callable[[Forest, Floats, Ints, int, float], Floats]

_log = logging.getLogger(__name__)


def check_device(name: str) -> None:
    """Raise a ScenetuneError unless `name` can be used."""
    climber(name, 0)


def climber(name: str, sample_count: int) -> Climb:
    if name not in DEVICES:
        raise ScenetuneError(f"There is no device {name!r}. Choose from {', '.join(DEVICES)}.")
    if name == "opencl":
        return _with_handover(opencl.any_device())
    if name == "auto" and sample_count >= SAMPLES_FOR_GPU and (gpu := opencl.working_gpu()):
        return _with_handover(gpu)
    return cpu.climb


def _with_handover(device: opencl.Device) -> Climb:
    def climb(forest: Forest, seeds: Floats, groups: Ints, max_steps: int, tolerance: float) -> Floats:
        if device.fault is None:
            try:
                return device.climb(forest, seeds, groups, max_steps, tolerance)
            except opencl.DeviceError as error:
                device.fault = str(error)
                _log.warning("The OpenCL device %s failed (%s). The CPU takes over.", device.name, error)
        return cpu.climb(forest, seeds, groups, max_steps, tolerance)

    return climb
