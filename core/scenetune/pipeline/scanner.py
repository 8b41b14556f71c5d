"""The only blocks that read pixels: preprocessing and the detectors."""

import hashlib
import math
from functools import partial
from time import perf_counter

import numpy as np

from scenetune.arrays import Floats, Image, Mask, Size
from scenetune.cadence import Cadence
from scenetune.detect.detector import Detector
from scenetune.detect.geometry import Box
from scenetune.detect.model import Model
from scenetune.detect.pictures import star_picture
from scenetune.detect.pyramid import checked_image
from scenetune.detect.scan import levels_for, plan
from scenetune.detect.scheme import SCHEMES
from scenetune.detect.steps import LevelTime, SteppedScan, values_of
from scenetune.errors import ScenetuneError
from scenetune.pipeline.describer import Describer
from scenetune.pipeline.preprocess import preprocess
from scenetune.pipeline.sanity import region_in_use
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene
from scenetune.scene.perspective import Region

REVISION = 3  # part of the key; raise it when the same settings give other windows or descriptors
FLOOR = -0.8  # leaves some hundreds of windows a frame: cheap to store, and enough to tune from
FLOOR_STEP = 0.2

PAPER_PIXELS = 1600 * 1200
MAX_UPSCALE = 5.0  # enlarging further shows nothing new


def automatic_upscale(size_wh: Size) -> float:
    """Bring the frame to the paper's 1600x1200 by area, or to twice that where it would otherwise hardly grow."""
    to_paper = math.sqrt(PAPER_PIXELS / max(1, size_wh[0] * size_wh[1]))
    return min(MAX_UPSCALE, max(to_paper, min(4 / 3, to_paper * math.sqrt(2))))


def upscale_for(scene: Scene, size_wh: Size, model: Model | None = None) -> float:
    """A camera's substream is enlarged more than its main stream, so that both find the same objects."""
    reference = scene.reference_size or size_wh
    trained = model and model.description.search and model.description.search.upscale_at(reference[1])
    return (scene.scan.upscale or trained or automatic_upscale(reference)) * reference[1] / max(1, size_wh[1])


def without_unused_part(scene: Scene) -> Scene:
    """The same results without scanning for parts, where fusion is off."""
    return scene if scene.fusion.enabled else scene.edit({"scan.part_model": None})


def load_detectors(scene: Scene) -> list[Detector]:
    """The body detector, then the part detector if there is one."""
    names = [scene.scan.body_model, *filter(None, [scene.scan.part_model])]
    return [Detector.load(name) for name in names]


class Scanner:
    """Finds a scene's raw windows on frames of one size. Scanners with equal keys find equal windows."""

    def __init__(self, scene: Scene, size_wh: Size, detectors: list[Detector] | None = None) -> None:
        self.detectors = detectors or load_detectors(scene)
        self._models = [detector.model for detector in self.detectors]
        self._preprocessing = scene.scan.preprocessing
        upscale, step = upscale_for(scene, size_wh, self._models[0]), scene.scan.scale_step
        levels = levels_for(self._models, size_wh, upscale, step, scene.scan.overhang)
        region = region_in_use(scene)
        wanted = partial(_in_region, region, size_wh) if region else None
        scheme = SCHEMES[scene.scan.pyramid].model_copy(update={"up_to": scene.scan.approximate_up_to})
        self._tasks = plan(self._models, levels, wanted, scheme)
        self._describer = Describer(scene.reference_picture)
        part = self._models[1].geometry if len(self._models) > 1 else None
        body, step = self._models[0].geometry, step**scheme.thinning
        self.layout = Layout(size_wh, upscale, step, _floor(scene), body, part, cadence=Cadence(scene.scan.every))
        settings = scene.scan.model_dump(exclude={"body_model", "part_model", "upscale", "region"})
        deciding = (
            REVISION,
            self.layout,
            settings,
            region,
            scene.reference_picture,
            [model.fingerprint for model in self._models],
        )
        self.key = hashlib.sha256(repr(deciding).encode()).hexdigest()[:32]

    @property
    def work(self) -> int:
        """How many blocks of features one frame needs. The time is in proportion."""
        return sum(task.size for task in self._tasks)

    @property
    def level_numbers(self) -> list[int]:
        """The levels of the pyramid that are scanned. Level 0 finds the smallest objects."""
        return sorted({task.level.number for task in self._tasks})

    def level_times(self, image: Image) -> list[LevelTime]:
        """What each level takes on this frame, on one thread."""
        steps = SteppedScan(self._filtered(image), self._tasks, len(self._models), self.layout.floor)
        steps.advance(math.inf)
        return steps.level_times()

    def feature_picture(self, image: Image, level: int, block_pixels: int = 12) -> tuple[Image, Box]:
        """One of `level_numbers` as the detector sees it, and the part of the frame that the picture shows."""
        task = next((task for task in self._tasks if task.level.number == level), None)
        if task is None:
            raise ScenetuneError(f"Level {level} is not scanned. Choose one of {self.level_numbers}.")
        hog = task.map.area.hog
        features = task.features(values_of(self._filtered(image), [task]))[..., : len(task.columns)]
        (left, right), (top, bottom) = (
            task.level.to_source(axis, (np.array([blocks.start, blocks.stop]) - 0.5) * hog.stride[axis] + half).tolist()
            for axis, blocks, half in ((0, task.columns, hog.block[0] / 2), (1, task.rows, hog.block[1] / 2))
        )
        return star_picture(hog, features.transpose(0, 2, 1), block_pixels), (left, top, right, bottom)

    def _filtered(self, image: Image) -> Image:
        return preprocess(checked_image(image), self._preprocessing)

    def scan(self, image: Image, frame: int = 0, time: float | None = None) -> Windows:
        """A frame that `scan.every` skips has no windows."""
        image = checked_image(image)
        if (image.shape[1], image.shape[0]) != self.layout.size_wh:
            raise ScenetuneError(f"Frame {frame} has size {image.shape[1::-1]}, not {self.layout.size_wh}.")
        started = perf_counter()
        tasks = [] if frame % self.layout.cadence.every else self._tasks
        filtered = self._filtered(image) if tasks else image
        preprocessed = perf_counter()
        found = SteppedScan(filtered, tasks, len(self._models), self.layout.floor).finish()
        found = self._describer.described(image, frame, found, [model.geometry for model in self._models])
        return Windows(
            self.layout,
            range(frame, frame + 1),
            np.array([np.nan if time is None else time], np.float64),
            np.array([[preprocessed - started, perf_counter() - preprocessed]]),
            found[0],
            found[1] if len(found) > 1 else found[0][:0],
        )


def _in_region(region: Region, size_wh: Size, model: Model, x: Floats, y: Floats, window_height: float) -> Mask:
    """A part is sought where the whole object that it implies could stand."""
    (width, height), (left, top, right, bottom) = model.geometry.window_wh, model.geometry.whole_box
    scale = window_height / height
    middle, foot = x + scale * (left + right - width) / 2, y + scale * (bottom - height / 2)
    return region.holds(middle / size_wh[0], foot / size_wh[1], scale * (bottom - top) / size_wh[1])


def _floor(scene: Scene) -> float:
    """It falls in steps, so that dragging a threshold downwards scans again only now and then."""
    lowest = min(scene.thresholds.body, scene.thresholds.part) if scene.thresholds.enabled else FLOOR
    return round(FLOOR - FLOOR_STEP * max(0, math.ceil(round((FLOOR - lowest) / FLOOR_STEP, 9))), 6)
