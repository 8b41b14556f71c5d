"""The scene: everything that decides a result, and nothing about the machine."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from scenetune.files import StrPath
from scenetune.limits import MAX_SIDE
from scenetune.scene import blocks, reference, storage
from scenetune.scene.fields import Settings, setting
from scenetune.scene.perspective import Perspective
from scenetune.scene.scan import Scan
from scenetune.scene.zones import MAX_POLYGONS, Zone

Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]


class Scene(Settings):
    """A camera's calibration. `Scene()` is the default; `edit` gives a changed copy."""

    format_version: Literal[1] = setting("Format version", "The version of this file's format.", storage.FORMAT_VERSION)
    name: str = setting("Name", "The camera or site.", "")
    reference_size: tuple[Side, Side] | None = setting(
        "Reference size", "The width and height of the frames that the scene was made on.", None, unit="pixels"
    )
    scan: Scan = setting("Detectors", "What is searched for.", Scan())
    outside: blocks.Outside = setting("Outside detector", "Boxes from another detector.", blocks.Outside())
    box: blocks.BoxShape = setting("Box shape", "Fits the detector's box to this camera's view.", blocks.BoxShape())
    perspective: Perspective | None = setting("Perspective", "The expected height at each place.", None)
    thresholds: blocks.Thresholds = setting("Thresholds", "Which windows are kept.", blocks.Thresholds())
    scaling: blocks.Scaling = setting("Metric scaling", "Weights by place and size.", blocks.Scaling())
    motion: blocks.Motion = setting("Motion evidence", "Weights by change from the empty site.", blocks.Motion())
    grouping: blocks.Grouping = setting("Body grouping", "The canonical branch.", blocks.Grouping())
    fusion: blocks.Fusion = setting("Fusion", "The branch that pairs bodies with parts.", blocks.Fusion())
    sanity: blocks.Sanity = setting("Polygon checks", "Whether polygons apply.", blocks.Sanity())
    size_check: blocks.SizeCheck = setting("Size check", "Weakens boxes of an unlikely size.", blocks.SizeCheck())
    merge: blocks.Merge = setting("Merge", "Joins the two branches.", blocks.Merge())
    streaks: blocks.Streaks = setting("Streaks", "Follows boxes over time.", blocks.Streaks())
    final: blocks.Final = setting("Final grouping", "Removes doubles.", blocks.Final())
    mean_shift: blocks.MeanShift = setting("Mean shift", "Shared by every grouping.", blocks.MeanShift())
    output: blocks.Output = setting("Output", "Which boxes are reported.", blocks.Output())
    zones: Annotated[tuple[Zone, ...], Field(max_length=MAX_POLYGONS)] = setting(
        "Polygons", "The polygons of the sanity checks.", ()
    )
    reference_picture: str | None = setting("Reference picture", "The empty site, as a small JPEG in base64.", None)

    @field_validator("reference_picture")
    @classmethod
    def _is_picture(cls, text: str | None) -> str | None:
        if text is not None:
            reference.decode(text)
        return text

    @property
    def model_files(self) -> list[Path]:
        """Its models, except the bundled ones."""
        return [Path(model) for model in storage.model_files(self).values()]

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return storage.load(cls, path)

    @classmethod
    def preset(cls, name: str) -> Self:
        """One of `preset_names()`."""
        return cls() if name == "default" else cls.load(storage.preset_path(name))

    def save(self, path: StrPath) -> None:
        storage.save(self, path)
