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


def sample_windows(store: WindowStore) -> list[Windows]:
    """Evenly spread frames, one each."""
    stored = np.flatnonzero(store.stored_mask())
    frames = stored[:: max(1, len(stored) // SAMPLED_FRAMES)].tolist()
    return [windows for frame in frames if (windows := store.get(range(frame, frame + 1)))]


def row_profile(samples: list[Windows], scene: Scene) -> RowProfile:
    layout = samples[0].layout
    kept = [scaling.above_threshold(scene, windows, "body") for windows in samples]
    boxes = Detections.concatenate([each.boxes for each in kept])
    rows, before = boxes.centres[:, 1], boxes.scores
    scaled = (scaling.scale_weights(scene, *sample, "body") for sample in zip(samples, kept, strict=True))
    after = before * np.concatenate([each.factors for each in scaled])
    bands = (rows / layout.size_wh[1] * _BANDS).clip(0, _BANDS - 1).astype(int)
    counts = np.bincount(bands)
    means = [np.bincount(bands, values)[counts > 0] / counts[counts > 0] for values in (rows, before, after)]
    return RowProfile(rows, before, after, *means)


def part_offsets(samples: list[Windows], scene: Scene) -> PartOffsets:
    scene = scene.edit({"fusion.enabled": True})  # or no part would pass its threshold
    offsets: list[Floats] = [np.empty((0, 3))]
    weights: list[Floats] = [np.empty(0)]
    for windows in samples:
        bodies, parts = _strongest(scene, windows, "body"), _strongest(scene, windows, "part")
        pairs = fusion.find_pairs(windows.layout, _WIDE_WINDOW, bodies, parts)
        offsets.append(fusion.offsets(windows.layout, bodies.xyxy[pairs.body_rows], parts.xyxy[pairs.part_rows]))
        weights.append(bodies.scores[pairs.body_rows] * parts.scores[pairs.part_rows])
    order = np.argsort(-np.concatenate(weights), kind="stable")
    return PartOffsets(np.concatenate(offsets)[order], np.concatenate(weights)[order])


def _strongest(scene: Scene, windows: Windows, role: scaling.Role) -> Detections:
    """Untrimmed windows, with their weights for scores."""
    kept = scaling.above_threshold(scene, windows, role)
    best = np.argsort(-kept.boxes.scores, kind="stable")[:_STRONGEST_WINDOWS]
    return Detections(getattr(windows, role).xyxy[kept.rows[best]], kept.boxes.scores[best])
