"""The settings of the scan."""

from typing import Any, Literal

from pydantic import model_validator

from scenetune.scene.fields import Settings, setting, switch
from scenetune.scene.perspective import Region

BUNDLED_BODY, BUNDLED_PART = "person", "upper-body"

Pyramid = Literal["exact", "fast", "faster", "fastest"]


class Preprocessing(Settings):
    """Filters that run on the frame before the detectors."""

    enabled: bool = switch("Whether the frame is filtered.", False)
    denoise: float = setting("Denoise", "The sigma of a Gaussian blur.", 0.0, within=(0, 5), unit="pixels")
    contrast: float = setting(
        "Local contrast", "The clip limit of adaptive histogram equalisation; 0 skips it.", 2.0, within=(0, 10)
    )


class Scan(Settings):
    """What is searched for, and at which sizes. A change here scans the footage again."""

    body_model: str = setting("Body model", "A bundled name, a model file or an OpenCV HOG file.", BUNDLED_BODY)
    part_model: str | None = setting(
        "Part model",
        "The second detector, for fusion. Empty for none, which is the default beside another body model.",
        BUNDLED_PART,
    )
    upscale: float | None = setting(
        "Upscale",
        "Enlarges a frame of the reference size, to find smaller objects. Empty chooses by the frame size.",
        None,
        within=(0.05, 16),
        unit="times",
    )
    scale_step: float = setting(
        "Size step", "The ratio between one searched size and the next.", 1.05, within=(1.01, 2), unit="times"
    )
    pyramid: Pyramid = setting(
        "Pyramid", "How many sizes are approximated from their neighbours. The fastest also skips every other.", "fast"
    )
    approximate_up_to: int | None = setting(
        "Approximate up to level", "This level and the smaller ones are exact. Empty for none.", None, within=(1, 999)
    )
    every: int = setting(
        "Scan every", "Streaks carry the boxes over the frames in between.", 1, within=(1, 50), unit="frames"
    )
    overhang: int = setting(
        "Overhang", "How far a window may reach beyond the frame.", 24, within=(0, 128), unit="model pixels"
    )
    preprocessing: Preprocessing = setting("Preprocessing", "Filters before the detectors.", Preprocessing())
    region: Region | None = setting("Region", "Where each size is searched for. Empty for everywhere.", None)

    @model_validator(mode="before")
    @classmethod
    def _no_part_unless_named(cls, content: Any) -> Any:
        """Beside another object's model, the bundled part would report people's upper bodies as that object."""
        is_other = isinstance(content, dict) and content.get("body_model", BUNDLED_BODY) != BUNDLED_BODY
        return {"part_model": None} | content if is_other else content
