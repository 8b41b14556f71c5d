"""Compiling the kernels that the default scene uses, or loading them from disk, ahead of need."""

import numpy as np

from scenetune.detections import Detections
from scenetune.pipeline.appearance import LENGTH
from scenetune.pipeline.blocks import run_blocks
from scenetune.pipeline.outside import BODY, PART
from scenetune.pipeline.scanner import Scanner
from scenetune.pipeline.windows import Layout, Windows
from scenetune.scene import Scene


def warm_up() -> None:
    noise = np.random.default_rng(0).integers(0, 256, (136, 104, 3), np.uint8)
    Scanner(Scene().edit({"scan.upscale": 2}), (104, 136)).scan(noise)
    warm_up_blocks()


def warm_up_blocks() -> None:
    """With one body, and one part that fits it."""
    body, part = (Detections([each.object_box], descriptors=np.ones((1, LENGTH), np.uint8)) for each in (BODY, PART))
    layout = Layout((100, 100), 1.0, 1.05, 0.0, BODY, PART)
    run_blocks(Windows(layout, range(1), np.zeros(1), np.zeros((1, 2)), body, part), Scene(), device="cpu")
