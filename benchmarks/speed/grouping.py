"""Mean shift, grouping and fusion."""

from dataclasses import replace
from itertools import product

import numpy as np

import ours
import theirs
from inputs import Inputs, samples
from race import alone, alone_heading, compare, comparison_heading, duration, entry, race, row
from scenetune import Detections, Detector, Scene, open_video
from scenetune.meanshift.opencl import working_gpu
from scenetune.pipeline import Scanner, run_blocks
from scenetune.pipeline.windows import Windows

PEER_PATIENCE = 20.0  # seconds; on the largest inputs scikit-learn would take hours


def grouping(inputs: Inputs) -> None:
    """The 1,800 best windows of OpenCV's people detector on a real frame."""
    image = inputs.picture((1600, 1200))
    windows = Detector.load(inputs.people_model).windows(image, min_score=-2)
    threshold = float(np.sort(windows.scores)[-1801])
    best = windows[windows.scores > threshold]
    best = best.replace(scores=best.scores - threshold)
    comparison_heading("OpenCV")
    both = race(entry(theirs.opencv_grouping, image, threshold), entry(ours.grouping, best), rounds=3)
    compare(f"Grouping {len(best):,} windows", *both)


def mean_shift(_: Inputs) -> None:
    """On one thread, with a sigma for each sample. scikit-learn has bin seeding and a flat radius of two sigmas."""
    comparison_heading("scikit-learn", note="Modes")
    for spread_out, dimensions in product((False, True), (3, 5)):
        peer = None
        for count in (1_000, 10_000, 100_000, 1_000_000):
            given = samples(count, dimensions, spread_out)
            own = entry(ours.mean_shift, *given)
            if peer and (peer.gave_up or peer.usual > PEER_PATIENCE / 5):  # it cannot finish ten times as much
                race(own, rounds=3)
                row(
                    _named(count, dimensions, spread_out),
                    "not run",
                    duration(own.usual),
                    "",
                    f"{own.megabytes:,.0f}",
                    f"{own.outcome:,}",
                )
                continue
            peer, _ = race(entry(theirs.mean_shift, given[0], patience=PEER_PATIENCE), own, rounds=3)
            modes = f"{peer.outcome:,} and {own.outcome:,}" if peer.outcome else f"{own.outcome:,}"
            compare(_named(count, dimensions, spread_out), peer, own, modes)


def _named(count: int, dimensions: int, spread_out: bool) -> str:
    return f"{count:,} {'spread out' if spread_out else 'clustered'}, {dimensions}-D"


def fusion(inputs: Inputs) -> None:
    """Pairing and 5-D grouping of the best real windows of each detector on a 1080p frame."""
    scene, image = (
        Scene().edit({"thresholds.body": -1.6, "thresholds.part": -1.6}),
        inputs.picture((1920, 1080), "crowd"),
    )
    found = Scanner(scene, (1920, 1080)).scan(image)

    def best(boxes: Detections, count: int) -> Detections:
        chosen = boxes[np.sort(np.argsort(-boxes.scores)[:count])]
        return chosen.replace(scores=chosen.scores + 1.6)

    cases = {
        f"{count:,} with {count:,}": (best(found.body, count), best(found.part, count))
        for count in (500, 5_000, 50_000)
    }
    body, part = cases["5,000 with 5,000"]
    cases["5,000 with 5,000 that lie apart"] = body, part.replace(xyxy=part.xyxy + [0, 2000] * 2)
    jitter = np.random.default_rng(0).normal(0, 0.5, (5_000, 2))[:, [0, 1, 0, 1]]
    pairs = run_blocks(replace(found, body=body, part=part), Scene(), device="cpu")[0].pairs
    one_body, one_part = body[pairs.body_rows[:1].repeat(5_000)], part[pairs.part_rows[:1].repeat(5_000)]
    cases["5,000 with 5,000 on one person"] = tuple(
        each.replace(xyxy=each.xyxy + jitter) for each in (one_body, one_part)
    )
    alone_heading("Pairs kept")
    for name, (body, part) in cases.items():
        windows = replace(found, body=body, part=part)
        pairs = len(run_blocks(windows, Scene(), device="cpu")[0].pairs.body_rows)
        alone(name, *race(entry(ours.fusion, windows)), f"{pairs:,}")


def gpu(inputs: Inputs) -> None:
    """Transfers included."""
    if (device := working_gpu()) is None:
        print("\nNot measured: this machine has no GPU on which the kernel runs.")
        return
    comparison_heading("CPU", device.name)
    given = samples(100_000, 5, spread_out=False)
    compare("100,000 5-D samples", *race(*(entry(ours.mean_shift, *given, name) for name in ("cpu", "opencl"))))
    scene = Scene.load(inputs.corridor_scene)
    with open_video(inputs.corridor) as video:
        scanner = Scanner(scene, video.size_wh)
        windows = Windows.concatenate([scanner.scan(frame.image, frame.index) for frame in video])
    compare(
        "The corridor in one call", *race(*(entry(ours.blocks, windows, scene, name) for name in ("cpu", "opencl")))
    )
