"""Evidence from frames spread over a clip, for setting metric scaling and the fusion window by eye."""

from dataclasses import dataclass

import numpy as np

from scenetune.analysis.store import WindowStore
from scenetune.arrays import Floats
from scenetune.detections import Detections
from scenetune.pipeline import fusion, scaling
from scenetune.pipeline.windows import Windows
from scenetune.scene import FusionWindow, Scene

SAMPLED_FRAMES = 40
_BANDS = 24
_STRONGEST_WINDOWS = 40  # of each detector on a frame; weak windows pair up at random
_WIDE_WINDOW = FusionWindow(x=(-1.0, 1.0), y=(-0.5, 0.75), scale=(0.2, 2.5))


@dataclass(frozen=True)
class RowProfile:
    """Body windows' weights against their centre rows, before and after metric scaling."""

    rows: Floats
    before: Floats
    after: Floats
    band_rows: Floats
    band_before: Floats  # the mean in each band of rows that has windows
    band_after: Floats


@dataclass(frozen=True)
class PartOffsets:
    """Where strong part windows lie near strong body windows, whatever the fusion window allows."""

    offsets: Floats  # (n, 3): x, y and scale ratio, strongest pair first
    weights: Floats


def sample_windows(store: WindowStore) -> Windows | None:
    """Evenly spread frames, joined for one call of each block. They keep their numbers, with gaps between."""
    stored = np.flatnonzero(store.stored_mask())
    frames = stored[:: max(1, len(stored) // SAMPLED_FRAMES)].tolist()
    samples = [windows for frame in frames if (windows := store.get(range(frame, frame + 1)))]
    return Windows.concatenate(samples) if samples else None


def row_profile(samples: Windows, scene: Scene) -> RowProfile:
    layout, kept = samples.layout, scaling.above_threshold(scene, samples, "body")
    rows, before = kept.boxes.centres[:, 1], kept.boxes.scores
    after = before * scaling.scale_weights(scene, samples, kept, "body").factors
    bands = (rows / layout.size_wh[1] * _BANDS).clip(0, _BANDS - 1).astype(int)
    counts = np.bincount(bands)
    means = [np.bincount(bands, values)[counts > 0] / counts[counts > 0] for values in (rows, before, after)]
    return RowProfile(rows, before, after, *means)


def part_offsets(samples: Windows, scene: Scene) -> PartOffsets:
    scene = scene.edit({"fusion.enabled": True})  # or no part would pass its threshold
    bodies, parts = _strongest(scene, samples, "body"), _strongest(scene, samples, "part")
    pairs = fusion.find_pairs(samples.layout, _WIDE_WINDOW, bodies, parts)
    weights = bodies.scores[pairs.body_rows] * parts.scores[pairs.part_rows]
    order = np.argsort(-weights, kind="stable")
    offsets = fusion.offsets(samples.layout, bodies.xyxy[pairs.body_rows[order]], parts.xyxy[pairs.part_rows[order]])
    return PartOffsets(offsets, weights[order])


def _strongest(scene: Scene, windows: Windows, role: scaling.Role) -> Detections:
    """Each frame's, untrimmed and with their weights for scores."""
    kept = scaling.above_threshold(scene, windows, role)
    frames = kept.boxes.frames
    ranks = np.arange(len(frames)) - np.searchsorted(frames, frames)
    best = np.lexsort((-kept.boxes.scores, frames))[ranks < _STRONGEST_WINDOWS]
    return Detections(getattr(windows, role).xyxy[kept.rows[best]], kept.boxes.scores[best], frames[best])
