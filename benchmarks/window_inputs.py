"""Footage for the window's benchmark, made from one clip and already analysed.

Fifty frames are encoded once as H.264 with one key frame, and the packets are then repeated. They are scanned once too,
and their windows are stored again for each repeat, which is what scanning the repeats would give.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from scenetune.scene import Scene
from scenetune.video import open_video
from scenetune_resources import DEMO_SCENE

EXCERPT_FRAMES = 50


def as_it_is(images):
    return images


def emptied(images):
    """The site without its people, under a sensor's noise."""
    site, random = np.median(images[::5], axis=0), np.random.default_rng(0)
    return [(site + random.normal(0, 2, site.shape)).clip(0, 255).astype(np.uint8) for _ in images]


def crowded(images):
    """Nine copies of the middle of the frame, each at another moment."""
    height, width = images[0].shape[:2]
    middles = [image[height // 8 : 3 * height // 4, width // 6 :] for image in images]
    return [
        np.vstack(
            [
                np.hstack([middles[(at + 15 * row + 5 * column) % len(images)] for column in range(3)])
                for row in range(3)
            ]
        )
        for at in range(len(images))
    ]


def calibrated_scene():
    return Scene.load(DEMO_SCENE)


def default_scene(upscale=None):
    return Scene().edit({"scan.upscale": upscale})


@dataclass(frozen=True)
class Input:
    name: str
    size_wh: tuple[int, int]
    fps: int
    seconds: int
    scene: Callable[[], Scene] = default_scene
    content: Callable = as_it_is

    def paths(self, folder):
        return folder / f"{self.name}.mp4", folder / f"{self.name}.scene.json"

    def make(self, source, folder):
        clip, scene = self.paths(folder)
        if not clip.exists():
            excerpt = clip.with_suffix(".excerpt.mp4")
            self._encode(source, excerpt)
            self._repeat(excerpt, clip)
        self.scene().save(scene)
        analyse(clip, self.scene())

    def _encode(self, source, path):
        import av
        import cv2

        with open_video(source) as video, av.open(path, "w") as output:
            stream = output.add_stream("libx264", self.fps, {"crf": "28", "preset": "fast", "g": str(EXCERPT_FRAMES)})
            stream.codec_context.width, stream.codec_context.height = self.size_wh
            for image in self.content([video[number % len(video)].image for number in range(EXCERPT_FRAMES)]):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(image, self.size_wh), "bgr24")))
            output.mux(stream.encode())

    def _repeat(self, excerpt: Path, path: Path):
        import av

        stream = None
        with av.open(path, "w") as output:
            for first in range(0, self.seconds * self.fps, EXCERPT_FRAMES):
                with av.open(excerpt) as original:
                    stream = stream or output.add_stream_from_template(original.streams.video[0])
                    for packet in (each for each in original.demux() if each.dts is not None):
                        shift = round(Fraction(first, self.fps) / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)


def analyse(clip, scene):
    from scenetune.analysis.store import WindowStore
    from scenetune.pipeline import Scanner
    from scenetune.pipeline.windows import Windows

    with open_video(clip) as video:
        scanner = Scanner(scene, video.size_wh)
        store = WindowStore(video, scanner)
        if store.stored_mask().all():
            return
        scans = [scanner.scan(each.image, each.index) for each in video.frames(range(EXCERPT_FRAMES))]
        first = Windows.concatenate(scans)
        for start in range(0, len(video), EXCERPT_FRAMES):
            frames = range(start, start + EXCERPT_FRAMES)
            body, part = (boxes.replace(frames=boxes.frames + start) for boxes in (first.body, first.part))
            store.add(replace(first, frames=frames, times=video.times[start : frames.stop], body=body, part=part))
        store.flush()
