"""A model, ready to use on images."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import ValidationError

from scenetune.arrays import Image, Size
from scenetune.detect.model import Model
from scenetune.detect.opencv_file import from_opencv
from scenetune.detect.pyramid import checked_image
from scenetune.detect.scan import Task, levels_for, plan, scan
from scenetune.detections import Detections
from scenetune.errors import ScenetuneError, describe
from scenetune.files import StrPath, read_bytes
from scenetune_resources import bundled_models


@lru_cache(maxsize=8)
def _whole_plan(model: Model, size_wh: Size, upscale: float, scale_step: float, overhang: int) -> list[Task]:
    return plan([model], levels_for([model], size_wh, upscale, scale_step, overhang))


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
        pyramid: Literal["exact"] = "exact",
        *,
        upscale: float = 1.0,
        overhang: int = 0,
    ) -> Detections:
        """Every window that scores above `min_score`: ungrouped, with its padding and its raw score."""
        if pyramid != "exact":
            raise ScenetuneError(f'pyramid must be "exact", not {pyramid!r}.')
        image = checked_image(image)
        tasks = _whole_plan(self.model, (image.shape[1], image.shape[0]), upscale, scale_step, overhang)
        return scan(image, tasks, 1, min_score)[0]

    def weight_picture(self, block_pixels: int = 24) -> Image:
        """The edges that the model rewards: a star for each block, brighter where the weight is higher."""
        hog = self.model.description.hog
        rows, columns, _ = self.model.weights.shape
        rewards = self.model.weights.reshape(rows, columns, -1, hog.bins).mean(axis=2).clip(0)
        strokes = np.zeros((hog.bins, block_pixels, block_pixels), np.uint8)
        centre = np.full(2, (block_pixels - 1) / 2)
        for number, stroke in enumerate(strokes):
            gradient = (number + 0.5) / hog.bins * np.pi * (2 if hog.signed else 1)
            along_edge = np.array([-np.sin(gradient), np.cos(gradient)]) * centre
            start, end = (np.rint(centre + side * along_edge).astype(int).tolist() for side in (-1, 1))
            cv2.line(stroke, start, end, (255,), 1, cv2.LINE_AA)
        stars = (rewards[..., None, None] * strokes).max(axis=2) / max(rewards.max(), 1e-12)
        picture: Image = stars.transpose(0, 2, 1, 3).reshape(rows * block_pixels, -1).astype(np.uint8)
        return picture
