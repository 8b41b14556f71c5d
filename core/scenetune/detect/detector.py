"""A model, ready to use on images."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from scenetune.arrays import Image, Size
from scenetune.detect.model import Model, Search
from scenetune.detect.opencv_file import from_opencv
from scenetune.detect.pictures import star_picture
from scenetune.detect.pyramid import checked_image
from scenetune.detect.scan import Task, levels_for, plan
from scenetune.detect.scheme import Scheme, scheme_for
from scenetune.detect.steps import SteppedScan
from scenetune.detect.suppression import suppress
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath, read_bytes
from scenetune_resources import bundled_models

LOWEST_SCORE = -1.0  # the margin that training aims for; few true objects score lower


@lru_cache(maxsize=16)
def whole_plan(
    model: Model, size_wh: Size, upscale: float, scale_step: float, overhang: int, scheme: Scheme
) -> list[Task]:
    return plan([model], levels_for([model], size_wh, upscale, scale_step, overhang), None, scheme)


@dataclass(frozen=True)
class Detector:
    model: Model

    @classmethod
    def load(cls, name: StrPath) -> Self:
        """From a bundled name, a model file or an OpenCV HOG file."""
        bundled = bundled_models()
        path = bundled.get(str(name), Path(name))
        choices = f"Give a model file, an OpenCV HOG file or a bundled name ({', '.join(bundled)})."
        if not path.is_file():
            raise ScenetuneError(f"The model {name} does not exist. {choices}")
        data = read_bytes(path, "model")
        try:
            return cls(Model.from_npz(data) if data.startswith(b"PK") else from_opencv(data, path))
        except ValidationError as error:
            raise ScenetuneError(f"The model {name} cannot be used. {describe(error)} {choices}") from error
        except ValueError as error:
            raise ScenetuneError(f"The model {name} cannot be used: {str(error).strip('.')}. {choices}") from error

    def windows(
        self,
        image: Image,
        scale_step: float = 1.05,
        min_score: float = 0.0,
        pyramid: str | Scheme = "exact",
        *,
        upscale: float = 1.0,
        overhang: int = 0,
    ) -> Detections:
        """Every window that scores above `min_score`: ungrouped, with its padding and its raw score."""
        return self.stepped(image, scale_step, min_score, pyramid, upscale=upscale, overhang=overhang).finish()[0]

    def stepped(
        self,
        image: Image,
        scale_step: float = 1.05,
        min_score: float = 0.0,
        pyramid: str | Scheme = "exact",
        *,
        upscale: float = 1.0,
        overhang: int = 0,
    ) -> SteppedScan:
        """The work of `windows`, not yet begun, for a caller that has other things to do between its steps."""
        image = checked_image(image)
        size_wh = image.shape[1], image.shape[0]
        tasks = whole_plan(self.model, size_wh, upscale, scale_step, overhang, scheme_for(pyramid))
        return SteppedScan(image, tasks, 1, min_score)

    @property
    def search(self) -> Search:
        return self.model.description.search or Search()

    def objects(self, image: Image, min_score: float | None = None, pyramid: str | Scheme | None = None) -> Detections:
        """One box an object, best first, with raw scores. What is not given is as training chose it."""
        search = self.search
        min_score = search.threshold if min_score is None else min_score
        windows = self.windows(
            image,
            search.scale_step,
            min(min_score, LOWEST_SCORE),
            pyramid or search.scheme,
            upscale=search.upscale_at(len(checked_image(image))),
            overhang=search.overhang,
        )
        return suppress(self.model.geometry.objects(windows.xyxy), windows.scores, search, min_score)

    def weight_picture(self, block_pixels: int = 24) -> Image:
        """The edges that the model rewards: a star for each block, brighter where the weight is higher."""
        return star_picture(self.model.description.hog, self.model.weights, block_pixels)
