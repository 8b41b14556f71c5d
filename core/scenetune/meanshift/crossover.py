"""The number of samples from which a GPU beats the CPU, measured once on each machine and kept."""

import hashlib
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

import numpy as np

from scenetune.arrays import Floats
from scenetune.errors import ScenetuneError
from scenetune.files import replacing, user_folder

# With fewer than the first, the CPU has finished long before an OpenCL driver has started.
SAMPLE_COUNTS = (50_000, 200_000, 1_000_000)
CLEAR_WIN = 0.8  # of the CPU's time

Rival = Callable[[Floats], object]

_known: dict[str, float] = {}
_measuring = threading.Lock()


def samples_for(device: str, on_cpu: Rival, on_gpu: Rival) -> float:
    """Infinite if the GPU does not win on the most."""
    with _measuring:
        if device not in _known:
            file = user_folder("cache") / f"crossover-{hashlib.sha256(device.encode()).hexdigest()[:16]}.txt"
            try:
                _known[device] = float(file.read_bytes())
            except OSError, ValueError:
                _known[device] = _measured(on_cpu, on_gpu)
                with suppress(OSError, ScenetuneError):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(file) as scratch:
                        scratch.write_text(f"{_known[device]}\n", encoding="ascii")
        return _known[device]


def _measured(on_cpu: Rival, on_gpu: Rival) -> float:
    random, most = np.random.default_rng(0), SAMPLE_COUNTS[-1]
    points = random.uniform(0, 100, (100, 5))[random.integers(100, size=most)] + random.normal(size=(most, 5))
    least = math.inf
    for count in reversed(SAMPLE_COUNTS):
        if _seconds(on_gpu, points[:count]) > CLEAR_WIN * _seconds(on_cpu, points[:count]):
            break
        least = count
    return least


def _seconds(rival: Rival, points: Floats) -> float:
    """The better of two, since the first may compile."""
    marks = [perf_counter()]
    for _ in range(2):
        rival(points)
        marks.append(perf_counter())
    return float(np.diff(marks).min())
