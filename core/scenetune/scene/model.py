"""The scene: everything that decides a result, and nothing about the machine."""

from typing import Annotated, Literal, Self

from pydantic import Field

from scenetune.files import StrPath
from scenetune.scene import blocks, storage
from scenetune.scene.fields import Settings, setting
from scenetune.scene.zones import Zone

Side = Annotated[int, Field(ge=1, le=16384)]


class Scene(Settings):
    """A camera's calibration. `Scene()` is the default; `edit` gives a changed copy."""

    format_version: Literal[1] = setting("Format version", "The version of this file's format.", storage.FORMAT_VERSION)
    name: str = setting("Name", "The camera or site.", "")
    reference_size: tuple[Side, Side] | None = setting(
        "Reference size", "The width and height of the frames that the scene was made on.", None, unit="pixels"
    )
    scan: blocks.Scan = setting("Detectors", "What is searched for.", blocks.Scan())
    thresholds: blocks.Thresholds = setting("Thresholds", "Which windows are kept.", blocks.Thresholds())
    scaling: blocks.Scaling = setting("Metric scaling", "Weights by place and size.", blocks.Scaling())
    grouping: blocks.Grouping = setting("Body grouping", "The canonical branch.", blocks.Grouping())
    fusion: blocks.Fusion = setting("Fusion", "The branch that pairs bodies with parts.", blocks.Fusion())
    sanity: blocks.Sanity = setting("Polygon checks", "Whether polygons apply.", blocks.Sanity())
    merge: blocks.Merge = setting("Merge", "Joins the two branches.", blocks.Merge())
    streaks: blocks.Streaks = setting("Streaks", "Follows boxes over time.", blocks.Streaks())
    final: blocks.Final = setting("Final grouping", "Removes doubles.", blocks.Final())
    mean_shift: blocks.MeanShift = setting("Mean shift", "Shared by every grouping.", blocks.MeanShift())
    output: blocks.Output = setting("Output", "Which boxes are reported.", blocks.Output())
    zones: tuple[Zone, ...] = setting("Polygons", "The polygons of the sanity checks.", ())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return storage.load(cls, path)

    @classmethod
    def preset(cls, name: str) -> Self:
        """One of `preset_names()`."""
        return cls() if name == "default" else cls.load(storage.preset_path(name))

    def save(self, path: StrPath) -> None:
        storage.save(self, path)
