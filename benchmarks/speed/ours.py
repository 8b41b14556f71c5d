"""Scenetune's side of each race. Each function imports only what it needs, so that its memory is its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import scenetune

PROGRAM = Path(sys.executable).with_name("scenetune")


def scan(model, image, pyramid="exact"):
    detector = scenetune.Detector.load(model)
    return lambda: len(detector.windows(image, pyramid=pyramid))


def objects(model, images, pyramid):
    detector = scenetune.Detector.load(model)
    return lambda: sum(len(detector.objects(image, pyramid=pyramid)) for image in images)


def budgeted_objects(model, images, budget):
    from scenetune.detect.adaptive import AdaptiveDetector
    from scenetune.detect.detector import LOWEST_SCORE

    adaptive = AdaptiveDetector(scenetune.Detector.load(model), budget)
    return lambda: [adaptive.objects(image, LOWEST_SCORE) for image in images]


def frame_by_frame(clip, scene, frames):
    """The loop of the library's manual, decoding included."""
    video, pipeline = scenetune.open_video(clip), scenetune.Pipeline(scene)
    return lambda: sum(len(pipeline.process(frame.image).detections) for frame in video.frames(frames))


def jobs(clip, scene, frames, count=1):
    """What `run` does once it has started, with nothing stored."""
    from scenetune.analysis.batch import run_batch
    from scenetune.analysis.jobs import Job, run_job

    def work():
        with tempfile.TemporaryDirectory() as folder:
            chosen = slice(frames.start, frames.stop)
            made = [Job(str(clip), f"{folder}/{at}.txt", scene, frames=chosen, use_store=False) for at in range(count)]
            return sum(report.boxes for report in (run_batch(made) if count > 1 else map(run_job, made)))

    return work


def command(*arguments):
    def work():
        if (done := subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)).returncode:
            raise RuntimeError(done.stderr)

    return work


def first_result(clip, scene, compiled):
    """Until `run` prints its first line, with no stored windows."""

    def work():
        with tempfile.TemporaryDirectory() as empty:
            settings = {"SCENETUNE_HOME": empty} | ({} if compiled else {"NUMBA_CACHE_DIR": empty})
            started, pipe = perf_counter(), subprocess.PIPE
            arguments = [PROGRAM, "run", clip, "--scene", scene, "-o", "-"]
            with subprocess.Popen(arguments, stdout=pipe, stderr=pipe, env=os.environ | settings) as running:
                if not running.stdout.readline():
                    raise RuntimeError(running.stderr.read().decode())
                seconds = perf_counter() - started
                running.terminate()
                running.communicate()
        return seconds

    return work


def grouping(windows):
    from scenetune.pipeline.grouping import Grouper

    scene = scenetune.Scene()
    return lambda: len(Grouper(scene.mean_shift, "cpu").apply(windows, scene.grouping).boxes)


def mean_shift(points, weights, sigmas, device="cpu"):
    return lambda: len(scenetune.mean_shift(points, weights, sigmas, device))


def fusion(windows):
    from scenetune.pipeline import run_blocks

    scene, found = scenetune.Scene(), []

    def work():
        found[:] = [run_blocks(windows, scene, device="cpu")[0]]
        return found[0].timings["fusion"]

    return work


def blocks(windows, scene, device):
    from scenetune.pipeline import run_blocks

    return lambda: len(run_blocks(windows, scene, device=device)[0].detections)


def polygons(scene, size_wh, batches):
    from scenetune.pipeline.sanity import rejections

    return lambda: sum(int((rejections(scene, size_wh, boxes, "final") >= 0).sum()) for boxes in batches)


def streaks(batches):
    from scenetune.pipeline.streaks import StreakState, follow

    scene = scenetune.Scene()

    def work():
        state = StreakState()
        for windows, boxes in batches:
            state = follow(scene, windows, boxes, state).state

    return work


def given_boxes(image, rows_by_frame):
    """Every block, descriptors included, on another detector's boxes."""

    def work():
        pipeline = scenetune.Pipeline()
        return sum(len(pipeline.process(image, detections=rows).detections) for rows in rows_by_frame)

    return work


def endless_stream(image, rows_by_frame, length):
    """The megabytes in use after each tenth of the frames."""

    def work():
        pipeline, marks = scenetune.Pipeline(), []
        for number in range(length):
            pipeline.process(image, number / 25, rows_by_frame[number % len(rows_by_frame)])
            if (number + 1) % (length // 10) == 0:
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                marks.append((perf_counter(), pages * os.sysconf("SC_PAGE_SIZE") / 2**20))
        return marks

    return work


def evaluation(labels, results):
    from scenetune.analysis.evaluation import evaluate
    from scenetune.formats import read_labels, read_results

    truth, found = read_labels(labels), read_results(results)
    return lambda: f"{evaluate(found, truth).ap50:.3f}"


def read_labels(path):
    from scenetune.formats import read_labels

    return lambda: len(read_labels(path).boxes)


def read_stills(path):
    from scenetune.formats.stills import read_stills

    return lambda: sum(len(still.xyxy) for still in read_stills(path).stills)


def decode(path):
    def work():
        with scenetune.open_video(path) as video:
            return sum(frame.image is not None for frame in video)

    return work


def seek(path, numbers):
    video = scenetune.open_video(path)
    return lambda: sum(int(video[number].image[::16, ::16].sum()) for number in numbers)
