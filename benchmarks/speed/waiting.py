"""How long a command takes to start, and how time and memory grow with the length of the footage."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import ours
from inputs import EXCERPT_FRAMES, FRAME_WH, Inputs, rows_by_frame, walkers
from race import alone, alone_heading, compare, comparison_heading, entry, heading, race, row
from scenetune import Scene

SMALL_WH = (384, 288)
STREAM_FRAMES = 100_000


def start(inputs: Inputs) -> None:
    """On two threads. `run` has the calibrated corridor, and no stored windows."""
    alone_heading()
    alone("`--help`", *race(entry(ours.command, "--help", threads=2)))
    for name, compiled, rounds in (("A warm `run` to its first result", True, 5), ("The first `run` ever", False, 0)):
        alone(
            name,
            *race(entry(ours.first_result, inputs.corridor, inputs.corridor_scene, compiled, threads=2), rounds=rounds),
        )


def length(inputs: Inputs) -> None:
    """Whole commands on two threads and 384x288. `run` scans at the frame's own size, and stores its windows."""
    scene, made = inputs.scratch / "small.scene.json", inputs.scratch / "long.scene.json"
    Scene().edit({"scan.upscale": 1}).save(scene)
    comparison_heading("Long", "Short")
    for name, arguments, minutes in (
        ("`run`, ten minutes and one", ("run", "--scene", scene, "-o", inputs.scratch / "long.txt"), 10),
        ("`run` again from the store", ("run", "--scene", scene, "-o", inputs.scratch / "long.txt"), 10),
        ("`calibrate`, an hour and a minute", ("calibrate", "-o", made), 60),
    ):
        clips = [inputs.clip(SMALL_WH, repeats=each * 60 * 25 // EXCERPT_FRAMES) for each in (minutes, 1)]
        compare(name, *race(*(entry(ours.command, *arguments, clip, threads=2) for clip in clips), rounds=0))


def stream(inputs: Inputs) -> None:
    """`Pipeline.process` on ten people's boxes."""
    rows = rows_by_frame(walkers(1000, 10, noise=0.02))
    (own,) = race(entry(ours.endless_stream, inputs.picture(FRAME_WH), rows, STREAM_FRAMES), rounds=0)
    times, megabytes = np.array(own.outcome).T
    heading("After frame", "MB in use", "Milliseconds a frame")
    for tenth in (1, 4, 9):
        pace = 1e4 * (times[tenth] - times[tenth - 1]) / STREAM_FRAMES
        row(f"{(tenth + 1) * STREAM_FRAMES // 10:,}", f"{megabytes[tenth]:.1f}", f"{pace:.2f}")


def window(inputs: Inputs) -> None:
    """The workbench's own benchmark, and then its edits on the calibrated corridor."""
    headless = {} if os.environ.get("DISPLAY") else {"QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, Path(__file__).parents[1] / "window.py"]
    corridor = [inputs.corridor, "--scene", inputs.corridor_scene, "--only", "edits"]
    for arguments in (["--keep", inputs.scratch / "window"], corridor):
        subprocess.run([*command, *arguments], env=os.environ | headless, check=True)
