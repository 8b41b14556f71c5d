"""The second paper's table 1 and figures, and the detectors' speed beside dlib's and OpenCV's.

    python benchmarks/pyramid.py DATA [--peers PYTHON] [--only paper|dlib|opencv|clips] [--retrain]

DATA holds robots/ and the labelled clips. Each part prints a table; `paper` also draws docs/images/pyramid.svg.
"""

import tempfile
import timeit
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import median
from time import thread_time
from typing import Annotated, Any

import cv2
import typer

import scenetune
from peers import in_peer, peer_python, seconds
from scan import save_people_model, time_opencv
from scenetune import Detections, Detector, Scene
from scenetune.analysis.evaluation import evaluate
from scenetune.detect.adaptive import AdaptiveDetector
from scenetune.detect.detector import LOWEST_SCORE, whole_plan
from scenetune.detect.model import Model
from scenetune.detect.scheme import POWER_LAW, SCHEMES, Scheme, algorithm_1
from scenetune.detect.steps import values_of
from scenetune.formats import read_labels
from scenetune.formats.stills import Still, as_labels, read_stills
from scenetune.pipeline import Scanner, run_blocks
from scenetune.threads import map_threaded
from scenetune.train.design import Options
from scenetune.train.scoring import detect_all
from scenetune.train.trainer import train_detector

FIGURES = Path(__file__).parents[1] / "docs" / "images" / "pyramid.svg"
SIZE = (640, 480)
LEVELS = range(1, 11)
PAPER = Options(cell=8, upscale=1, scale_step=1.25, cost=30)
SKIPPING = Scheme(per_octave=0, interpolation="bilinear")
SERIES = {
    "slow images": SKIPPING.model_copy(update={"images": "slow"}),
    "fast images, direct": SKIPPING,
    "progressive": SKIPPING.model_copy(update={"histograms": "progressive"}),
    "algorithm 1": algorithm_1(),
    "algorithm 1, fitted": Scheme(per_octave=1),
}
CLIPS = {
    "caviar/OneLeaveShop1cor.mpg": "caviar/cols1gt.xml",
    "caviar/OneLeaveShop1front.mpg": "caviar/fols1gt.xml",
    "pets09-s2l1/vtest.avi": "pets09-s2l1/gt.txt",
    "tud-stadtmitte": "tud-stadtmitte",
}


@dataclass(frozen=True)
class Figures:
    ap: float
    milliseconds: float
    false_per_image: float
    miss_rate: float


@cache
def robots(data: Path, name: str) -> list[Still]:
    """At 640x480 and in luma, as the authors used them."""

    def resized(still: Still) -> Still:
        luma = cv2.resize(cv2.cvtColor(still.read(), cv2.COLOR_BGR2GRAY), SIZE)
        return Still(still.name, luma.view, SIZE, still.xyxy * SIZE[0] / still.size_wh[0])

    return list(map(resized, read_stills(data / "robots" / f"{name}.xml").stills))


def running(detector: Detector, scheme: Scheme) -> Detector:
    search = detector.search.model_copy(update={"scheme": scheme})
    return Detector(Model(detector.model.description.model_copy(update={"search": search}), detector.model.weights))


def pyramid_milliseconds(detector: Detector, image: Any) -> float:
    """The features alone, on one thread."""
    search, times = detector.search, []
    tasks = whole_plan(detector.model, SIZE, search.upscale, search.scale_step, search.overhang, search.scheme)
    for _ in range(25):
        started, values = thread_time(), values_of(image, tasks)
        for task in tasks:
            task.features(values)
        times.append(thread_time() - started)
    return 1000 * min(times)


