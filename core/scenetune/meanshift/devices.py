"""Chooses where the climbs run."""

import logging
from collections.abc import Callable
from functools import partial

from scenetune.arrays import Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.meanshift import cpu, crossover, opencl
from scenetune.meanshift.forest import Forest

DEVICES = ("auto", "cpu", "opencl")

Climb = Callable[[Forest, Floats, Ints, int, float, float], Floats]
Solve = Callable[..., object]  # finds the modes of some points with `climb=`

_log = logging.getLogger(__name__)


def check_device(name: str) -> None:
    """Raise a ScenetuneError unless `name` can be used."""
    if name not in DEVICES:
        raise ScenetuneError(f"There is no device {name!r}. Choose from {', '.join(DEVICES)}.")
    if name == "opencl":
        opencl.any_device()


def climber(name: str, largest_group: int, solve: Solve) -> Climb:
    """`auto` goes by one group's samples and not the call's, so that cutting a clip into calls changes no result."""
    check_device(name)
    if name == "opencl":
        return _with_handover(opencl.any_device())
    if name == "auto" and largest_group >= crossover.SAMPLE_COUNTS[0] and (gpu := opencl.working_gpu()):
        on_gpu = _with_handover(gpu)
        rivals = partial(solve, climb=cpu.climb), partial(solve, climb=on_gpu)
        if largest_group >= crossover.samples_for(f"{gpu.name} {gpu.driver}", *rivals):
            return on_gpu
    return cpu.climb


def _with_handover(device: opencl.Device) -> Climb:
    def climb(forest: Forest, seeds: Floats, groups: Ints, max_steps: int, tolerance: float, reach: float) -> Floats:
        if device.fault is None:
            try:
                return device.climb(forest, seeds, groups, max_steps, tolerance, reach)
            except opencl.DeviceError as error:
                device.fault = str(error)
                _log.warning("The OpenCL device %s failed (%s). The CPU takes over.", device.name, error)
        return cpu.climb(forest, seeds, groups, max_steps, tolerance, reach)

    return climb
