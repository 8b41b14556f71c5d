"""A live frame with the scene's polygons and boxes."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from scenetune_app import theme
from scenetune_app.canvas.layers import draw_reported
from scenetune_app.canvas.overlays import draw_zones
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.viewport import Projection
from scenetune_app.pictures import picture_of

if TYPE_CHECKING:
    from scenetune.analysis.watching import Sight


class LivePicture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(320, 180)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.sight: Sight | None = None
        self._picture = QImage()
        self._badges: list[tuple[str, str]] = []

    def show_sight(self, sight: Sight | None, badges: list[tuple[str, str]]) -> None:
        if sight is not self.sight or badges != self._badges:
            if sight and sight is not self.sight:
                self._picture = picture_of(sight.image)
            self.sight, self._badges = sight, badges
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().stage))
            if self.sight is None:
                return
            width, height = self._picture.width(), self._picture.height()
            scale = min(self.width() / width, self.height() / height)
            offset = ((self.width() - scale * width) / 2, (self.height() - scale * height) / 2)
            sketch = Sketch(painter, Projection(scale, offset), self)
            sketch.picture(self._picture, (0, 0, width, height))
            if self.sight.scene and self.sight.boxes is not None:
                draw_zones(sketch, self.sight.scene, (width, height))
                draw_reported(sketch, self.sight.boxes)
            sketch.badges(self._badges)
            sketch.finish()
