"""Runs `climb.cl`. A device counts as usable only once the kernel has given a right answer on it."""

import math
import threading
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scenetune.arrays import Floats, Ints
from scenetune.errors import ScenetuneError
from scenetune.meanshift import cpu
from scenetune.meanshift.forest import LEAF, Forest, grow_forest
from scenetune.simd import LANES

_SOURCE = Path(__file__).with_name("climb.cl")


class DeviceError(RuntimeError):
    pass


@dataclass(frozen=True)
class DeviceReport:
    name: str
    platform: str
    is_gpu: bool
    fault: str | None


class Device:
    """One OpenCL device, with its queue and its compiled kernels."""

    def __init__(self, handle: Any) -> None:
        import pyopencl as cl

        self.name: str = handle.name.strip()
        self.platform: str = handle.platform.name.strip()
        self.is_gpu = bool(handle.type & cl.device_type.GPU)
        self.fault: str | None = None  # set when it fails at work
        self.driver: str = handle.driver_version
        self.work_group_size: int = min(64, handle.max_work_group_size) if self.is_gpu else 1
        self._handle = handle
        self._queue: Any = None
        self._kernels: dict[int, Any] = {}
        self._lock = threading.Lock()  # a kernel object holds its arguments

    def climb(
        self, forest: Forest, seeds: Floats, groups: Ints, max_steps: int, tolerance: float, reach: float
    ) -> Floats:
        """As `cpu.climb`."""
        import pyopencl as cl

        ends = np.empty_like(seeds)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        indices = (array.astype(np.int32) for array in (forest.leaf_starts, forest.box_starts, groups))
        try:
            with self._lock:
                kernel = self._kernel(seeds.shape[1] // 2)
                arrays = (forest.leaves, forest.boxes, *indices, seeds)
                buffers = [cl.Buffer(self._queue.context, flags, hostbuf=array) for array in arrays]
                sizes = (len(seeds) * self.work_group_size,), (self.work_group_size,)
                shared = cl.LocalMemory(self.work_group_size * seeds[0].nbytes)
                kernel(
                    self._queue,
                    *sizes,
                    *buffers,
                    shared,
                    np.int32(max_steps),
                    *np.array([tolerance, reach], np.float32),
                )
                cl.enqueue_copy(self._queue, ends, buffers[-1])
        except cl.Error as error:
            raise DeviceError(" ".join(str(error).split())[:300]) from error
        return ends

    def _kernel(self, dimensions: int) -> Any:
        import pyopencl as cl

        if self._queue is None:
            self._queue = cl.CommandQueue(cl.Context([self._handle]))
        if dimensions not in self._kernels:
            constants = {
                "DIMENSIONS": dimensions,
                "LEAF": LEAF,
                "LANES": LANES,
                **{name: f"{getattr(cpu, name)}f" for name in ("LONGEST_LEAP", "GREATEST_RATE")},
            }
            program = cl.Program(self._queue.context, _SOURCE.read_text(encoding="utf-8"))
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                self._kernels[dimensions] = program.build(
                    [f"-D{name}={value}" for name, value in constants.items()]
                ).climb
        return self._kernels[dimensions]


@cache
def _devices() -> list[Device]:
    """GPUs first."""
    try:
        import pyopencl as cl
    except ImportError:  # its wheel needs libraries that a machine may lack
        return []
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # no driver is installed
        return []
    found = []
    for platform in platforms:
        try:
            found += [Device(handle) for handle in platform.get_devices()]
        except cl.Error:  # a driver without its hardware
            continue
    return sorted(found, key=lambda device: not device.is_gpu)


@cache
def _trial_fault(device: Device) -> str | None:
    """Two equal Gaussians one bandwidth apart have their mode halfway."""
    table = np.array([[1, 0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 1, 1, 1]], np.float32)
    try:
        ends = device.climb(grow_forest(table, np.array([0, 2])), table, np.zeros(2, np.int64), 100, 1e-4, 4.0)
    except DeviceError as error:
        return str(error)
    right = np.allclose(ends[:, :4], [2 * math.exp(-1 / 8), 0.5, 0, 0], atol=1e-3)
    return None if right else "it computes a wrong result"


def survey() -> list[DeviceReport]:
    """Try the kernel on every device."""
    return [DeviceReport(each.name, each.platform, each.is_gpu, _trial_fault(each)) for each in _devices()]


def working_gpu() -> Device | None:
    return next((device for device in _devices() if device.is_gpu and _trial_fault(device) is None), None)


def any_device() -> Device:
    for device in _devices():
        if _trial_fault(device) is None:
            return device
    faults = "; ".join(f"{device.name}: {_trial_fault(device)}" for device in _devices()) or "no driver lists one"
    raise ScenetuneError(
        f"No OpenCL device can be used ({faults}). Install your GPU's OpenCL driver, or Debian's pocl-opencl-icd, "
        "or choose the device cpu."
    )
