"""What the races run on: the real footage in DATA, and inputs that are made from it or from a seed."""

import json
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path

import av
import cv2
import numpy as np

import theirs
from race import entry, race
from scenetune import Detections, Scene, open_video
from scenetune.arrays import Floats, Image, Size
from scenetune.calibrate import calibrate

FPS, EXCERPT_FRAMES = 25, 100
FRAME_WH = (1920, 1080)  # of the made boxes


@dataclass(frozen=True)
class Inputs:
    data: Path
    scratch: Path

    @property
    def corridor(self) -> Path:
        return self.data / "caviar" / "OneLeaveShop1cor.mpg"

    @cached_property
    def corridor_scene(self) -> Path:
        path = self.scratch / "corridor.scene.json"
        if not path.exists():
            with open_video(self.corridor) as video:
                calibrate(video).scene.save(path)
        return path

    @cached_property
    def people_model(self) -> str:
        """OpenCV's own weights."""
        race(entry(theirs.save_people_model, str(self.scratch / "people.yml")), rounds=0)
        return str(self.scratch / "people.yml")

    @cached_property
    def _campus(self) -> list[Image]:
        with open_video(self.data / "pets09-s2l1" / "vtest.avi") as video:
            return [frame.image for frame in video.frames(range(600, 600 + EXCERPT_FRAMES))]

    @cached_property
    def _empty_campus(self) -> Image:
        return np.median(self._campus[::10], axis=0).astype(np.uint8)

    def picture(self, size_wh: Size, kind: str = "walkers", number: int = 0) -> Image:
        """`kind` is walkers, empty, or crowd: the busy middle of the view, twelve times over at other moments."""
        if kind == "empty":
            noise = np.random.default_rng(number).integers(0, 4, self._empty_campus.shape, np.uint8)
            return cv2.resize(cv2.add(self._empty_campus, noise), size_wh)
        if kind == "walkers":
            return cv2.resize(self._campus[number], size_wh)
        tiles = [self._campus[(number + 8 * at) % EXCERPT_FRAMES][130:400, 250:730] for at in range(12)]
        return cv2.resize(np.vstack([np.hstack(tiles[at : at + 3]) for at in range(0, 12, 3)]), size_wh)

    def clip(self, size_wh: Size, kind: str = "walkers", repeats: int = 1) -> Path:
        """H.264 with a key frame every 50. Its four seconds are encoded once, and the packets repeated."""
        path = self.scratch / f"{kind}-{size_wh[0]}x{size_wh[1]}-{repeats}.mp4"
        if path.exists():
            return path
        excerpt = repeats > 1 and self.clip(size_wh, kind)
        with av.open(path, "w") as output:
            if excerpt:
                _repeat(excerpt, repeats, output)
                return path
            stream = output.add_stream("libx264", FPS, {"crf": "25", "preset": "veryfast", "g": "50"})
            stream.codec_context.width, stream.codec_context.height = size_wh
            for number in range(EXCERPT_FRAMES):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(self.picture(size_wh, kind, number), "bgr24")))
            output.mux(stream.encode())
        return path

    def label_files(self, frames: int, people: int) -> Path:
        """A folder with the same boxes in several formats, pictures for them, and a detector's results."""
        folder = self.scratch / f"labels-{frames}-{people}"
        if not folder.exists():
            _write_labels(folder, walkers(frames, people), walkers(frames, people, noise=0.06))
        return folder


