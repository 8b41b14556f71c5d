"""A trained linear model, and its file."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Final, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from scenetune.arrays import Floats
from scenetune.detect.correlate import Filter, prepared
from scenetune.detect.fhog import Fhog
from scenetune.detect.geometry import Box, Geometry
from scenetune.detect.hog import Hog
from scenetune.detect.scheme import Scheme
from scenetune.files import StrPath, replacing

FORMAT_VERSION: Final = 1
MAX_UNPACKED_BYTES = 64 * 2**20

Side = Annotated[int, Field(ge=2, le=2048)]


Features = Hog | Fhog


class Search(BaseModel):
    """How a trained model is run on a still image."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    upscale: float = Field(1.0, gt=0, le=64)
    scale_step: float = Field(1.05, ge=1.01, le=2)
    overhang: int = Field(24, ge=0, le=512)  # in model pixels
    scheme: Scheme = Scheme()
    max_overlap: float = Field(0.3, ge=0, le=1)  # the intersection over union at which a weaker box is suppressed
    max_covered: float = Field(0.7, ge=0, le=1)  # the same, for the share of the smaller box
    threshold: float = 0.0  # the raw score above which a box is reported
    image_height: int | None = Field(None, ge=1)  # usual among the training images

    def upscale_at(self, height: int) -> float:
        """Large objects are a share of the frame, so a smaller frame than in training is reduced less."""
        return max(self.upscale, min(1.0, self.upscale * (self.image_height or height) / max(1, height)))


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class Description(BaseModel):
    """Everything in a model but its weights."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = FORMAT_VERSION
    name: str
    note: str = ""  # its training data, and how to rebuild it
    hog: Features
    window_wh: tuple[Side, Side]
    object_box: Box
    whole_box: Box
    bias: float
    search: Search | None = None  # chosen by training
    training: dict[str, str | int | float | bool] = {}  # the settings that it was trained with, for the record

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for window, block, stride in zip(self.window_wh, self.hog.block, self.hog.stride, strict=True):
            if window < block or (window - block) % stride:
                raise ValueError("blocks must fill the window exactly")
        if any(box[0] >= box[2] or box[1] >= box[3] for box in (self.object_box, self.whole_box)):
            raise ValueError("a box is empty")
        return self

    @property
    def weight_shape(self) -> tuple[int, int, int]:
        columns, rows = self.hog.blocks_in(self.window_wh)
        return rows, columns, self.hog.channels


@dataclass(frozen=True, eq=False)
class Model:
    description: Description
    weights: Floats  # (block rows, block columns, channels)

    def __post_init__(self) -> None:
        if self.weights.shape != self.description.weight_shape:
            raise ValueError(f"its weights have shape {self.weights.shape}, not {self.description.weight_shape}")
        if not np.isfinite(self.weights).all():
            raise ValueError("some weights are not finite")

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.description.window_wh, self.description.object_box, self.description.whole_box)

    @cached_property
    def filter(self) -> Filter:
        return prepared(self.weights, self.description.bias, self.description.hog.ceilings)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.description.model_dump_json().encode() + self.weights.tobytes()).hexdigest()

    @classmethod
    def from_npz(cls, data: bytes) -> Self:
        """Raises ValueError."""
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                if sum(member.file_size for member in arrays.zip.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB")
                description, weights = str(arrays["description"]), arrays["weights"].astype(np.float32)
        except KeyError as error:
            raise ValueError("it is an archive, but not a Scenetune model") from error
        except (EOFError, OSError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError("it is damaged or cut short") from error
        if (version := _Versioned.model_validate_json(description).format_version) > FORMAT_VERSION:
            raise ValueError(
                f"it has format {version}, and this Scenetune reads up to {FORMAT_VERSION}. Upgrade Scenetune"
            )
        return cls(Description.model_validate_json(description), weights)

    def save(self, path: StrPath) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, description=self.description.model_dump_json(), weights=self.weights)
