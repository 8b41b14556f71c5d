"""Figure 3 after the detectors, wired together. It takes any number of frames in one call."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter

import numpy as np

from scenetune.arrays import Image, Ints
from scenetune.errors import ScenetuneError
from scenetune.pipeline import fusion, scaling
from scenetune.pipeline.appearance import full_histograms
from scenetune.pipeline.final import finish
from scenetune.pipeline.grouping import Grouper
from scenetune.pipeline.merge import merge
from scenetune.pipeline.sanity import rejections, size_shares
from scenetune.pipeline.streaks import StreakState, follow
from scenetune.pipeline.trace import BLOCKS, Groups, Streaked, Trace, Weighted
from scenetune.pipeline.windows import Windows
from scenetune.scene import Scene

USUAL_STEP = 1.05
SUPPRESSED_SHARE = 0.7


def run_blocks(
    windows: Windows,
    scene: Scene,
    state: StreakState | Future[StreakState] | None = None,
    device: str = "auto",
    image_of: Callable[[int], Image] | None = None,
) -> tuple[Trace, StreakState]:
    """The result does not depend on how a clip is cut into calls. Only 256-bin descriptors need `image_of`."""
    timings = dict.fromkeys(BLOCKS, 0.0)
    timings["preprocess"], timings["detect"] = windows.scan_seconds.sum(axis=0).tolist()

    @contextmanager
    def timing(block: str) -> Iterator[None]:
        started = perf_counter()
        yield
        timings[block] += perf_counter() - started

    layout, grouper = windows.layout, Grouper(scene.mean_shift, device)
    with timing("threshold"):
        body, part = scaling.above_threshold(scene, windows, "body"), scaling.above_threshold(scene, windows, "part")
    with timing("scaling"):
        body = scaling.scale_weights(scene, windows, body, "body")
        part = scaling.scale_weights(scene, windows, part, "part")
    with timing("grouping"):
        canonical = grouper.apply(body.boxes, scene.grouping)
    with timing("fusion"):
        pairs, fused = fusion.fuse(scene, windows, body, part, grouper)
        stand_ins = fusion.stand_in(scene, windows, part, grouper)
    with timing("sanity"):
        groups = [_per_usual_step(each, layout.scale_step) for each in (canonical, fused, stand_ins)]
        rejected = [
            rejections(scene, layout.size_wh, groups[0].boxes, "canonical"),
            *(rejections(scene, layout.size_wh, each.boxes, "fusion") for each in groups[1:]),
        ]
        shares = [size_shares(scene, layout.size_wh, each.boxes) for each in groups]
    with timing("merge"):
        merged, branches = merge(scene, groups, rejected, shares, grouper)
    state = state.result() if isinstance(state, Future) else state  # so batches can run side by side up to here
    with timing("streaks"):
        if scene.streaks.enabled and scene.streaks.descriptor == "colour-256":
            if image_of is None:
                raise ScenetuneError("The colour-256 descriptor needs the frames. Pass image_of, or choose another.")
            merged = merged.replace(descriptors=full_histograms(merged, image_of))
        boxes, source, expected_xyxy, state = follow(scene, windows, merged, state or StreakState())
    with timing("sanity"):
        streaked = Streaked(boxes, source, expected_xyxy, rejections(scene, layout.size_wh, boxes, "final"))
    with timing("final"):
        final = finish(
            scene,
            layout.size_wh,
            boxes,
            streaked.rejected_by,
            _suppressed_frames(scene, windows, body, canonical),
            grouper,
        )
        reported = final.boxes[final.boxes.scores >= np.float32(scene.output.min_score)]
    trace = Trace(
        scene,
        windows,
        body,
        part,
        branches[0],
        pairs,
        branches[1],
        branches[2],
        merged,
        streaked,
        final,
        reported,
        timings,
    )
    return trace, state


def _suppressed_frames(scene: Scene, windows: Windows, body: Weighted, canonical: Groups) -> Ints:
    """Where an outside detector gave about one box an object: grouping then finds little to join."""
    frames = np.arange(windows.frames.start, windows.frames.stop)
    if not windows.layout.outside or scene.outside.suppressed == "no":
        return frames[:0]
    boxes, groups = (np.diff(each.boxes.frame_starts(windows.frames)) for each in (body, canonical))
    return frames if scene.outside.suppressed == "yes" else frames[groups >= SUPPRESSED_SHARE * boxes]


def _per_usual_step(groups: Groups, scale_step: float) -> Groups:
    """A finer pyramid gives more windows on each object, which should not raise its score."""
    if scale_step == USUAL_STEP:
        return groups
    share = math.log(scale_step) / math.log(USUAL_STEP)
    return replace(groups, boxes=groups.boxes.replace(scores=groups.boxes.scores * share))
