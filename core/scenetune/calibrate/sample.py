"""The frames that calibration looks at: a few short bursts, so that a long clip takes no longer than a short one."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenetune.arrays import Floats, Image, Ints
from scenetune.cadence import EVERY_FRAME, Cadence
from scenetune.pipeline import Scanner, run_blocks
from scenetune.pipeline.outside import BoxSource, OutsideScanner
from scenetune.pipeline.sources import scanner_for
from scenetune.pipeline.trace import Trace
from scenetune.pipeline.windows import Windows
from scenetune.progress import Progress
from scenetune.scene import Scene
from scenetune.threads import stream_threaded, thread_count
from scenetune.video import Video

BURST_RATE = 7.0  # frames a second at least; enough to follow a walker
BURST_FRAMES = 18
PAUSE = 1e5  # seconds between bursts, which ends every streak


def cadence_of(source: BoxSource | None) -> Cadence:
    return source.cadence if source else EVERY_FRAME


@dataclass(frozen=True)
class Sample:
    """Its frames are numbered from 0 without gaps; `source_frames` gives the clip's numbers."""

    video: Video
    bursts: tuple[range, ...]
    source: BoxSource | None = None  # another detector, in place of the scene's own

    @classmethod
    def spread(cls, video: Video, frames: range, count: int, source: BoxSource | None) -> Self:
        """About `count` frames, spread over the whole stretch."""
        frames = cadence_of(source).among(frames) or frames
        step = max(1, min(int(video.fps / frames.step / BURST_RATE + 0.25), -(-len(frames) // count)))
        thinned = frames[::step]
        if len(thinned) <= count:
            return cls(video, (thinned,), source)
        starts = np.linspace(0, len(thinned) - BURST_FRAMES, max(1, count // BURST_FRAMES)).astype(int)
        return cls(video, tuple(thinned[start : start + BURST_FRAMES] for start in starts), source)

    def __len__(self) -> int:
        return sum(map(len, self.bursts))

    @property
    def source_frames(self) -> Ints:
        return np.concatenate(self.bursts)

    @property
    def rate(self) -> float:
        """Sampled frames a second within a burst."""
        return self.video.fps / self.bursts[0].step

    @property
    def times(self) -> Floats:
        pauses = np.repeat(np.arange(len(self.bursts)) * PAUSE, [len(burst) for burst in self.bursts])
        return np.asarray(self.video.times[self.source_frames] + pauses)

    def each[Outcome](self, work: Callable[[int, Image], Outcome], stage: str, progress: Progress) -> list[Outcome]:
        """Call `work` on every frame, over the threads. Only a few frames are in memory at once."""
        outcomes: list[Outcome] = []
        progress(stage, 0)
        with closing(
            stream_threaded(lambda frame: work(*frame), enumerate(self._images()), 2 * thread_count())
        ) as done:
            for outcome in done:
                outcomes.append(outcome)
                progress(stage, len(outcomes) / len(self))
        return outcomes

    def scanner(self, scene: Scene) -> Scanner | OutsideScanner:
        return scanner_for(scene.edit({"scan.every": 1}), self.video.size_wh, self.source)

    def scan(self, scene: Scene, stage: str, progress: Progress) -> Windows:
        scanner, times, source_frames = self.scanner(scene), self.times, self.source_frames.tolist()
        layout = replace(scanner.layout, cadence=EVERY_FRAME)  # it holds only frames that the detector looked at

        def scan(at: int, image: Image) -> Windows:
            found = scanner.scan(image, source_frames[at], times[at])
            renumbered = {role: getattr(found, role).replace(frames=at) for role in ("body", "part")}
            return replace(found, layout=layout, frames=range(at, at + 1), **renumbered)

        return Windows.concatenate(self.each(scan, stage, progress))

    def trace(self, windows: Windows, scene: Scene) -> Trace:
        if scene.streaks.frame_rate is None:  # its settings count the clip's frames, of which the sample skips some
            scene = scene.edit({"streaks.frame_rate": min(max(self.video.fps, 0.01), 1000)})
        if scene.streaks.descriptor == "colour-256":  # it would read every frame again for each trial
            scene = scene.edit({"streaks.descriptor": "colour"})
        return run_blocks(windows, scene, device="cpu")[0]

    def _images(self) -> Iterator[Image]:
        for burst in self.bursts:
            for frame in self.video.frames(burst):
                yield frame.image