def _repeat(excerpt: Path, repeats: int, output: av.container.OutputContainer) -> None:
    for repeat in range(repeats):
        with av.open(excerpt) as original:
            stream = output.streams[0] if repeat else output.add_stream_from_template(original.streams.video[0])
            for packet in (each for each in original.demux() if each.dts is not None):
                shift = round(Fraction(repeat * EXCERPT_FRAMES, FPS) / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                output.mux(packet)


def samples(count: int, dimensions: int, spread_out: bool) -> tuple[Floats, Floats, Floats]:
    """Points, weights and sigmas near 1: twenty tight clusters, or ten points for each cube of four sigmas a side."""
    random = np.random.default_rng([count, dimensions])
    if spread_out:
        points = random.uniform(0, 4 * (count / 10) ** (1 / dimensions), (count, dimensions))
    else:
        centres = random.uniform(0, 100, (20, dimensions))
        points = centres[random.integers(20, size=count)] + random.normal(0, 0.7, (count, dimensions))
    return points, random.uniform(0.1, 2, count), random.uniform(0.8, 1.25, points.shape)


@cache
def walkers(frames: int, people: int, noise: float = 0.0) -> Detections:
    """People who walk to and fro across a 1080p frame. `noise` is a share of their height."""
    random = np.random.default_rng(people)
    phases, speeds = random.uniform(0, 7, (people, 2)), random.uniform(0.001, 0.005, (people, 2))
    centres = (0.5 + 0.42 * np.sin(phases + speeds * np.arange(frames)[:, None, None])).reshape(-1, 2) * FRAME_WH
    heights = 60 + 0.1 * centres[:, 1]
    centres += noise * heights[:, None] * random.normal(size=centres.shape)
    numbers = {"frames": np.arange(frames).repeat(people), "ids": np.tile(np.arange(people) + 1, frames)}
    return Detections.from_centres(
        centres, 0.4 * heights, heights, scores=random.uniform(0.7, 1, len(heights)), **numbers
    )


def rows_by_frame(boxes: Detections) -> list[Floats]:
    return np.split(np.column_stack([boxes.xyxy, boxes.scores]), np.flatnonzero(np.diff(boxes.frames)) + 1)


def with_polygons(count: int) -> Scene:
    """Stars of twelve corners."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    star = np.column_stack([np.cos(turns), np.sin(turns)]) * np.tile([0.15, 0.08], 6)[:, None]
    centres = np.random.default_rng(count).uniform(0.15, 0.85, (count, 2))
    return Scene().edit(
        {"zones": [{"name": str(at), "points": (star + centre).tolist()} for at, centre in enumerate(centres)]}
    )


def _write_labels(folder: Path, truth: Detections, found: Detections) -> None:
    def coco(boxes: Detections) -> list[dict[str, object]]:
        sides = np.column_stack([boxes.xyxy[:, :2], boxes.widths, boxes.heights]).astype(float).round(2).tolist()
        pairs = zip(boxes.frames.tolist(), sides, strict=True)
        return [{"image_id": frame, "category_id": 1, "bbox": bbox} for frame, bbox in pairs]

    for name in ("images", "labels", "voc"):
        (folder / name).mkdir(parents=True)
    (width, height), names = FRAME_WH, [f"{frame:06}" for frame in range(truth.frames[-1] + 1)]
    jpeg = cv2.imencode(".jpg", np.zeros((height, width), np.uint8))[1].tobytes()
    for name, rows in zip(names, rows_by_frame(truth), strict=True):
        (folder / "images" / f"{name}.jpg").write_bytes(jpeg)
        shares = np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]]) / np.tile(FRAME_WH, 2)
        np.savetxt(folder / "labels" / f"{name}.txt", shares, "0 %.6f %.6f %.6f %.6f")
        edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        box = f"<object><name>person</name><bndbox>{edges}</bndbox></object>"
        (folder / "voc" / f"{name}.xml").write_text(
            f"<annotation><filename>{name}.jpg</filename><size><width>{width}</width><height>{height}</height></size>"
            + "".join(box.format(*corners) for corners in rows.astype(int).tolist())
            + "</annotation>"
        )
    (folder / "data.yaml").write_text("names: [person]\n")
    images = [{"id": at, "file_name": f"{name}.jpg", "width": width, "height": height} for at, name in enumerate(names)]
    labels = [
        each | {"id": at + 1, "iscrowd": 0, "area": each["bbox"][2] * each["bbox"][3]}
        for at, each in enumerate(coco(truth))
    ]
    document = {"info": {}, "images": images, "annotations": labels, "categories": [{"id": 1, "name": "person"}]}
    (folder / "coco.json").write_text(json.dumps(document))
    scored = [each | {"score": score} for each, score in zip(coco(found), found.scores.tolist(), strict=True)]
    (folder / "results.json").write_text(json.dumps(scored))
    for name, boxes in (("gt.txt", truth), ("results.txt", found)):
        table = [boxes.frames + 1, boxes.ids, *(boxes.xyxy[:, :2].T + 1), boxes.widths, boxes.heights]
        scores = np.ones(len(boxes)) if boxes is truth else boxes.scores
        np.savetxt(folder / name, np.column_stack([*table, scores]), "%d,%d,%.2f,%.2f,%.2f,%.2f,%g,1,1")
