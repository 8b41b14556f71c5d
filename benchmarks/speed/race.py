"""Times contenders in turns, so that all meet the same load, and prints the rows of the table."""

import os
import pickle
import select
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

ROUNDS = 5
LONG_ROUND = 4.0  # seconds; slower work gets two rounds, and no warm-up
PATIENCE = 600.0

# OpenCV 4 and 5 both install as `cv2`, so peers have an environment of their own.
PEER_PACKAGES = ["opencv-python<5", "av", "dlib-bin", "pycocotools", "scikit-learn", "supervision", "trackers"]
PEER_ENVIRONMENT = Path(__file__).parents[2] / ".venv-peers"


@cache
def peer_python() -> Path:
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
    if subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-index", *PEER_PACKAGES], capture_output=True
    ).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
    return python


@dataclass
class Contender:
    """A function of `ours.py` or `theirs.py`, and what was measured of it."""

    prepare: Callable[..., Callable[[], Any]]
    arguments: tuple[Any, ...]
    threads: int = 1
    units: int = 1  # such as frames, that its time is divided by
    patience: float = PATIENCE  # seconds for one round, after which its time is known only to be longer
    seconds: list[float] = field(default_factory=list)
    megabytes: float | None = None
    outcome: Any = None
    gave_up: bool = False

    @property
    def usual(self) -> float:
        return median(self.seconds)

    def start(self) -> subprocess.Popen[bytes]:
        module = self.prepare.__module__
        limits = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
        process = subprocess.Popen(
            [peer_python() if module == "theirs" else sys.executable, Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(limits, str(self.threads)),
        )
        pickle.dump((module, self.prepare.__name__, self.arguments), process.stdin)
        process.stdin.flush()
        pickle.load(process.stdout)
        return process

    def take_turn(self, process: subprocess.Popen[bytes]) -> None:
        os.write(process.stdin.fileno(), b".")
        if select.select([process.stdout], [], [], self.patience)[0]:
            seconds, self.megabytes, self.outcome = pickle.load(process.stdout)
        else:
            process.kill()
            seconds, self.gave_up = self.patience, True
        self.seconds.append(seconds / self.units)


def entry(prepare: Callable[..., Callable[[], Any]], *arguments: Any, **options: Any) -> Contender:
    return Contender(prepare, arguments, **options)


def race(*contenders: Contender, rounds: int = ROUNDS) -> Sequence[Contender]:
    processes = [contender.start() for contender in contenders]
    try:
        for number in range(rounds + 1):
            for contender, process in zip(contenders, processes, strict=True):
                last = contender.seconds[-1] * contender.units if contender.seconds else 0
                if number == 1 and last < LONG_ROUND:
                    contender.seconds.clear()  # the first round warmed it up
                if (
                    number < (1 if last > 4 * LONG_ROUND else 2 if last > LONG_ROUND else rounds + 1)
                    and not contender.gave_up
                ):
                    contender.take_turn(process)
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    return contenders


def duration(seconds: float) -> str:
    value, unit = (
        (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms") if seconds >= 1e-4 else (seconds * 1e6, "µs")
    )
    return f"{figure(value)} {unit}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def comparison_heading(theirs: str, ours: str = "Scenetune", note: str | None = None) -> None:
    heading("Work", theirs, ours, "Ratio (range)", "Peak MB", *filter(None, [note]))


def compare(work: str, theirs: Contender, ours: Contender, *notes: object) -> None:
    """The range is over the rounds."""
    paired = theirs.seconds if len(theirs.seconds) == len(ours.seconds) else [theirs.usual] * len(ours.seconds)
    ratios, over = [their / our for their, our in zip(paired, ours.seconds, strict=True)], "over " * theirs.gave_up
    spread = f" ({figure(min(ratios))} to {figure(max(ratios))})" if len(ratios) > 1 and not over else ""
    memory = " and ".join(f"{each.megabytes:,.0f}" if each.megabytes else "?" for each in (theirs, ours))
    ratio = f"{over}{figure(median(ratios))}x{spread}"
    row(work, over + duration(theirs.usual), duration(ours.usual), ratio, memory, *notes)


def alone_heading(note: str | None = None) -> None:
    heading("Work", "Time (range)", "Peak MB", *filter(None, [note]))


def alone(work: str, ours: Contender, *notes: object) -> None:
    spread = f" ({duration(min(ours.seconds))} to {duration(max(ours.seconds))})" if len(ours.seconds) > 1 else ""
    row(work, duration(ours.usual) + spread, f"{ours.megabytes:,.0f}", *notes)
