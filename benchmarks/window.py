"""Times the workbench: launch, edits, the whole clip, 1080p playback, stalls, and scrubbing a one-hour clip.

    python benchmarks/window.py [CLIP] [--only launch edits playback hour] [--minutes 60]

The window opens on the present display; set QT_QPA_PLATFORM=offscreen where there is none. Every part runs in a process
of its own, with the demo scene (both detectors, scaling, fusion, streaks and a polygon) and in a scratch home folder.

The 1080p and one-hour inputs are made from the clip's first 100 frames. These are encoded once as H.264 with a key
frame every 50, and the packets are then repeated. They are scanned once too, and their windows are stored again for
each repeat, which is what scanning the repeats would give.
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
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from scenetune.scene import Scene
from scenetune.video import open_video
from scenetune_app.application import open_window
from scenetune_app.jobs.interpreter import suit_worker_threads
from scenetune_app.state.preferences import Paths
from scenetune_resources import DEMO_CLIP, DEMO_SCENE

EXCERPT_FRAMES = 100
DRAGS, MOVES_A_DRAG = 6, 25

# For each kind of edit: the page that it is made on, and its changes for a share from 0 to 1 of a drag.
EDITS = {
    "polygon": ("polygons", lambda share: {"zones.0.points": [(0.3, 0), (1, 0), (1, 0.2), (0.3, 0.2 + 0.3 * share)]}),
    "ramp": ("scaling", lambda share: {"scaling.tau": 1 + share}),
    "fusion window": (
        "fusion",
        lambda share: {"fusion.window": {"x": (0, 0.2 + 0.1 * share), "y": (0, 0.13), "scale": (0.44, 0.57)}},
    ),
    "bandwidth": ("grouping", lambda share: {"grouping.bandwidth.x": 0.05 + 0.1 * share}),
    "threshold": ("detect", lambda share: {"thresholds.body": -0.75 + 0.4 * share}),
}

# Runs the product's own entry point, with a timer that notes when the window is up and how long it is kept waiting.
LAUNCH = """
import json, time
from PySide6.QtCore import QTimer, Qt
from PySide6.QtWidgets import QApplication
from scenetune_app.launch import main
application, beats = QApplication([]), []
def beat():
    window = next(each for each in application.topLevelWidgets() if hasattr(each, "bench"))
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


class Operator(QObject):
    """Drives a window, and notes each paint of its picture and each gap in a 2 ms heartbeat."""

    def __init__(self, clip):
        suit_worker_threads()
        self.application = QApplication([])
        super().__init__()
        self.window = open_window(Paths(clip, DEMO_SCENE))
        self.bench = self.window.bench
        self.bench.results.failed.connect(lambda message: print(f"  error: {message}"))
        self.painted, self.beats = [], []
        self.window.stage.canvas.installEventFilter(self)
        self.heartbeat = QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.heartbeat.timeout.connect(lambda: self.beats.append(time.perf_counter()))
        self.heartbeat.start()
        self.wait(lambda: self.painted and self.painted[-1][1])

    def eventFilter(self, watched, event):  # noqa: N802
        if event.type() == QEvent.Type.Paint and (shot := self.bench.results.shot):
            preview = shot.preview
            self.painted.append((shot.frame, preview and preview.trace.scene, bool(preview and preview.exact)))
        return False

    def wait(self, done, since=None):
        """Milliseconds until `done`, which includes the rest of the paint in which it came true."""
        started = since or time.perf_counter()
        while not done():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return 1000 * (time.perf_counter() - started)

    def pause(self, seconds):
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() >= end)

    def settle(self):
        self.wait(lambda: not self.window.busy)

    def edit(self, changes, gesture):
        started = time.perf_counter()
        self.bench.document.edit(changes, "Edit", gesture)
        return self.wait(lambda: self.painted[-1][1] == self.bench.document.scene, started)

    def seek(self, frame):
        started = time.perf_counter()
        self.bench.playback.seek(frame)
        return self.wait(lambda: self.painted[-1][0] == frame and self.painted[-1][1], started)

    def whole_clip_rate(self):
        """Frames a second, from the start of the pass after an edit until the timeline has its results."""
        self.wait(lambda: self.window.coordinator.summarising)
        elapsed = self.wait(
            lambda: (
                self.bench.summary_is_current
                and self.bench.results.summary.results.frame_count == self.bench.playback.frame_count
            )
        )
        return 1000 * self.bench.playback.frame_count / elapsed

    def longest_stall(self):
        beats, self.beats = self.beats, []
        return f"longest stall {1000 * np.diff(beats).max():.0f} ms"

    def scrub(self):
        frames = np.random.default_rng(0).integers(self.bench.playback.frame_count, size=100)
        return spread([self.seek(int(frame)) for frame in frames])

    def close(self):
        self.window.files.may_drop = lambda: True
        self.window.close()


def spread(milliseconds):
    return f"median {np.median(milliseconds):.1f} ms, 95th percentile {np.percentile(milliseconds, 95):.1f} ms"


