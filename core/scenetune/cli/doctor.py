"""The core's part of `scenetune doctor`."""

import platform
from collections.abc import Iterator
from typing import NamedTuple

from scenetune.errors import ScenetuneError

LIBRARIES = ("numpy", "numba", "av", "opencv-python-headless", "pyopencl", "PySide6-Essentials")
_VECTOR_FEATURES = ("sse4.2", "avx", "avx2", "fma", "avx512f", "neon", "sve")


class Finding(NamedTuple):
    topic: str
    text: str
    stops_run: bool = False


def examine() -> Iterator[Finding]:
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    from scenetune.analysis.cache import cache_folder, cache_limit, cache_size
    from scenetune.threads import thread_count

    yield Finding("Scenetune", f"{_version('scenetune')} on Python {platform.python_version()}, {platform.platform()}")
    yield Finding("Libraries", ", ".join(f"{name} {_version(name)}" for name in LIBRARIES))
    features = get_host_cpu_features()
    vectors = ", ".join(name for name in _VECTOR_FEATURES if features.get(name)) or "no vector extensions"
    yield Finding("CPU", f"{get_host_cpu_name()} with {vectors}; {thread_count()} threads")
    yield from _models()
    yield from _opencl_devices()
    size, limit = cache_size(cache_folder()), cache_limit()
    yield Finding("Cache", f"{cache_folder()}: {size / 1e9:.2f} of {limit / 1e9:g} GB")


def _version(package: str) -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"


def _models() -> Iterator[Finding]:
    from scenetune.detect import Detector
    from scenetune_resources import bundled_models

    if not bundled_models():
        yield Finding("Model", "none is bundled. Install Scenetune again.", stops_run=True)
    for name in bundled_models():
        try:
            width, height = Detector.load(name).model.geometry.window_wh
        except ScenetuneError as error:
            yield Finding("Model", str(error), stops_run=True)
        else:
            yield Finding("Model", f"{name}, with a {width}x{height} window")


def _opencl_devices() -> Iterator[Finding]:
    from scenetune.meanshift.opencl import survey

    reports = survey()
    if not reports:
        yield Finding("OpenCL", "no device. None is needed: mean shift runs on the CPU.")
    for report in reports:
        outcome = f"unusable: {report.fault}" if report.fault else "ran a mean shift correctly"
        yield Finding("OpenCL", f"{report.name} ({'GPU' if report.is_gpu else 'CPU'}, {report.platform}) {outcome}")
