"""Timing, and running a peer in a Python of its own, since OpenCV 4 and 5 both install as `cv2`."""

import inspect
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

PEER_PACKAGES = ["opencv-python-headless<5", "dlib-bin"]
PEER_ENVIRONMENT = Path(__file__).parents[1] / ".venv-peers"


def seconds(work: Callable[[], object], repeats: int) -> list[float]:
    times = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return times


def peer_python() -> Path:
    """Installs the peers on first use."""
    python = PEER_ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
    return python


def in_peer(python: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function that makes its own imports. It may use `seconds`."""
    program = "\n".join(
        [
            "from __future__ import annotations",
            "import pickle, sys",
            "from time import perf_counter",
            inspect.getsource(seconds),
            inspect.getsource(function),
            f"pickle.dump({function.__name__}(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)",
        ]
    )
    done = subprocess.run([python, "-c", program], input=pickle.dumps(arguments), stdout=subprocess.PIPE, check=True)
    return pickle.loads(done.stdout)
