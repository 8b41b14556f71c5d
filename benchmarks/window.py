"""Times the workbench: launch, edits, the whole clip, pages, playback, seeking, stalls and peak memory.

    python benchmarks/window.py [CLIP --scene SCENE] [--only edits launch sizes lengths] [--keep FOLDER]

The window opens on the present display; set QT_QPA_PLATFORM=offscreen where there is none. Every measurement has a
process of its own, and a scratch home folder. `edits` and `launch` use CLIP and SCENE, or else the demo's. `sizes`
and `lengths` use footage that `window_inputs.py` makes from the demo clip.
"""

import argparse
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from scenetune_resources import DEMO_CLIP, DEMO_SCENE
from window_inputs import Input, calibrated_scene, crowded, default_scene, emptied
from window_operator import Operator

SIZES = [
    Input("384x288", (384, 288), 25, 6),
    Input("720p, empty", (1280, 720), 25, 6, content=emptied),
    Input("1080p, demo scene", (1920, 1080), 30, 10, calibrated_scene),
    Input("1080p, a crowd", (1920, 1080), 30, 5, partial(default_scene, 1.7), crowded),
    Input("4K", (3840, 2160), 25, 6),
]
LENGTHS = [Input(f"{minutes} min", (768, 576), 25, 60 * minutes, calibrated_scene) for minutes in (1, 6, 60)]
MOVES_A_DRAG = 25
LAUNCHES = 5

EDIT_PAGES = {
    "polygon": "polygons",
    "ramp": "scaling",
    "fusion window": "fusion",
    "bandwidth": "grouping",
    "threshold": "detect",
}

# Runs the product's own entry point, with a timer that notes when the window is up and how long it is kept waiting.
LAUNCH = """
import json, time
from PySide6.QtCore import QTimer, Qt
from PySide6.QtWidgets import QApplication
from scenetune_app.launch import main
application, beats = QApplication([]), []
def beat():
    window = next(each for each in application.topLevelWidgets() if hasattr(each, "page_dock"))
    if window.windowHandle().isExposed():
        beats.append(time.time())
    if window.bench.results.preview:
        timer.stop()
        print(json.dumps(beats))
        window.close()
timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=beat)
timer.start()
main()
"""


def spread(milliseconds):
    return f"median {np.median(milliseconds):.1f} ms, 95th percentile {np.percentile(milliseconds, 95):.1f} ms"


def load(operator):
    results = operator.bench.results.summary.results
    return f"{results.box_counts.mean():.1f} boxes and {results.fused_samples.mean():,.0f} fused pairs a frame"


def peak_memory():
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def changes_of(edit, scene, layout, away):
    """A drag starts 1 `away` from the scene's own setting and ends just short of it, so none lightens the work."""
    from scenetune.pipeline.fusion import fusion_window

    window, corners = fusion_window(scene, layout), [(0.3, 0), (1, 0), (1, 0.2), (0.3, 0.2 + 0.3 * away)]
    return {
        "polygon": {"zones": [*scene.zones, {"name": "Dragged", "points": corners}]},
        "ramp": {"scaling.enabled": True, "scaling.tau": scene.scaling.tau + away},
        "fusion window": {"fusion.window": window.model_dump() | {"x": [end + 0.1 * away for end in window.x]}},
        "bandwidth": {"grouping.bandwidth.x": scene.grouping.bandwidth.x * (1 + away)},
        "threshold": {"thresholds.body": scene.thresholds.body + 0.3 * away},
    }[edit]


