"""Rectangles of histograms: how each is made under a scheme, and their values on one image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from scenetune.arrays import Floats, Image, Size
from scenetune.detect.model import Features
from scenetune.detect.pyramid import Level
from scenetune.detect.resample import Resampler, Taps, taps
from scenetune.detect.scheme import Scheme
from scenetune.detect.strips import row_length
from scenetune.simd import padded

# Shrinking a level by r multiplies its mean gradient by r to a power: the first for enlarged images, whose edges only
# get steeper, and the second for reduced ones, which also lose detail. The third is for normalised features.
# They are medians over a hundred of the bundled models' background pictures, two octaves each way.
ENLARGED_POWER, REDUCED_POWER, FEATURE_POWER = 0.92, 0.45, 0.11


class Area(NamedTuple):
    """A rectangle of one level's blocks."""

    hog: Features
    level: Level
    columns: range
    rows: range

    @property
    def size(self) -> int:
        return len(self.columns) * len(self.rows)

    def joined(self, other: Self) -> Self:
        columns, rows = (
            range(min(one.start, two.start), max(one.stop, two.stop))
            for one, two in ((self.columns, other.columns), (self.rows, other.rows))
        )
        return self._replace(columns=columns, rows=rows)

    def grown(self, margin: int) -> Self:
        columns, rows = (range(each.start - margin, each.stop + margin) for each in (self.columns, self.rows))
        return self._replace(columns=columns, rows=rows)


@dataclass(frozen=True, eq=False)
class Map:
    """With no parent it is computed from the image. With no resampler it is cut from its parent."""

    area: Area
    finished: bool  # it holds features, not histograms
    reductions: tuple[Size, ...] = ()  # the sizes that the image passes through before it is sampled
    parent: Map | None = None
    resampler: Resampler | None = None

    @cached_property
    def sampled(self) -> Level:
        """Its level, as sampled from the last of the reductions."""
        return replace(self.area.level, source_wh=self.reductions[-1]) if self.reductions else self.area.level

    @property
    def ancestors(self) -> list[Map]:
        """The computed one first."""
        return [*self.parent.ancestors, self.parent] if self.parent else []


def plan_maps(areas: Sequence[Area], scheme: Scheme) -> list[Map]:
    """A map for the features of each area. Those that others are made from are just as large as they must be."""
    areas = [area.grown(0 if scheme.power_law else area.hog.margin) for area in areas]
    shared: dict[tuple[Features, Level], Area] = {}

    def origin(area: Area) -> tuple[Area, Taps, Taps] | None:
        if (number := scheme.parent(area.level.number, area.level.scale_step)) is None:
            return None
        level, fitted = area.level.sibling(number), scheme.interpolation == "fitted"
        across, down = (taps(area.hog, axis, level, area.level, blocks, fitted) for axis, blocks in enumerate(area[2:]))
        return Area(area.hog, level, across.span, down.span), across, down

    for area in areas:
        while found := origin(area):
            area = found[0]
            shared[area[:2]] = area.joined(shared.get(area[:2], area))
    for area in areas:
        if area[:2] in shared:
            shared[area[:2]] = area.joined(shared[area[:2]])
    parents: dict[tuple[Features, Level], Map] = {}

    def parent_for(area: Area) -> Map:
        if area[:2] not in parents:
            parents[area[:2]] = made(shared[area[:2]])
        return parents[area[:2]]

    def made(area: Area) -> Map:
        if not (found := origin(area)):
            return Map(area, scheme.power_law, _reductions(area, scheme))
        parent = parent_for(found[0])
        corner = parent.area.columns.start, parent.area.rows.start
        channels = area.hog.channels if scheme.power_law else area.hog.histogram_channels
        gain = _gain(parent.area.level.zoom, area.level.zoom, scheme.power_law)
        return Map(area, scheme.power_law, (), parent, Resampler(found[1], found[2], corner, channels, gain))

    return [Map(area, scheme.power_law, (), parent_for(area)) if area[:2] in shared else made(area) for area in areas]


def _gain(source_zoom: float, zoom: float, finished: bool) -> float:
    if finished:
        return float((source_zoom / zoom) ** FEATURE_POWER)
    enlarged, reduced = (limit(source_zoom, 1) / limit(zoom, 1) for limit in (max, min))
    return float(enlarged**ENLARGED_POWER * reduced**REDUCED_POWER)


def _reductions(area: Area, scheme: Scheme) -> tuple[Size, ...]:
    level = area.level
    if scheme.images == "slow":
        larger = (level.sibling(number) for number in range(level.number))
        return tuple(each.size_wh for each in larger if each.zoom < 1)
    sizes = [level.source_wh]
    while area.hog.antialias and all(side >= 2 * own for side, own in zip(sizes[-1], level.size_wh, strict=True)):
        sizes.append((sizes[-1][0] // 2, sizes[-1][1] // 2))
    return tuple(sizes[1:])


class MapValues:
    """The maps of one image. What several maps are made from is kept."""

    def __init__(self, planes: dict[bool, Image]) -> None:
        """`planes` are by whether they are in colour."""
        self._planes: dict[tuple[bool, tuple[Size, ...]], Image] = {(key, ()): each for key, each in planes.items()}
        self._kept: dict[Map, Floats] = {}

    def features(self, wanted: Map) -> Floats:
        values, area = self._made(wanted), wanted.area
        if wanted.finished:
            values[..., padded(len(area.columns)) :] = 0
            return values
        return area.hog.normalised(values, len(area.columns) - 2 * area.hog.margin)

    def kept(self, shared: Map) -> Floats:
        if shared not in self._kept:
            self._kept[shared] = self._made(shared)
        return self._kept[shared]

    def fill(self, shared: Map, rows: range) -> None:
        """Compute some rows of a map ahead of need. Threads may share a map, and every row must be filled."""
        if rows == shared.area.rows:
            self.kept(shared)
            return
        values = self._computed(shared, rows)
        whole = self._kept.setdefault(shared, np.empty((len(shared.area.rows), *values.shape[1:]), np.float32))
        whole[rows.start - shared.area.rows.start : rows.stop - shared.area.rows.start] = values

    def _made(self, wanted: Map) -> Floats:
        area, parent = wanted.area, wanted.parent
        if parent is None:
            return self._computed(wanted, area.rows)
        source = self.kept(parent)
        if wanted.resampler:
            return wanted.resampler(source)
        left, top = area.columns.start - parent.area.columns.start, area.rows.start - parent.area.rows.start
        cut = np.empty((len(area.rows), source.shape[1], row_length(len(area.columns))), np.float32)
        width = padded(len(area.columns))
        cut[..., :width] = source[top : top + len(area.rows), :, left : left + width]
        return cut

    def _computed(self, wanted: Map, rows: range) -> Floats:
        hog, planes = wanted.area.hog, self._reduced(wanted.area.hog.colour, wanted.reductions)
        return (hog.features if wanted.finished else hog.histograms)(planes, wanted.sampled, wanted.area.columns, rows)

    def _reduced(self, colour: bool, sizes: tuple[Size, ...]) -> Image:
        if (colour, sizes) not in self._planes:
            larger = self._reduced(colour, sizes[:-1])
            self._planes[colour, sizes] = np.stack([cv2.resize(plane, sizes[-1]) for plane in larger])
        return self._planes[colour, sizes]
