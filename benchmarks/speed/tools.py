"""Polygons, streaks, evaluation, label readers and video, beside the libraries that do the same. All on one thread."""

import numpy as np

import ours
import theirs
from inputs import EXCERPT_FRAMES, FRAME_WH, Inputs, rows_by_frame, walkers, with_polygons
from race import compare, comparison_heading, entry, race
from scenetune import Detections
from scenetune.pipeline.outside import BODY
from scenetune.pipeline.windows import Layout, Windows

FRAMES = 200


def polygons(_: Inputs) -> None:
    """The time is for one frame."""
    comparison_heading("supervision", note="Boxes inside")
    for count, people in ((1, 10), (8, 200)):
        scene, boxes = with_polygons(count), walkers(FRAMES, people)
        frames = [boxes.on_frame(frame) for frame in range(FRAMES)]
        outlines = [np.array(zone.points) * FRAME_WH for zone in scene.zones]
        peer, *ways = race(
            entry(theirs.polygons, outlines, [each.xyxy for each in frames], units=FRAMES),
            *(entry(ours.polygons, scene, FRAME_WH, batches, units=FRAMES) for batches in (frames, [boxes])),
            rounds=3,
        )
        for name, own in zip(("a frame a call", "a clip a call"), ways, strict=True):
            compare(
                f"{people} boxes in {count} polygon{'s' * (count > 1)}, {name}",
                peer,
                own,
                f"{peer.outcome:,} and {own.outcome:,}",
            )


def streaks(inputs: Inputs) -> None:
    """The time is for one frame. The peer is the faster of SORT and ByteTrack in supervision's `trackers`."""
    comparison_heading("trackers")
    layout = Layout(FRAME_WH, 1.0, 1.05, 0.0, BODY, None, outside=True)
    for people in (10, 200):
        boxes = walkers(FRAMES, people, noise=0.02)
        boxes = boxes.replace(descriptors=np.ones((len(boxes), 24), np.float32))
        windows = Windows(layout, range(FRAMES), np.arange(FRAMES) / 25, np.zeros((FRAMES, 2)), boxes, Detections())
        singly = [(windows.in_frames(range(at, at + 1)), boxes.on_frame(at)) for at in range(FRAMES)]
        rows = rows_by_frame(boxes)
        peers = [entry(theirs.tracker, name, rows, units=FRAMES) for name in ("SORTTracker", "ByteTrackTracker")]
        ways = {
            "a frame a call": entry(ours.streaks, singly, units=FRAMES),
            "a clip a call": entry(ours.streaks, [(windows, boxes)], units=FRAMES),
            "every block in `Pipeline.process`": entry(ours.given_boxes, inputs.picture(FRAME_WH), rows, units=FRAMES),
        }
        race(*peers, *ways.values(), rounds=3)
        for name, own in ways.items():
            compare(f"{people} people, {name}", min(peers, key=lambda peer: peer.usual), own)


def labels(inputs: Inputs) -> None:
    """Evaluation and COCO are beside pycocotools, MOTChallenge beside `trackers`, and the others beside supervision."""
    comparison_heading("Peer", note="AP or boxes")
    for frames, people in ((100, 10), (2000, 50)):
        folder = inputs.label_files(frames, people)
        images, coco, mot = (str(folder / name) for name in ("images", "coco.json", "gt.txt"))
        pairs = {
            "Evaluating": (
                entry(theirs.coco_evaluation, coco, str(folder / "results.json")),
                entry(ours.evaluation, mot, folder / "results.txt"),
            ),
            "Reading COCO": (entry(theirs.read_coco, coco), entry(ours.read_labels, coco)),
            "Reading MOTChallenge": (entry(theirs.read_mot, mot), entry(ours.read_labels, mot)),
            "Reading YOLO": (
                entry(theirs.read_dataset, "yolo", images, str(folder / "labels"), str(folder / "data.yaml")),
                entry(ours.read_stills, folder / "labels"),
            ),
            "Reading Pascal VOC": (
                entry(theirs.read_dataset, "pascal_voc", images, str(folder / "voc")),
                entry(ours.read_stills, folder / "voc"),
            ),
        }
        for name, (peer, own) in pairs.items():
            compare(
                f"{name}, {frames * people:,} boxes", *race(peer, own, rounds=3), f"{peer.outcome} and {own.outcome}"
            )


def video(inputs: Inputs) -> None:
    """H.264 to BGR. The time is for one frame."""
    comparison_heading("PyAV", note="Same pictures")
    for size, repeats, length in (
        ((384, 288), 900, "an hour"),
        ((1920, 1080), 15, "a minute"),
        ((3840, 2160), 15, "a minute"),
    ):
        name, short = f"{size[0]}x{size[1]}", str(inputs.clip(size))
        peer, own = race(*(entry(side.decode, short, units=EXCERPT_FRAMES) for side in (theirs, ours)), rounds=3)
        compare(f"Reading in order, {name}", peer, own, "")
        numbers = np.random.default_rng(0).integers(repeats * EXCERPT_FRAMES, size=10).tolist()
        clip = str(inputs.clip(size, repeats=repeats))
        peer, own = race(*(entry(side.seek, clip, numbers, units=len(numbers)) for side in (theirs, ours)), rounds=3)
        compare(f"Seeking in {length} of {name}", peer, own, "yes" if peer.outcome == own.outcome else "no")
