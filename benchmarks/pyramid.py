"""The second paper's table 1 and figures, and each pyramid's accuracy on the labelled clips.

DATA holds robots/ and the labelled clips. `paper` also draws docs/images/pyramid.svg.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from time import thread_time
from typing import Any

import typer

from accuracy import CLIPS, row
from scenetune import Detector, Scene
from scenetune.analysis.evaluation import evaluate
from scenetune.detect.detector import whole_plan
from scenetune.detect.model import Model
from scenetune.detect.scheme import POWER_LAW, SCHEMES, Scheme, algorithm_1
from scenetune.detect.steps import values_of
from scenetune.formats.stills import as_labels
from scenetune.train.scoring import detect_all
from scenetune.train.trainer import train_detector
from speed.robots import PAPER, SIZE, robots

FIGURES = Path(__file__).parents[1] / "docs" / "images" / "pyramid.svg"
LEVELS = range(1, 11)
SKIPPING = Scheme(per_octave=0, interpolation="bilinear")
SERIES = {
    "slow images": SKIPPING.model_copy(update={"images": "slow"}),
    "fast images, direct": SKIPPING,
    "progressive": SKIPPING.model_copy(update={"histograms": "progressive"}),
    "algorithm 1": algorithm_1(),
    "algorithm 1, fitted": Scheme(per_octave=1),
}


@dataclass(frozen=True)
class Figures:
    ap: float
    milliseconds: float
    false_per_image: float
    miss_rate: float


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


def paper(data: Path, retrain: bool = False) -> None:
    """With --retrain, each point of the figures has a model of its own too."""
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
        parts.append(f'<text y="-10" font-weight="bold">{title}, by “up to level”</text>')
        parts += [f'<text x="{40 * at - 3}" y="178">{level}</text>' for at, level in enumerate(LEVELS)]
        for step in range(5):
            parts.append(f'<path d="M0 {160 - 40 * step}h360" stroke="#ddd"/>')
            parts.append(f'<text x="-42" y="{164 - 40 * step}">{low + (high - low) * step / 4:.3f}</text>')
        for name, series in values.items():
            points = " ".join(f"{40 * at},{160 * (high - value) / (high - low):.1f}" for at, value in enumerate(series))
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colours[name]}" stroke-width="2"/>')
        parts.append("</g>")
    return "\n".join([*parts, "</svg>\n"])


def clips(data: Path) -> None:
    """The default scene on each pyramid."""
    print(f"| Pyramid | {' | '.join(clip.name for clip in CLIPS)} | Mean |\n|---|{'---|' * len(CLIPS)}---|")
    for name in SCHEMES:
        aps = [clip.judge(data, Scene().edit({"scan.pyramid": name})).ap50 for clip in CLIPS]
        row(name, *aps, sum(aps) / len(aps))


if __name__ == "__main__":
    program = typer.Typer(add_completion=False, help=__doc__)
    program.command()(paper)
    program.command()(clips)
    program()