def make_clip(source, path, size_wh, fps, repeats):
    import av
    import cv2

    from scenetune.analysis.store import WindowStore
    from scenetune.pipeline import Scanner
    from scenetune.pipeline.windows import Windows

    excerpt = path.with_suffix(".excerpt.mp4")
    with open_video(source) as video, av.open(excerpt, "w") as output:
        stream = output.add_stream("libx264", fps, {"crf": "28", "preset": "fast", "g": "50"})
        stream.width, stream.height = size_wh or [side // 2 * 2 for side in video.size_wh]
        for number in range(EXCERPT_FRAMES):
            image = cv2.resize(video[number % len(video)].image, (stream.width, stream.height))
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        output.mux(stream.encode())
    with av.open(path, "w") as output:
        for repeat in range(repeats):
            with av.open(excerpt) as original:
                stream = stream if repeat else output.add_stream_from_template(original.streams.video[0])
                for packet in (each for each in original.demux() if each.dts is not None):
                    shift = round(Fraction(repeat * EXCERPT_FRAMES, fps) / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
    with open_video(path) as video:
        scanner = Scanner(Scene.load(DEMO_SCENE), video.size_wh)
        store = WindowStore(video, scanner)
        first = Windows.concatenate(
            [scanner.scan(each.image, each.index) for each in video.frames(range(EXCERPT_FRAMES))]
        )
        for start, stop in pairwise(range(0, len(video) + 1, EXCERPT_FRAMES)):
            shifted = {
                role: getattr(first, role).replace(frames=getattr(first, role).frames + start)
                for role in ("body", "part")
            }
            store.add(replace(first, frames=range(start, stop), times=video.times[start:stop], **shifted))
        store.flush()


def time_launch(clip, scratch):
    for name, extra in (
        ("kernels compiled before", {}),
        ("kernels compiling", {"NUMBA_CACHE_DIR": str(scratch / "jit")}),
    ):
        started = time.time()
        command = [sys.executable, "-c", LAUNCH, "open", str(clip), "--scene", str(DEMO_SCENE)]
        beats = json.loads(subprocess.run(command, env=os.environ | extra, stdout=subprocess.PIPE, check=True).stdout)
        print(
            f"  {name}: window after {beats[0] - started:.2f} s, first boxes after {beats[-1] - started:.1f} s, "
            f"longest stall {1000 * np.diff(beats).max():.0f} ms"
        )


def time_edits(clip):
    operator = Operator(clip)
    operator.longest_stall()
    operator.settle()
    count, canvas = operator.bench.playback.frame_count, operator.window.stage.canvas
    print(f"  {count} frames, picture of {canvas.width()}x{canvas.height()} on {QApplication.platformName()}")
    print(f"  while analysing: {operator.longest_stall()}")
    for name, (page, changes) in EDITS.items():
        operator.pause(0.02)
        operator.bench.view.open_page(page)
        operator.pause(0.3)
        print(f"  first opening of the {page} page: {operator.longest_stall()}")
        latencies, in_blocks, rates = [], [], []
        for drag in range(DRAGS):
            operator.seek(count * (drag + 1) // (DRAGS + 1))
            operator.settle()
            gesture = object()
            for move in range(MOVES_A_DRAG):
                latencies.append(operator.edit(changes((move + drag / DRAGS) / MOVES_A_DRAG), gesture))
                timings = operator.bench.results.preview.trace.timings
                in_blocks.append(1000 * (sum(timings.values()) - timings["preprocess"] - timings["detect"]))
                operator.pause(max(0.0, 1 / 60 - latencies[-1] / 1000))
            rates.append(operator.whole_clip_rate())
            operator.bench.document.history.undo()
        print(
            f"  {name}: {spread(latencies)} (blocks: median {np.median(in_blocks):.1f} ms); "
            f"whole clip {np.median(rates):,.0f} frames/s; {operator.longest_stall()}"
        )
    operator.close()


def time_playback(clip):
    operator = Operator(clip)
    operator.settle()
    playback = operator.bench.playback
    operator.longest_stall()
    operator.painted.clear()
    playback.toggle()
    elapsed = operator.wait(lambda: not playback.playing) / 1000
    shown = len({frame for frame, scene, _ in operator.painted if scene} | {0})
    print(
        f"  {shown} of {playback.frame_count} frames drawn with boxes, {shown / elapsed:.1f} a second of "
        f"{playback.fps:.0f}; {operator.longest_stall()}"
    )
    operator.close()


def time_scrubbing(clip):
    operator = Operator(clip)
    count = operator.bench.playback.frame_count
    operator.longest_stall()
    print(f"  {count:,} frames, during the first pass: seek {operator.scrub()}")
    operator.settle()
    operator.edit({"scaling.tau": 1.5}, None)
    rate = operator.whole_clip_rate()
    operator.settle()
    print(f"  {count:,} frames, settled: seek {operator.scrub()}")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"    whole clip {rate:,.0f} frames/s; {operator.longest_stall()}; peak memory {megabytes:.0f} MB")
    operator.close()


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(work, *arguments).result()


def main():
    parts = ["launch", "edits", "playback", "hour"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", nargs="?", type=Path, default=DEMO_CLIP)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--minutes", type=int, default=60, help="the length of the long clip")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ |= {"SCENETUNE_HOME": str(scratch / "home"), "PYTHONUNBUFFERED": "1"}
        if "edits" in options.only:
            print("Edit to redrawn frame", flush=True)
            apart(time_edits, options.clip)
        if "launch" in options.only:
            print("Launch", flush=True)
            apart(time_launch, options.clip, scratch)
        if "playback" in options.only:
            print("1080p playback", flush=True)
            apart(make_clip, options.clip, scratch / "1080p.mp4", (1920, 1080), 30, 3)
            apart(time_playback, scratch / "1080p.mp4")
        if "hour" in options.only:
            print("Scrubbing a short clip and a long one, at 25 frames a second", flush=True)
            for name, repeats in (("short", 5), ("long", options.minutes * 60 * 25 // EXCERPT_FRAMES)):
                apart(make_clip, options.clip, scratch / f"{name}.mp4", None, 25, repeats)
                apart(time_scrubbing, scratch / f"{name}.mp4")


if __name__ == "__main__":
    main()
