"""The report's pictures and plots, as inline SVG."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import cv2
import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.calibrate.spacing import evenly_spaced
from scenetune.detections import Detections
from scenetune.scene import Scene

# Okabe and Ito's colours, which readers with any kind of colour blindness can tell apart.
ORANGE, BLUE, GREEN, YELLOW, RED, GREY = "#e69f00", "#0072b2", "#009e73", "#f0e442", "#d55e00", "#888888"

WIDTH, HEIGHT, LEFT, BOTTOM = 460, 280, 52, 42
MOST_POINTS = 400


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    x: Floats
    y: Floats
    dots: bool = False


def _points(x: Iterable[float], y: Iterable[float]) -> str:
    return " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x, y, strict=True))


def _ticks(high: float) -> Floats:
    step = 10 ** np.floor(np.log10(max(high, 1e-9) / 5))
    step *= next(factor for factor in (1, 2, 5, 10) if high <= 6 * step * factor)
    return np.asarray(np.arange(np.ceil(high / step - 1e-9) + 1) * step)


def plot(x_title: str, y_title: str, series: Sequence[Series]) -> str:
    """Both axes start at 0."""
    x_ticks = _ticks(max(1.0, *(float(each.x.max(initial=0)) for each in series)))
    y_ticks = _ticks(max(1.0, *(float(each.y.max(initial=0)) for each in series)))

    def across(x: Floats) -> Floats:
        return np.asarray(LEFT + x / x_ticks[-1] * (WIDTH - LEFT - 14))

    def down(y: Floats) -> Floats:
        return np.asarray(HEIGHT - BOTTOM - y.clip(0) / y_ticks[-1] * (HEIGHT - BOTTOM - 10))

    marks = [
        f'<text x="{(LEFT + WIDTH) / 2}" y="{HEIGHT - 4}" text-anchor="middle">{escape(x_title)}</text>',
        f'<text transform="rotate(-90)" x="{-HEIGHT / 2}" y="12" text-anchor="middle">{escape(y_title)}</text>',
    ]
    for value, x in zip(x_ticks, across(x_ticks), strict=True):
        marks.append(f'<text x="{x:.1f}" y="{HEIGHT - BOTTOM + 16}" text-anchor="middle">{value:g}</text>')
    for value, y in zip(y_ticks, down(y_ticks), strict=True):
        marks.append(f'<path d="M{LEFT} {y:.1f}H{WIDTH - 14}" stroke="#ddd"/>')
        marks.append(f'<text x="{LEFT - 6}" y="{y + 4:.1f}" text-anchor="end">{value:g}</text>')
    for each in series:
        shown = evenly_spaced(len(each.x), MOST_POINTS)
        xs, ys = across(each.x[shown]), down(each.y[shown])
        if each.dots:
            marks += [
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{each.colour}"/>' for x, y in zip(xs, ys, strict=True)
            ]
        else:
            marks.append(f'<polyline points="{_points(xs, ys)}" fill="none" stroke="{each.colour}" stroke-width="2"/>')
    legend = " ".join(
        f'<span><i style="background:{each.colour}"></i>{escape(each.name)}</span>'
        for each in series
        if each.name and len(each.x)
    )
    drawing = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" font-size="12">{"".join(marks)}</svg>'
    return f'{drawing}<div class="legend">{legend}</div>'


def picture(image: Image, size_wh: Size, marks: Iterable[str]) -> str:
    """`marks` are in the frame's pixels."""
    zoom = min(1.0, 960 / image.shape[1])
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    data = base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()).decode()
    width, height = size_wh
    return (
        f'<svg viewBox="0 0 {width} {height}" fill="none" stroke-width="{width / 300:.2f}" font-size="{width // 45}">'
        f'<image width="{width}" height="{height}" preserveAspectRatio="none" href="data:image/jpeg;base64,{data}"/>'
        f"{''.join(marks)}</svg>"
    )


def box_marks(boxes: Detections, colour: str) -> list[str]:
    return [
        f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" stroke="{colour}"/>'
        for left, top, right, bottom in boxes.xyxy.tolist()
    ]


def scene_marks(scene: Scene, size_wh: Size) -> list[str]:
    """Polygons with their names, the horizon, and the expected size at a few places."""
    marks = []
    for zone in (zone for zone in scene.zones if zone.enabled):
        x, y = (np.array(zone.points) * size_wh).T
        colour = GREEN if zone.kind == "keep-only" else RED
        marks.append(f'<polygon points="{_points(x, y)}" stroke="{colour}" fill="{colour}" fill-opacity="0.3"/>')
        anchor = "end" if x.mean() > size_wh[0] * 0.75 else "start"
        place = f'x="{x.mean():.0f}" y="{max(y.min() - 3, size_wh[0] / 40):.0f}" text-anchor="{anchor}"'
        marks.append(f'<text {place} fill="#fff" stroke="#000" paint-order="stroke">{escape(zone.name)}</text>')
    if scene.perspective:
        plane = scene.perspective.plane
        if horizon := plane.horizon():
            line = _points((0, size_wh[0]), np.array(horizon) * size_wh[1])
            marks.append(f'<polyline points="{line}" stroke="{YELLOW}" stroke-dasharray="8 6"/>')
        x, foot = np.linspace(0.3, 0.7, 5), np.linspace(0.25, 0.97, 5)
        heights = plane.height(x, foot) * size_wh[1]
        centres = np.column_stack([x * size_wh[0], foot * size_wh[1] - heights / 2])
        marks += box_marks(Detections.from_centres(centres, 0.36 * heights, heights)[heights > 4], YELLOW)
    return marks