def drag(operator, edit, drags):
    """Each move's time to the redrawn frame, and each drag's rate on the whole clip. Moves come at 60 a second."""
    operator.open_page(EDIT_PAGES[edit])
    bench, latencies, rates = operator.bench, [], []
    changes = partial(changes_of, edit, bench.document.scene, bench.results.layout)
    for number in range(drags):
        operator.seek(bench.playback.frame_count * (number + 1) // (drags + 1))
        operator.settle()
        gesture = object()
        for away in np.linspace(1, 0.01, MOVES_A_DRAG).tolist():
            latencies.append(operator.edit(changes(away), gesture))
            operator.pause(max(0.0, 1 / 60 - latencies[-1] / 1000))
        rates.append(operator.whole_clip_rate())
        bench.document.history.undo()
    return latencies, rates


def time_edits(clip, scene):
    operator = Operator(clip, scene)
    operator.longest_stall()
    operator.settle()
    count, canvas = operator.bench.playback.frame_count, operator.window.stage.canvas
    print(f"  {count} frames, picture of {canvas.width()}x{canvas.height()} on {operator.application.platformName()}")
    print(f"  {load(operator)}")
    print(f"  while analysing: longest stall {operator.longest_stall():.0f} ms")
    stalls = {}
    for page in operator.window.page_dock.choosers:
        operator.open_page(page)
        stalls[page] = operator.longest_stall()
    print("  longest stall on first opening a page:", ", ".join(f"{page} {ms:.0f} ms" for page, ms in stalls.items()))
    for name in EDIT_PAGES:
        latencies, rates = drag(operator, name, 6)
        print(
            f"  {name}: {spread(latencies)}; whole clip {np.median(rates):,.0f} frames/s "
            f"({min(rates):,.0f} to {max(rates):,.0f}); longest stall {operator.longest_stall():.0f} ms"
        )
    operator.close()


def launch(clip, scene, **environment):
    """Seconds to the window and to its first boxes, and the longest stall in milliseconds."""
    started = time.time()
    command = [sys.executable, "-c", LAUNCH, "open", str(clip), "--scene", str(scene)]
    beats = json.loads(subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout)
    return beats[0] - started, beats[-1] - started, 1000 * np.diff(beats).max()


def time_launch(clip, scene):
    with tempfile.TemporaryDirectory() as no_kernels:
        window, boxes, stall = launch(clip, scene, NUMBA_CACHE_DIR=no_kernels)
    print(f"  kernels compiling: window {window:.2f} s, first boxes {boxes:.1f} s, longest stall {stall:.0f} ms")
    window, boxes, stall = np.transpose([launch(clip, scene) for _ in range(LAUNCHES)])
    print(
        f"  kernels compiled before, {LAUNCHES} times: window {min(window):.2f} to {max(window):.2f} s, "
        f"first boxes {min(boxes):.1f} to {max(boxes):.1f} s, longest stall {min(stall):.0f} to {max(stall):.0f} ms"
    )


def time_size(clip, scene):
    operator = Operator(clip, scene)
    operator.settle()
    playback = operator.bench.playback
    operator.longest_stall()
    drawn, seconds = operator.play()
    print(
        f"    {load(operator)}; played {drawn} of {playback.frame_count} frames "
        f"with their boxes, {drawn / seconds:.1f} a second of {playback.fps:.0f}"
    )
    print(f"    seek: {spread(operator.scrub(15))}")
    timed = {name: drag(operator, name, 2) for name in EDIT_PAGES}
    slowest = max(timed, key=lambda name: np.percentile(timed[name][0], 95))
    rate = min(np.median(rates) for _, rates in timed.values())
    print(f"    slowest edit ({slowest}): {spread(timed[slowest][0])}; whole clip {rate:,.0f} frames/s at the least")
    print(f"    longest stall {operator.longest_stall():.0f} ms; {peak_memory()}")
    operator.close()


def time_length(clip, scene):
    operator = Operator(clip, scene)
    operator.longest_stall()
    print(f"    seek during the first pass: {spread(operator.scrub(60))}")
    latency = operator.edit({"scaling.tau": 1.5}, None)
    rate = operator.whole_clip_rate()
    operator.settle()
    count = operator.bench.playback.frame_count
    print(f"    an edit: {latency:.0f} ms to the frame, {count / rate:.2f} s for the whole clip ({rate:,.0f} frames/s)")
    print(f"    seek after it: {spread(operator.scrub(60))}")
    print(f"    longest stall {operator.longest_stall():.0f} ms; {peak_memory()}")
    operator.close()


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(work, *arguments).result()


def main():
    parts = ["edits", "launch", "sizes", "lengths"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", nargs="?", type=Path, default=DEMO_CLIP)
    parser.add_argument("--scene", type=Path, default=DEMO_SCENE, help="one that has both detectors on")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the made footage here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        os.environ |= {"SCENETUNE_HOME": str(Path(scratch, "home")), "PYTHONUNBUFFERED": "1"}
        for part, measure in (("edits", time_edits), ("launch", time_launch)):
            if part in options.only:
                print(part.capitalize(), flush=True)
                apart(measure, options.clip, options.scene)
        os.environ["SCENETUNE_HOME"] = str(folder / "made home")
        for part, measure, inputs in (("sizes", time_size, SIZES), ("lengths", time_length, LENGTHS)):
            if part in options.only:
                print(part.capitalize(), flush=True)
                for made in inputs:
                    print(f"  {made.name}", flush=True)
                    apart(made.make, DEMO_CLIP, folder)
                    apart(measure, *made.paths(folder))


if __name__ == "__main__":
    main()