def paper(data: Path, retrain: bool) -> None:
    tests = robots(data, "testing")

    @cache
    def trained(scheme: Scheme) -> Detector:
        return Detector(train_detector(robots(data, "training"), replace(PAPER, pyramid=scheme)).model)

    @cache
    def measure(scheme: Scheme, own_model: bool) -> Figures:
        detector = running(trained(scheme if own_model else Scheme()), scheme)
        found = detect_all(detector, tests)
        every, reported = (evaluate(boxes, as_labels(tests)) for boxes in (found, found[found.scores > 0]))
        time = pyramid_milliseconds(detector, tests[0].read())
        return Figures(every.ap50, time, reported.false_per_frame, 1 - reported.recall)

    rows = {"exact, slow images": Scheme(images="slow"), "exact": Scheme()}
    rows |= {f"up to level {level}": algorithm_1(level) for level in (2, 4, 7, 10)}
    rows |= {"power law": POWER_LAW, "fast": SCHEMES["fast"], "faster": SCHEMES["faster"]}
    print(
        "| Pyramid | AP | AP with the exact pyramid's model | Time | Speed-up | False positives an image | Miss rate |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, scheme in rows.items():
        own, exact = measure(scheme, True), measure(Scheme(), True)
        print(
            f"| {name} | {own.ap:.3f} | {measure(scheme, scheme == Scheme()).ap:.3f} | {own.milliseconds:.2f} ms "
            f"| {exact.milliseconds / own.milliseconds:.2f}x | {own.false_per_image:.2f} | {own.miss_rate:.3f} |",
            flush=True,
        )
    curves = {
        name: [measure(scheme.model_copy(update={"up_to": level}), retrain) for level in LEVELS]
        for name, scheme in SERIES.items()
    }
    curves |= {name: [measure(rows[name], retrain)] * len(LEVELS) for name in ("exact", "power law")}
    images, histograms, all_methods = list(curves)[:2], list(curves)[1:3], list(curves)[1:]
    panels = [
        ("Figure 3: milliseconds", images, "milliseconds"),
        ("Figure 4: AP", images, "ap"),
        ("Figure 7: milliseconds", histograms, "milliseconds"),
        ("Figure 8: AP", histograms, "ap"),
        ("Figure 10: milliseconds", all_methods, "milliseconds"),
        ("Figure 9: AP", all_methods, "ap"),
    ]
    FIGURES.parent.mkdir(exist_ok=True)
    FIGURES.write_text(drawn(panels, curves), encoding="utf-8")


def drawn(panels: list[tuple[str, list[str], str]], curves: dict[str, list[Figures]]) -> str:
    palette = ("#d55e00", "#0072b2", "#cc79a7", "#009e73", "#e69f00", "#000000", "#888888")
    colours = dict(zip(curves, palette, strict=True))
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="740" font-family="sans-serif" font-size="12">'
    ]
    parts.append('<rect width="900" height="740" fill="white"/>')
    parts += [
        f'<text x="{20 + 128 * at}" y="20" fill="{colours[name]}">{name}</text>' for at, name in enumerate(curves)
    ]
    for number, (title, names, field) in enumerate(panels):
        values = {name: [getattr(each, field) for each in curves[name]] for name in names}
        low, high = min(map(min, values.values())), max(map(max, values.values())) + 1e-9
        parts.append(f'<g transform="translate({60 + 440 * (number % 2)} {65 + 225 * (number // 2)})">')
        parts.append(f'<text y="-10" font-weight="bold">{title}, by the level up to which the scheme applies</text>')
        parts += [f'<text x="{40 * at - 3}" y="178">{level}</text>' for at, level in enumerate(LEVELS)]
        for step in range(5):
            parts.append(f'<path d="M0 {160 - 40 * step}h360" stroke="#ddd"/>')
            parts.append(f'<text x="-42" y="{164 - 40 * step}">{low + (high - low) * step / 4:.3f}</text>')
        for name, series in values.items():
            points = " ".join(f"{40 * at},{160 * (high - value) / (high - low):.1f}" for at, value in enumerate(series))
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colours[name]}" stroke-width="2"/>')
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])


def train_dlib(images: list[Any], boxes: list[Any], window_area: int, path: str) -> None:
    import dlib

    options = dlib.simple_object_detector_training_options()
    options.C, options.detection_window_size, options.num_threads, options.upsample_limit = 30, window_area, 2, 0
    options.epsilon = 0.05
    rectangles = [[dlib.rectangle(*box) for box in each] for each in boxes]
    dlib.train_simple_object_detector(images, rectangles, options).save(path)


def time_dlib(path: str, images: list[Any]) -> float:
    import time
    import timeit

    import dlib

    detector = dlib.simple_object_detector(path)
    times = timeit.repeat(lambda: [detector(image, 0) for image in images], timer=time.thread_time, repeat=3, number=1)
    return min(times) / len(images)


