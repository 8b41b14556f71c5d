"""The pipeline one frame at a time."""

from dataclasses import dataclass, replace

import numpy as np

from scenetune.arrays import Image
from scenetune.detect.pyramid import checked_image
from scenetune.detections import Detections
from scenetune.meanshift import check_device
from scenetune.pipeline.blocks import run_blocks
from scenetune.pipeline.scanner import Scanner, load_detectors, without_unused_part
from scenetune.pipeline.streaks import StreakState
from scenetune.pipeline.trace import Trace
from scenetune.scene import Scene


@dataclass(frozen=True)
class Result:
    detections: Detections
    timings: dict[str, float]  # seconds, by block
    trace: Trace  # what every block kept and dropped


class Pipeline:
    """Runs a scene on one camera's frames, in order. It never looks ahead."""

    def __init__(self, scene: Scene | None = None, device: str = "auto") -> None:
        check_device(device)
        self._scene = without_unused_part(scene or Scene())
        self._device = device
        self._detectors = load_detectors(self._scene)
        self._scanner: Scanner | None = None
        self.reset()

    def reset(self) -> None:
        """Forget the streaks and count frames from 0 again."""
        self._state = StreakState()
        self._frame = 0

    def process(self, image: Image, time: float | None = None) -> Result:
        """`image` is BGR or grey. With `time` in seconds, a long pause between frames ends the streaks."""
        image = checked_image(image)
        size_wh = (image.shape[1], image.shape[0])
        if self._scanner is None or self._scanner.layout.size_wh != size_wh:
            self._scanner = Scanner(self._scene, size_wh, self._detectors)
            self._state = StreakState(next_id=self._state.next_id)
        windows = self._scanner.scan(image, self._frame, time)
        trace, self._state = run_blocks(windows, self._scene, self._state, self._device, lambda _: image)
        self._frame += 1
        return Result(trace.detections, trace.timings, trace)


def warm_up() -> None:
    """Compile the kernels that the default scene uses, or load them from disk."""
    noise = np.random.default_rng(0).integers(0, 256, (136, 104, 3), np.uint8)
    low = {"thresholds.body": -3, "thresholds.part": -3, "fusion.stand_in_score": -3, "scan.upscale": 2}
    scene = Scene().edit(low)
    windows = Scanner(scene, (104, 136)).scan(noise)
    # Noise scores too low for any threshold.
    raised = {role: getattr(windows, role).replace(scores=1.0) for role in ("body", "part")}
    run_blocks(replace(windows, **raised), scene, device="cpu")
