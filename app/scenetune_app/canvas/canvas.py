"""The picture. It draws the shot, zooms and pans, and passes everything else to the tool in hand."""

from dataclasses import dataclass, field

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from scenetune_app import theme
from scenetune_app.canvas.overlays import draw_badges, draw_overlays
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Drag, KeyPress, Pointer, Tool
from scenetune_app.canvas.viewport import Projection, Viewport
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Shot

_CLICK_SLACK = 4  # screen pixels
_ZOOM_A_NOTCH = 1.25
_SHARP_FROM = 6  # zoomed in this far, the frame's pixels show as squares
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


@dataclass
class _Press:
    position: QPointF
    tool: Tool
    drag: Drag | None
    moved: bool = False
    gesture: object = field(default_factory=object)


class Canvas(QWidget):
    painted = Signal()

    def __init__(self, bench: Bench, viewport: Viewport, pinned: bool = False) -> None:
        """A `pinned` canvas shows scene A, and has no tool."""
        super().__init__()
        self._bench, self._viewport, self._pinned = bench, viewport, pinned
        self.tool: Tool | None = None
        self._press: _Press | None = None
        self._pan_from: QPointF | None = None
        self._held_key = object()
        self._backdrop: tuple[object, QPixmap] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 120)
        self.setAccessibleName("Scene A" if pinned else "Picture")
        for signal in (viewport.changed, bench.results.shot_changed, bench.results.answer_changed):
            signal.connect(self.update)
        for signal in (bench.document.labels_changed, bench.view.changed, bench.results.clip_changed):
            signal.connect(self._respond)
        bench.document.scene_changed.connect(self._advise)

    @property
    def projection(self) -> Projection:
        return self._viewport.projection(self.size())

    def take(self, tool: Tool) -> None:
        tool.pointer = self.tool.pointer if self.tool else None
        self.tool = tool
        self._respond()

    def paintEvent(self, event: QPaintEvent) -> None:
        shot = self._bench.results.shot
        self.painted.emit()
        with QPainter(self) as painter:
            projection = self.projection
            painter.drawPixmap(0, 0, self._scaled_picture(shot, projection))
            if shot is None:
                return
            sketch = Sketch(painter, projection, self)
            if self.tool:
                self.tool.draw_under(sketch)
            draw_overlays(sketch, self._bench, shot, self._pinned)
            if self.tool:
                self.tool.draw(sketch)
            draw_badges(sketch, self._bench, shot, self._pinned)
            sketch.finish()

    def _scaled_picture(self, shot: Shot | None, projection: Projection) -> QPixmap:
        """Kept between paints, since edits change only what lies over it."""
        ratio = self.devicePixelRatioF()
        key = (shot and shot.picture.cacheKey(), projection, self.size(), ratio, theme.current())
        if self._backdrop is None or self._backdrop[0] != key:
            pixmap = QPixmap(self.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(QColor(theme.current().stage))
            if shot:
                with QPainter(pixmap) as painter:
                    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, projection.scale < _SHARP_FROM)
                    painter.translate(*projection.offset)
                    painter.scale(projection.scale, projection.scale)
                    painter.drawImage(0, 0, shot.picture)
            self._backdrop = key, pixmap
        return self._backdrop[1]

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._viewport.zoom(_ZOOM_A_NOTCH ** (event.angleDelta().y() / 120), event.position(), self.size())
        self._track(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pointer = self._track(event)
        if event.button() == Qt.MouseButton.MiddleButton:
            self._pan_from = event.position()
        elif self.tool and event.button() == Qt.MouseButton.LeftButton:
            self._press = _Press(event.position(), self.tool, self.tool.press(pointer))
        elif self.tool and event.button() == Qt.MouseButton.RightButton and self._press is None:
            self.tool.right_click(pointer)
        self._respond()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not (
            self.tool and event.button() == Qt.MouseButton.LeftButton and self.tool.double_click(self._track(event))
        ):
            self.mousePressEvent(event)
        self._respond()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_from is not None:
            self._viewport.pan(event.position() - self._pan_from, self.size())
            self._pan_from = event.position()
        pointer, scene = self._track(event), self._bench.document.scene
        if (press := self._press) and press.tool is self.tool:
            press.moved |= (event.position() - press.position).manhattanLength() > _CLICK_SLACK
            if press.moved and press.drag:
                press.drag(pointer, press.gesture)
        # An edit is drawn once, with its new boxes, unless those cannot come at once.
        if self._bench.document.scene is scene or self._bench.results.preview is None:
            self._respond()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.MiddleButton:
            self._pan_from = None
        elif event.button() == Qt.MouseButton.LeftButton and (press := self._press):
            self._press = None
            press.tool.release()
            if not press.moved and press.tool is self.tool:
                press.tool.click(self._track(event), press.gesture)
        self._respond()

    def leaveEvent(self, event: QEvent) -> None:
        if self.tool:
            self.tool.pointer = None
        self._respond()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._tool_takes(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.tool is None or not self._tool_takes(event):
            super().keyPressEvent(event)
            return
        if not event.isAutoRepeat():
            self._held_key = object()
        self._press = None  # the key may remove what was being dragged
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self.tool.key_actions()[Qt.Key(event.key())](KeyPress(shift, self._held_key))
        self._respond()

    def _tool_takes(self, event: QKeyEvent) -> bool:
        taken = self.tool.key_actions() if self.tool else {}
        return event.key() in taken and not event.modifiers() & _COMMAND_KEYS

    def _track(self, event: QSinglePointEvent) -> Pointer:
        projection = self.projection
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        pointer = Pointer(projection.to_frame(event.position()), 1 / projection.scale, shift, control)
        if self.tool:
            self.tool.pointer = pointer
        return pointer

    def _respond(self) -> None:
        self._advise()
        self.update()

    def _advise(self) -> None:
        if self.tool and self._bench.results.clip:
            hint, cursor = self.tool.advice()
            self.setCursor(cursor if self._pan_from is None else Qt.CursorShape.ClosedHandCursor)
            self._bench.view.hinted.emit(hint)
