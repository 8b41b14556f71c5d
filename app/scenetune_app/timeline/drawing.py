"""Drawing the timeline. The plots are slow to draw and seldom change; the playhead is quick and always does."""

from itertools import accumulate

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from scenetune.arrays import Array
from scenetune_app import theme
from scenetune_app.canvas.overlays import ADDED_COLOUR
from scenetune_app.canvas.sketch import pen
from scenetune_app.state.bench import Bench
from scenetune_app.timeline.axis import GUTTER, TimeAxis
from scenetune_app.timeline.lanes import Lane, Series

RULER = 26
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def lane_areas(lanes: list[Lane], axis: TimeAxis, height: int) -> list[QRectF]:
    each = (height - RULER) // max(1, len(lanes))
    return [QRectF(GUTTER, RULER + index * each + 1, axis.pixels, each - 3) for index in range(len(lanes))]


def draw_lanes(painter: QPainter, lanes: list[Lane], axis: TimeAxis, height: int) -> None:
    colours = theme.current()
    for lane, area in zip(lanes, lane_areas(lanes, axis, height), strict=True):
        painter.fillRect(area, QColor(colours.base))
        filled = [series for series in lane.series if series.filled]
        stacked = zip(filled, accumulate(series.values for series in filled), strict=True)
        lines = [(series, series.values) for series in lane.series if not series.filled]
        back_to_front = [*reversed(list(stacked)), *lines]
        columns = [axis.columns(values) for _, values in back_to_front]
        top = _top_of(lane, np.concatenate([heights for _, heights in columns]))
        for (series, _), (edges, heights) in zip(back_to_front, columns, strict=True):
            _draw_series(
                painter, series, edges, area.bottom() - heights.clip(max=top) * (area.height() - 2) / top, area.bottom()
            )
        if lane.limit:
            y = round(area.bottom() - lane.limit * (area.height() - 2) / top)
            painter.setPen(pen(colours.text, 1, dash=5))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.setPen(QColor(colours.dim))
        painter.drawText(QRectF(10, area.top(), GUTTER, area.height()), _LEFT, lane.title)


def _top_of(lane: Lane, heights: Array) -> float:
    """One hitch must not flatten the times that are set against a limit."""
    if lane.limit and len(heights):
        return max(1.15 * lane.limit, 1.3 * float(np.percentile(heights, 95)))
    return float(heights.max(initial=1))


def _draw_series(painter: QPainter, series: Series, edges: Array, tops: Array, bottom: float) -> None:
    if series.filled:
        fill = QColor(series.colour).darker(115)
        changes = np.flatnonzero(np.diff(tops.round(), prepend=np.nan, append=np.nan))
        xs = edges[changes].round().tolist()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        levels = tops[changes[:-1]].round().tolist()
        painter.drawRects([QRectF(x, y, end - x, bottom - y) for x, end, y in zip(xs, xs[1:], levels, strict=False)])
    elif len(tops):
        from pyqtgraph import arrayToQPath

        painter.strokePath(arrayToQPath(np.repeat(edges, 2)[1:-1], np.repeat(tops, 2) - 1), pen(series.colour))


def draw_marks(painter: QPainter, bench: Bench, axis: TimeAxis) -> None:
    """Thin strips under the ruler's numbers: frames that differ from scene A, then those labelled completely."""
    summary, count = bench.results.summary, bench.playback.frame_count
    changed = summary.difference.frames if summary and summary.difference else np.empty(0, int)
    for frames, colour, top in (
        (changed, ADDED_COLOUR if theme.current().dark else theme.ORANGE, RULER - 10),
        (list(bench.document.labels.complete_frames), theme.current().dim, RULER - 7),
    ):
        _draw_strip(painter, axis, np.isin(np.arange(count), frames), colour, top)


def _draw_strip(painter: QPainter, axis: TimeAxis, marked: Array, colour: str, top: int) -> None:
    edges, heights = axis.columns(marked)
    runs = np.flatnonzero(np.diff(heights, prepend=0, append=0)).reshape(-1, 2)
    for left, right in edges[runs].tolist():
        painter.fillRect(QRectF(left, top, max(1.0, right - left), 2), QColor(colour))


def draw_ruler(painter: QPainter, axis: TimeAxis) -> None:
    colours = theme.current()
    painter.fillRect(QRectF(GUTTER, RULER - 4, axis.pixels, 2), QColor(colours.line))
    painter.setPen(QColor(colours.dim))
    painter.drawText(QRectF(10, 0, GUTTER, RULER - 8), _LEFT, "Frame")
    for frame in axis.ticks(70):
        x = round(axis.x(frame + 0.5))
        painter.drawLine(x, 3, x, 13)
        painter.drawText(QRectF(x + 4, 0, 70, 16), _LEFT, f"{frame:,}")


def draw_live(painter: QPainter, bench: Bench, lanes: list[Lane], axis: TimeAxis, height: int) -> None:
    """How far the scan is, the loop, the selected person's keys, the playhead and the values under it."""
    colours, playback, track = theme.current(), bench.playback, bench.view.now.track
    for lane, area in zip(lanes, lane_areas(lanes, axis, height), strict=True):
        _draw_values(painter, lane, playback.frame, area)
    painter.setClipRect(QRectF(GUTTER - 6, 0, axis.pixels + 12, height))
    _draw_strip(painter, axis, bench.results.scanned, colours.accent, RULER - 4)
    if playback.loop:
        left, right = axis.x(playback.loop.start), axis.x(playback.loop.stop)
        painter.fillRect(QRectF(left, 0, right - left, height), QColor(theme.translucent(colours.accent, 50)))
        painter.setPen(pen(colours.accent))
        painter.drawLines([QLineF(x, 0, x, height) for x in (left, right)])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.text))
    if track is not None and track < len(bench.document.labels.tracks):
        for x in {round(axis.x(key.frame + 0.5) / 3) * 3 for key in bench.document.labels.tracks[track].keys}:
            painter.drawEllipse(QPointF(x, RULER - 6), 3, 3)
    x = round(axis.x(playback.frame + 0.5))
    painter.drawPolygon(QPolygonF([QPointF(x - 6, 0), QPointF(x + 6, 0), QPointF(x, 9)]))
    painter.fillRect(QRectF(x - 1, 0, 2, height), QColor(colours.text))


def _draw_values(painter: QPainter, lane: Lane, frame: int, area: QRectF) -> None:
    """Right to left, each value after a dot in its series' colour."""
    right = GUTTER - 8.0
    for series in reversed(lane.series):
        known = frame < len(series.values) and not np.isnan(series.values[frame])
        text = f"{series.values[frame]:,.{lane.decimals}f}" if known else "\N{EN DASH}"
        right -= painter.fontMetrics().horizontalAdvance(text)
        painter.setPen(QColor(theme.current().text))
        painter.drawText(QRectF(right, area.top(), GUTTER, area.height()), _LEFT, text)
        painter.fillRect(QRectF(right - 8, area.center().y() - 3, 5, 6), QColor(series.colour))
        right -= 15
