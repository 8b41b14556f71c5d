"""The detectors and the whole pipeline, beside OpenCV and dlib."""

from collections import Counter
from dataclasses import replace

import cv2

import ours
import theirs
from inputs import Inputs
from race import alone, alone_heading, compare, comparison_heading, entry, race
from robots import PAPER, robots
from scenetune import Detections, Detector, Scene, open_video
from scenetune.analysis.evaluation import evaluate
from scenetune.detect.scheme import SCHEMES
from scenetune.formats import read_labels, read_results
from scenetune.formats.stills import as_labels
from scenetune.pipeline.scanner import automatic_upscale
from scenetune.train.scoring import detect_all
from scenetune.train.trainer import train_detector

PAPER_WH = (1600, 1200)


def scan(inputs: Inputs) -> None:
    """The exact scan with OpenCV's own weights, then the bundled person on each pyramid."""
    comparison_heading("OpenCV", note="Windows")
    for size, threads in (
        ((384, 288), 1),
        ((640, 480), 1),
        ((640, 480), 2),
        (PAPER_WH, 1),
        (PAPER_WH, 2),
        ((3840, 2160), 2),
    ):
        image = inputs.picture(size)
        opencv, exact = race(
            entry(theirs.opencv_scan, image, threads=threads),
            entry(ours.scan, inputs.people_model, image, threads=threads),
        )
        compare(f"{size[0]}x{size[1]}, {_threads(threads)}", opencv, exact, f"{opencv.outcome} and {exact.outcome}")
    comparison_heading("OpenCV")
    for threads in (1, 2):
        image = inputs.picture(PAPER_WH)
        pyramids = [entry(ours.scan, "person", image, name, threads=threads) for name in SCHEMES]
        opencv, *_ = race(entry(theirs.opencv_scan, image, threads=threads), *pyramids)
        for name, each in zip(SCHEMES, pyramids, strict=True):
            compare(f"`{name}`, {_threads(threads)}", opencv, each)


def dlib(inputs: Inputs) -> None:
    """Both find and suppress boxes with one filter for an object of one size, at dlib's step of 6/5."""
    training, tests = robots(inputs.data, "training"), robots(inputs.data, "testing")
    if not (path := inputs.scratch / "robot.npz").exists():
        train_detector(training, replace(PAPER, scale_step=1.2)).model.save(path)
    detector, images = Detector.load(path), [still.read().copy() for still in tests]
    left, top, right, bottom = detector.model.geometry.object_box
    # dlib refuses boxes that its window cannot fit. Its speed does not depend on how many it learnt from.
    easy = [still for still in training if len(still.xyxy) == 1 and 90 < still.xyxy[0, 3] - still.xyxy[0, 1] < 250][:8]
    lesson = [each.read() for each in easy], [each.xyxy.astype(int).tolist() for each in easy]
    peer = entry(theirs.dlib_detector, images, *lesson, int((right - left) * (bottom - top)), units=len(images))
    pyramids = [entry(ours.objects, path, images, name, units=len(images)) for name in SCHEMES]
    race(peer, *pyramids)
    comparison_heading("dlib", note="AP")
    for name, each in zip(SCHEMES, pyramids, strict=True):
        compare(f"`{name}`", peer, each, f"{evaluate(detect_all(detector, tests, name), as_labels(tests)).ap50:.3f}")
    budgeted = entry(ours.budgeted_objects, path, images, peer.usual / 5, units=len(images))
    peer, _ = race(replace(peer, seconds=[]), budgeted)
    found = Detections.concatenate([each.objects.replace(frames=at) for at, each in enumerate(budgeted.outcome)])
    paces = Counter(each.pace.pyramid for each in budgeted.outcome).most_common()
    work = f"A fifth of dlib's time as budget ({', '.join(f'{count} images `{name}`' for name, count in paces)})"
    compare(work, peer, budgeted, f"{evaluate(found, as_labels(tests)).ap50:.3f}")


