"""The exact scan beside OpenCV 4's detectMultiScale, with OpenCV's own weights, on equal threads."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import typer

import scenetune
from peers import in_peer, peer_python, seconds
from scenetune_resources import DEMO_CLIP

ROUNDS = 3


def save_people_model(path: str) -> None:
    import cv2

    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    hog.save(path, "people")


def time_opencv(model: str, image: Any, threads: int) -> tuple[list[float], int, Any]:
    import cv2

    cv2.setNumThreads(threads)
    hog = cv2.HOGDescriptor(model)
    count = len(hog.detectMultiScale(image, 0, (8, 8), scale=1.05, groupThreshold=0)[0])
    times = seconds(lambda: hog.detectMultiScale(image, 0, (8, 8), scale=1.05, groupThreshold=0), 2)
    return times, count, hog.detect(image, -1000, (8, 8))[1].ravel()


def main(clip: Path = DEMO_CLIP, peers: Path | None = None) -> None:
    """--peers is a Python that has OpenCV 4; without it one is installed."""
    python, frame = peers or peer_python(), scenetune.open_video(clip)[0].image
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder) / "people.yml")
        in_peer(python, save_people_model, model)
        detector = scenetune.Detector.load(model)
        print("| Size | Threads | OpenCV | Scenetune | Ratio (range) | Windows | Mean score difference |")
        print("|---|---|---|---|---|---|---|")
        for size in ((640, 480), (1600, 1200)):
            image = cv2.resize(frame, size)
            for threads in (1, 2):
                scenetune.set_threads(threads)
                found, theirs, ours = detector.windows(image), [], []
                for _ in range(ROUNDS):  # in turns, so that both meet the same load
                    times, count, scores = in_peer(python, time_opencv, model, image, threads)
                    theirs.append(median(times))
                    ours.append(median(seconds(partial(detector.windows, image), 5)))
                ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
                difference = abs(detector.windows(image, 1000, -1000).scores - scores).mean()
                print(
                    f"| {size[0]}x{size[1]} | {threads} | {median(theirs) * 1e3:.0f} ms | {median(ours) * 1e3:.1f} ms "
                    f"| {median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f}) "
                    f"| {count} and {len(found)} | {difference:.4f} |",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
