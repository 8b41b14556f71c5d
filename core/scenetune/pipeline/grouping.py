"""One box from many, by mean shift over centre and log height. All four groupings are this one."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenetune.arrays import Array, Ints
from scenetune.detections import Detections
from scenetune.jit import inlined, kernel
from scenetune.meanshift import mean_shift
from scenetune.pipeline.trace import NONE, Groups
from scenetune.scene import Bandwidth
from scenetune.scene.blocks import Grouping, MeanShift
from scenetune.scene.reach import reach_units
from scenetune.simd import LANES, fma, load, store

_reach_units = inlined(reach_units)


class Partners(NamedTuple):
    """Lifts a grouping to five dimensions: each sample is a box together with a part."""

    boxes: Detections
    own_rows: Ints
    partner_rows: Ints
    bandwidth_xy: tuple[float, float]  # as shares of the box, not of the part


@dataclass(frozen=True)
class Grouper:
    settings: MeanShift
    device: str

    def apply(self, boxes: Detections, block: Grouping) -> Groups:
        """As `group`, unless the block is off."""
        if block.enabled:
            return self.group(boxes, block.bandwidth)
        weighty = boxes.scores > 0
        return Groups(boxes[weighty], np.where(weighty, weighty.cumsum() - 1, NONE))

    def group(self, boxes: Detections, bandwidth: Bandwidth, partners: Partners | None = None) -> Groups:
        """A group's strength is the density at its mode.

        Its shape and descriptor are its members' weighted means, and its id is its strongest member's.
        """
        rows = partners.own_rows if partners else np.arange(len(boxes))
        if not len(rows):
            return Groups(boxes[:0], rows)
        others, other_rows = (partners.boxes, partners.partner_rows) if partners else (boxes, rows)
        widths = np.array(
            [bandwidth.x, bandwidth.y, math.log(bandwidth.scale), *(partners.bandwidth_xy if partners else ())]
        )
        points, sigmas = np.empty((2, len(rows), len(widths)))
        weights = np.empty(len(rows))
        # The kernel's volume grows with the height in every dimension but the log height itself.
        volume_power = (len(widths) - 1) * self.settings.determinant
        columns = (boxes.xyxy, boxes.scores, rows, others.xyxy, others.scores, other_rows)
        _make_samples(*columns, widths, volume_power, points, sigmas, weights)
        modes = mean_shift(
            points,
            weights,
            sigmas,
            self.device,
            groups=boxes.frames[rows],
            tolerance=self.settings.epsilon,
            max_iterations=self.settings.max_iterations,
            rough=True,
        )
        heights = np.exp(modes.points[:, 2])
        aspects, strongest = np.zeros(len(modes)), np.zeros(len(modes), np.int64)
        descriptors = np.zeros((len(modes), boxes.descriptors.shape[1]), np.float32)
        members = (boxes.xyxy, boxes.descriptors, rows, weights, modes.labels)
        _average_members(*members, np.zeros((2, len(modes))), aspects, strongest, descriptors)
        grouped = Detections.from_centres(
            modes.points[:, :2],
            heights * aspects,
            heights,
            # The determinant moves the modes. It is taken out again here, so that scores compare across sizes.
            scores=modes.density * heights**volume_power,
            frames=modes.groups,
            ids=boxes.ids[strongest],
            predicted=boxes.predicted[strongest],
            descriptors=descriptors,
        )
        return Groups(grouped, modes.labels)


@kernel
def _make_samples(
    xyxy: Array,
    strengths: Array,
    rows: Array,
    partner_xyxy: Array,
    partner_strengths: Array,
    partner_rows: Array,
    widths: Array,
    volume_power: int,
    points: Array,
    sigmas: Array,
    weights: Array,
) -> None:
    """Centre, log height and, in five dimensions, the partner's centre (the paper's equation 6)."""
    last_row, units, log_height, volume = -1, (1.0, 1.0), 0.0, 1.0
    for sample in range(len(rows)):
        row, partner = rows[sample], partner_rows[sample]
        if row != last_row:
            height = xyxy[row, 3] - xyxy[row, 1]
            units = _reach_units(np.float64(xyxy[row, 2] - xyxy[row, 0]), np.float64(height))
            last_row, log_height, volume = row, math.log(height), height**volume_power
        points[sample, 2], sigmas[sample, 2], weights[sample] = log_height, widths[2], strengths[row]
        for axis in range(2):
            points[sample, axis] = (xyxy[row, axis] + xyxy[row, axis + 2]) / 2
            sigmas[sample, axis] = widths[axis] * units[axis]
        if len(widths) == 5:
            weights[sample] *= partner_strengths[partner]
            for axis in range(2):
                points[sample, 3 + axis] = (partner_xyxy[partner, axis] + partner_xyxy[partner, axis + 2]) / 2
                sigmas[sample, 3 + axis] = widths[3 + axis] * units[axis]
        weights[sample] /= volume


@kernel
def _average_members(
    xyxy: Array,
    descriptors: Array,
    rows: Array,
    weights: Array,
    labels: Array,
    totals_and_peaks: Array,
    aspects: Array,
    strongest: Array,
    mean_descriptors: Array,
) -> None:
    length = descriptors.shape[1]
    for sample in range(len(rows)):
        if labels[sample] != NONE:
            totals_and_peaks[0, labels[sample]] += weights[sample]
    weight = 0.0
    for sample in range(len(rows)):
        row, group = rows[sample], labels[sample]
        weight += weights[sample]
        if sample + 1 < len(rows) and rows[sample + 1] == row and labels[sample + 1] == group:
            continue  # a box's pairs mostly join one group, and are added in one go
        if group != NONE:
            share = weight / totals_and_peaks[0, group]
            aspects[group] += share * (xyxy[row, 2] - xyxy[row, 0]) / (xyxy[row, 3] - xyxy[row, 1])
            if share > totals_and_peaks[1, group]:
                totals_and_peaks[1, group], strongest[group] = share, row
            for at in range(0, length, LANES):
                sums = load(mean_descriptors, group * length + at)
                store(mean_descriptors, group * length + at, fma(load(descriptors, row * length + at), share, sums))
        weight = 0.0