def site(inputs: Inputs) -> None:
    """A frame of the calibrated corridor, from decoding to its boxes, beside OpenCV's scan of it at 1600x1200."""
    with open_video(inputs.corridor) as video:
        image, count = cv2.resize(video[150].image, PAPER_WH), len(video)
    scene, output, frames = Scene.load(inputs.corridor_scene), inputs.scratch / "corridor.txt", range(100, 180)
    run = ("run", inputs.corridor, "--scene", inputs.corridor_scene, "--no-cache", "--min-score", 0, "-o", output)
    comparison_heading("OpenCV")
    for threads in (1, 2):
        ways = {
            "`Pipeline.process`": entry(
                ours.frame_by_frame, inputs.corridor, scene, frames, threads=threads, units=len(frames)
            ),
            "`run_job`": entry(ours.jobs, inputs.corridor, scene, frames, threads=threads, units=len(frames)),
            "`scenetune run`, start included": entry(ours.command, *run, threads=threads, units=count),
        }
        opencv, *_ = race(entry(theirs.opencv_scan, image, threads=threads), *ways.values(), rounds=3)
        for name, each in ways.items():
            compare(f"{name}, {_threads(threads)}", opencv, each)
    print(
        f"\nAP of that run: {evaluate(read_results(output), read_labels(inputs.data / 'caviar/cols1gt.xml')).ap50:.3f}"
    )


def footage(inputs: Inputs) -> None:
    """The default scene on H.264 with two threads, beside OpenCV's scan alone at the size that the scene scans."""
    comparison_heading("OpenCV")
    frames = range(40)
    for size, kind in (
        ((384, 288), "walkers"),
        ((1920, 1080), "empty"),
        ((1920, 1080), "crowd"),
        ((3840, 2160), "walkers"),
    ):
        zoom, clip, options = automatic_upscale(size), inputs.clip(size, kind), {"threads": 2, "units": len(frames)}
        opencv, looped, job = race(
            entry(theirs.opencv_scan, cv2.resize(inputs.picture(size, kind), None, fx=zoom, fy=zoom), threads=2),
            entry(ours.frame_by_frame, clip, Scene(), frames, **options),
            entry(ours.jobs, clip, Scene(), frames, **options),
            rounds=2,
        )
        compare(f"{size[0]}x{size[1]} {kind}, `Pipeline.process`", opencv, looped)
        compare(f"{size[0]}x{size[1]} {kind}, `run_job`", opencv, job)


def threads(inputs: Inputs) -> None:
    """The whole calibrated corridor, and the same not enlarged, which is very little work. The time is for a frame."""
    with open_video(inputs.corridor) as video:
        scene, frames = Scene.load(inputs.corridor_scene), range(len(video))
    comparison_heading("First", "Second")
    for name, work, its_scene in (
        ("`run_job`", ours.jobs, scene),
        ("`run_job`, not enlarged", ours.jobs, Scene().edit({"scan.upscale": 1})),
        ("`Pipeline.process`", ours.frame_by_frame, scene),
    ):
        both = race(
            *(entry(work, inputs.corridor, its_scene, frames, threads=count, units=len(frames)) for count in (1, 2))
        )
        compare(f"{name}: one thread, then two", *both)
    both = race(
        *(
            entry(ours.jobs, inputs.corridor, scene, frames, count, threads=2, units=count * len(frames))
            for count in (1, 8)
        )
    )
    compare("Two threads: one stream, then eight", *both)


def learning(inputs: Inputs) -> None:
    """Whole commands on two threads."""
    model, scene, folder = inputs.scratch / "trained.npz", inputs.scratch / "made.scene.json", inputs.data / "robots"
    commands = {
        "`train`, 50 robot images": ("train", folder / "training.xml", "--features", "fhog", "-o", model),
        "`test`, 98 robot images": ("test", model, folder / "testing.xml"),
        "`calibrate`, corridor": ("calibrate", inputs.corridor, "-o", scene),
        "`calibrate`, 1080p crowd": ("calibrate", inputs.clip((1920, 1080), "crowd", 15), "-o", scene),
        "`calibrate`, 4K": ("calibrate", inputs.clip((3840, 2160), "walkers", 15), "-o", scene),
    }
    alone_heading()
    for name, arguments in commands.items():
        scene.unlink(missing_ok=True)
        alone(name, *race(entry(ours.command, *arguments, threads=2), rounds=0))


def _threads(count: int) -> str:
    return "one thread" if count == 1 else "two threads"
