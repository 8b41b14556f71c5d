"""What the user is looking at and has selected. None of it is saved with the scene."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from scenetune.scene import Scene

Point = tuple[float, float]

DEFAULT_LAYERS = frozenset({"final", "predicted", "rejected", "trails", "polygons", "labels"})


@dataclass(frozen=True)
class Probe:
    """The place that "Why?" asks about. On other frames it follows the streak that was there."""

    frame: int
    point: Point
    streak: int | None = None


@dataclass(frozen=True)
class Pin:
    """Scene A of a comparison."""

    name: str
    scene: Scene


@dataclass(frozen=True)
class Choices:
    page: str = "detect"
    layers: frozenset[str] = DEFAULT_LAYERS
    drawing: Literal["polygon", "ignore", "people"] | None = None
    zone: int | None = None
    vertex: int | None = None
    probe: Probe | None = None
    pin: Pin | None = None
    side_by_side: bool = False
    figure: Point | None = None  # the test figure's feet, in fractions of the frame
    bandwidth: str = "grouping"  # the block whose bandwidth is drawn
    level: int | None = None  # whose features are drawn: a place among the levels that are scanned
    track: int | None = None  # an index into the labels' tracks
    region: int | None = None  # an index into the labels' ignore regions


class View(QObject):
    changed = Signal()
    hinted = Signal(str)  # what the next click does

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.now = Choices()

    def update(self, **changes: Any) -> None:
        choices = replace(self.now, **changes)
        if choices != self.now:
            self.now = choices
            self.changed.emit()

    def open_page(self, page: str) -> None:
        """Selections that belong to the page that closes go with it."""
        if page != self.now.page:
            self.update(page=page, drawing=None, zone=None, vertex=None, track=None, region=None)

    def show_layer(self, layer: str, shown: bool) -> None:
        self.update(layers=self.now.layers | {layer} if shown else self.now.layers - {layer})