def beside_dlib(data: Path, python: Path) -> None:
    """Both find and suppress boxes with one filter on an object of one size, at dlib's step of 6/5."""
    training, tests = robots(data, "training"), robots(data, "testing")
    detector = Detector(train_detector(training, replace(PAPER, scale_step=1.2)).model)
    left, top, right, bottom = detector.model.geometry.object_box
    images = [still.read().copy() for still in tests[::5]]
    # dlib refuses boxes that its window cannot fit. Its speed does not depend on how many it learnt from.
    easy = [still for still in training if len(still.xyxy) == 1 and 90 < still.xyxy[0, 3] - still.xyxy[0, 1] < 250][:8]
    with tempfile.TemporaryDirectory() as folder:
        path, boxes = str(Path(folder) / "robot.svm"), [still.xyxy.astype(int).tolist() for still in easy]
        in_peer(python, train_dlib, [each.read() for each in easy], boxes, int((right - left) * (bottom - top)), path)
        scenetune.set_threads(1)
        theirs, ours = [], {name: [] for name in SCHEMES}
        for _ in range(3):  # in turns, so that both meet the same load
            theirs.append(in_peer(python, time_dlib, path, images))
            for name, times in ours.items():
                detect = partial(detector.objects, pyramid=name)
                work = lambda detect=detect: list(map(detect, images))  # noqa: E731
                times.append(min(timeit.repeat(work, timer=thread_time, repeat=3, number=1)) / len(images))
    print(f"dlib: {median(theirs) * 1e3:.1f} ms\n\n| Pyramid | Time | Beside dlib | AP |\n|---|---|---|---|")

    def report(name: str, time: float, found: Detections) -> None:
        ap = evaluate(found, as_labels(tests)).ap50
        print(f"| {name} | {time * 1e3:.2f} ms | {median(theirs) / time:.1f}x | {ap:.3f} |", flush=True)

    for name, times in ours.items():
        report(name, median(times), detect_all(detector, tests, name))
    adaptive = AdaptiveDetector(detector, median(theirs) / 5)
    paced = [adaptive.objects(still.read(), LOWEST_SCORE) for still in tests]
    found = Detections.concatenate([each.objects.replace(frames=number) for number, each in enumerate(paced)])
    report(
        f"a fifth of dlib's time as budget, ending at {paced[-1].pace.pyramid}",
        median(each.seconds for each in paced),
        found,
    )
    scenetune.set_threads(None)


def beside_opencv(data: Path, python: Path) -> None:
    image, detector = (
        cv2.resize(scenetune.open_video(data / "pets09-s2l1/vtest.avi")[0].image, (1600, 1200)),
        Detector.load("person"),
    )
    print(f"| Threads | OpenCV | {' | '.join(SCHEMES)} |\n|---|---|{'---|' * len(SCHEMES)}")
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder) / "people.yml")
        in_peer(python, save_people_model, model)
        for threads in (1, 2):
            scenetune.set_threads(threads)
            theirs, ours = [], {name: [] for name in SCHEMES}
            for _ in range(3):
                theirs += in_peer(python, time_opencv, model, image, threads)[0]
                for name, times in ours.items():
                    times += seconds(partial(detector.windows, image, pyramid=name), 3)
            cells = (f"{median(times) * 1e3:.0f} ms, {median(theirs) / median(times):.1f}x" for times in ours.values())
            print(f"| {threads} | {median(theirs) * 1e3:.0f} ms | {' | '.join(cells)} |", flush=True)
    scenetune.set_threads(None)


def on_clips(data: Path, step: int) -> None:
    """The default scene on every `step`th frame, so without streaks."""
    print(f"| Pyramid | {' | '.join(Path(clip).stem for clip in CLIPS)} | Mean |\n|---|{'---|' * len(CLIPS)}---|")
    for name in SCHEMES:
        scene, aps = Scene().edit({"scan.pyramid": name, "streaks.enabled": False, "output.min_score": 0}), []
        for clip, labels in CLIPS.items():
            with scenetune.open_video(data / clip) as video:
                scanner, frames = Scanner(scene, video.size_wh), range(0, len(video), step)
                scans = map_threaded(
                    lambda each, scanner=scanner: scanner.scan(each.image, each.index), list(video.frames(frames))
                )
            found = Detections.concatenate([run_blocks(each, scene, device="cpu")[0].detections for each in scans])
            aps.append(evaluate(found, read_labels(data / labels), frames).ap50)
        print(f"| {name} | {' | '.join(f'{ap:.3f}' for ap in aps)} | {sum(aps) / len(aps):.3f} |", flush=True)


def main(
    data: Path,
    peers: Annotated[Path | None, typer.Option(help="A Python with OpenCV 4 and dlib. Else one is installed.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="paper, dlib, opencv or clips.")] = None,
    retrain: Annotated[bool, typer.Option(help="Train a model for each point of the figures too.")] = False,
    frame_step: int = 8,
) -> None:
    parts = {
        "paper": lambda: paper(data, retrain),
        "dlib": lambda: beside_dlib(data, peers or peer_python()),
        "opencv": lambda: beside_opencv(data, peers or peer_python()),
        "clips": lambda: on_clips(data, frame_step),
    }
    for name in only or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    typer.run(main)
