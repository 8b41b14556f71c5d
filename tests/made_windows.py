"""Raw windows written by hand, to test the blocks without a detector."""

import numpy as np

from scenetune import Detections, Scene
from scenetune.detect.geometry import Geometry
from scenetune.pipeline import run_blocks
from scenetune.pipeline.appearance import LENGTH
from scenetune.pipeline.windows import Layout, Windows

# A 50x100 body window that is all object, and a 50x50 part window on its upper half.
BODY = Geometry((50, 100), (0, 0, 50, 100), (0, 0, 50, 100))
PART = Geometry((50, 50), (0, 0, 50, 50), (0, 0, 50, 100))
LAYOUT = Layout((1000, 500), 1.0, 1.05, -0.8, BODY, PART)

# Every block off and the thresholds at 0, so that a box's strength is its raw score and 1 scores 0.5.
BARE = Scene().edit(
    {f"{block}.enabled": False for block in ("scaling", "grouping", "fusion", "merge", "streaks", "final")}
    | {"thresholds.body": 0, "thresholds.part": 0, "output.min_score": 0, "output.half_strength": 1}
    | {"merge.fusion_gain": 1, "merge.stand_in_gain": 1, "fusion.stand_ins": False, "final.edge_penalty": 0}
)


def window(left, top, score=1.0, *, scale=1.0, frame=0, look=0):
    """Windows with different `look` have descriptors with nothing in common."""
    return left, top, scale, score, frame, look


def _detections(rows, geometry):
    table = np.array(sorted(rows, key=lambda row: row[4]), float).reshape(-1, 6)
    xyxy = np.hstack([table[:, :2], table[:, :2] + table[:, 2:3] * geometry.window_wh])
    descriptors = 255 * (np.arange(LENGTH) % 8 == table[:, 5:6]).astype(np.uint8)
    return Detections(xyxy, table[:, 3], table[:, 4], descriptors=descriptors)


def windows_of(bodies, parts=(), frames=1, times=None):
    times = np.full(frames, np.nan) if times is None else np.array(times, float)
    found = _detections(bodies, BODY), _detections(parts, PART)
    return Windows(LAYOUT, range(frames), times, np.zeros((frames, 2)), *found)


def trace_of(changes, bodies, parts=(), frames=1, times=None):
    return run_blocks(windows_of(bodies, parts, frames, times), BARE.edit(changes))[0]
