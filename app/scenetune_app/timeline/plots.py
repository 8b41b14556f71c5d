"""The ruler and the plots under it. A click or a drag seeks, Shift+drag sets the loop, and the wheel zooms."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from scenetune_app import theme
from scenetune_app.state.bench import Bench
from scenetune_app.timeline import drawing
from scenetune_app.timeline.axis import GUTTER, TimeAxis
from scenetune_app.timeline.lanes import Lane, lanes_of
from scenetune_app.widgets.basics import tip

_FEWEST_FRAMES = 20
_RULER_HELP = (
    "Click or drag to seek, Shift+drag to loop, and use the wheel to zoom. The strips mark frames that differ from "
    "scene A, frames labelled completely, and frames analysed."
)


class TimelinePlots(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.lanes: list[Lane] = []
        self._in_sight = range(1)
        self._loop_from: int | None = None
        self._plots: tuple[object, QPixmap] | None = None
        self.setMinimumHeight(drawing.RULER + 64)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleName("Timeline")
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        bench.results.clip_changed.connect(self._show_whole_clip)
        bench.results.summary_changed.connect(self._plot_again)
        bench.document.labels_changed.connect(self._plot_again)
        bench.playback.moved.connect(self._follow_playhead)
        for signal in (bench.playback.changed, bench.results.progress_changed, bench.view.changed):
            signal.connect(self.update)

    @property
    def axis(self) -> TimeAxis:
        return TimeAxis(self._in_sight, self.width())

    def sizeHint(self) -> QSize:
        return QSize(GUTTER * 3, self.screen().availableSize().height() // 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn_plots())
            if self._bench.results.clip:
                drawing.draw_live(painter, self._bench, self.lanes, self.axis, self.height())

    def _drawn_plots(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        key = (self.axis, self.height(), ratio, theme.current())
        if self._plots is None or self._plots[0] != key:
            pixmap = QPixmap(self.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(QColor(theme.current().window))
            if self._bench.results.clip:
                with QPainter(pixmap) as painter:
                    painter.setFont(self.font())
                    drawing.draw_ruler(painter, self.axis)
                    drawing.draw_marks(painter, self._bench, self.axis)
                    drawing.draw_lanes(painter, self.lanes, self.axis, self.height())
            self._plots = key, pixmap
        return self._plots[1]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and event.position().x() >= GUTTER - 8:
            looping = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._loop_from = self.axis.frame_at(event.position().x()) if looping else None
            self.mouseMoveEvent(event)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame = self.axis.frame_at(event.position().x())
        if not event.buttons() & Qt.MouseButton.LeftButton:
            return
        if self._loop_from is None:
            self._bench.playback.seek(frame)
        elif frame != self._loop_from:
            self._bench.playback.set_loop(range(min(frame, self._loop_from), max(frame, self._loop_from) + 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        length = max(_FEWEST_FRAMES, round(len(self._in_sight) * 1.5 ** (-event.angleDelta().y() / 120)))
        anchor = self.axis.frame_at(event.position().x())
        self._look_at(round(anchor - (anchor - self._in_sight.start) * length / len(self._in_sight)), length)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        text = _RULER_HELP
        for lane, area in zip(self.lanes, drawing.lane_areas(self.lanes, self.axis, self.height()), strict=True):
            if area.top() <= event.pos().y():
                text = lane.explanation
        QToolTip.showText(event.globalPos(), tip(text), self)
        return True

    def _look_at(self, first: int, length: int) -> None:
        count = max(1, self._bench.playback.frame_count)
        length = min(length, count)
        first = max(0, min(first, count - length))
        self._in_sight = range(first, first + length)
        self.update()

    def _show_whole_clip(self) -> None:
        self._look_at(0, self._bench.playback.frame_count or 1)

    def _follow_playhead(self) -> None:
        if self._bench.playback.frame not in self._in_sight:
            self._look_at(self._bench.playback.frame - len(self._in_sight) // 8, len(self._in_sight))
        self.update()

    def _plot_again(self) -> None:
        self.lanes, self._plots = lanes_of(self._bench), None
        self.update()
