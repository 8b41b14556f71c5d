"""The pipeline one frame at a time."""

from dataclasses import dataclass
from time import perf_counter

from scenetune.arrays import Image
from scenetune.classes import Kind
from scenetune.detect.adaptive import PACES, Governor, Pace
from scenetune.detect.pyramid import checked_image
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError
from scenetune.meanshift import check_device
from scenetune.pipeline.blocks import run_blocks
from scenetune.pipeline.outside import OutsideScanner
from scenetune.pipeline.scanner import Scanner, without_unused_part
from scenetune.pipeline.sources import GivenBoxes, model_source, scanner_for
from scenetune.pipeline.streaks import StreakState
from scenetune.pipeline.trace import Trace
from scenetune.pipeline.windows import Layout
from scenetune.scene import Scene
from scenetune.yolo import is_onnx


@dataclass(frozen=True)
class Result:
    detections: Detections
    timings: dict[str, float]  # seconds, by block
    trace: Trace  # what every block kept and dropped
    pace: Pace | None = None  # under a time budget, how this frame was scanned


class Pipeline:
    """Runs a scene on one camera's frames, in order. It never looks ahead."""

    def __init__(self, scene: Scene | None = None, device: str = "auto", budget: float | None = None) -> None:
        """With a `budget` in seconds a frame, it chooses among `PACES` by itself, so results depend on the machine."""
        check_device(device)
        self._scene = without_unused_part(scene or Scene())
        self._device = device
        self._governor = None if budget is None else Governor(budget, PACES)
        self._scanners: dict[Pace | None, Scanner | OutsideScanner] = {}
        self._classes: set[Kind] = set()
        self._layout: Layout | None = None
        self.reset()

    def reset(self) -> None:
        """Forget the streaks and count frames from 0 again."""
        self._state = StreakState()
        self._frame = 0

    def end_streaks(self) -> None:
        """Call it after a break in the footage. No id is used again."""
        self._state = StreakState(next_id=self._state.next_id)

    def process(
        self, image: Image, time: float | None = None, detections: object = None, parts: object = None
    ) -> Result:
        """`image` is BGR or grey. With `time` in seconds, a long pause between frames ends the streaks.

        `detections` are another detector's boxes for this frame, in place of the scan: `Detections`, rows of left,
        top, right, bottom, score and perhaps class, or an object with `xyxy` and `confidence` or `scores`. `parts`
        are a second detector's, for fusion.
        """
        image = checked_image(image)
        size_wh = (image.shape[1], image.shape[0])
        pace = None
        if detections is not None:
            given = GivenBoxes.of(detections, parts, self._scene.outside, self._classes)
            scanner: Scanner | OutsideScanner = OutsideScanner(self._scene, size_wh, given)
        elif parts is not None:
            raise ScenetuneError("parts= goes with detections=. Give both; an empty list stands for no boxes.")
        else:
            pace = self._governor.pace if self._governor and not is_onnx(self._scene.scan.body_model) else None
            if pace not in self._scanners or self._scanners[pace].layout.size_wh != size_wh:
                scene = at_pace(self._scene, pace) if pace else self._scene
                self._scanners[pace] = scanner_for(scene, size_wh, model_source(scene))
            scanner = self._scanners[pace]
        if self._layout and (self._layout.size_wh, self._layout.outside) != (size_wh, scanner.layout.outside):
            self.end_streaks()
        self._layout = scanner.layout
        started = perf_counter()
        windows = scanner.scan(image, self._frame, time)
        trace, self._state = run_blocks(windows, self._scene, self._state, self._device, lambda _: image)
        if self._governor and pace and self._frame % pace.every == 0:
            self._governor.record((perf_counter() - started) / pace.every)
        self._frame += 1
        return Result(trace.detections, trace.timings, trace, pace)


def at_pace(scene: Scene, pace: Pace) -> Scene:
    """The scene at one place on the trade-off between speed and accuracy."""
    return scene.edit({"scan.pyramid": pace.pyramid, "scan.every": pace.every})
