"""Which sizes to search for where: the upscale and the scan's region, from a perspective."""

import numpy as np
import shapely

from scenetune.arrays import Size
from scenetune.calibrate.perspective import reshaped
from scenetune.calibrate.proposals import Proposal
from scenetune.pipeline.sanity import allowed_ground
from scenetune.pipeline.scanner import MAX_UPSCALE, Scanner, load_detectors, upscale_for
from scenetune.scene import Scene
from scenetune.scene.blocks import BoxShape
from scenetune.scene.perspective import Perspective, Region
from scenetune.scene.zones import Outline

TITLE = "Where to search"

USUAL_SPREAD = 0.15
WORK_SHARE = 0.5  # of the uncalibrated scan; a floor that runs to the horizon would have no smallest size otherwise


def propose(scene: Scene, size_wh: Size) -> Proposal:
    """For the scene's perspective, and within its keep-only polygons."""
    if scene.perspective is None:
        return Proposal(TITLE, "Left alone: without a perspective, every size is sought everywhere.")
    detectors = load_detectors(scene)
    _, top, _, bottom = detectors[0].model.geometry.object_box

    def work(upscale: float | None, region: Region | None) -> int:
        settings = {"scan.upscale": upscale, "scan.region": region, "reference_size": None}
        return Scanner(scene.edit(settings), size_wh, detectors).work

    usual_region = Region(perspective=reshaped(scene.perspective, scene.box, BoxShape()), floor=_floor(scene))
    widening = min(2.0, max(1.0, scene.perspective.spread / USUAL_SPREAD))
    region = usual_region.edit({name: round(usual_region.get(name) ** widening, 3) for name in ("shortest", "tallest")})
    needed = (bottom - top) / max(_smallest_in_view(scene.perspective) * size_wh[1], 1)
    usual = upscale_for(Scene(), size_wh, detectors[0].model)
    upscale, whole = min(needed, MAX_UPSCALE), max(work(None, None), 1)
    while upscale > usual and work(upscale, region) > WORK_SHARE * whole:
        upscale = max(usual, upscale / 1.1)
    upscale = round(max(upscale, 0.05), 3)
    text = (
        f"Objects from {(bottom - top) / upscale:.0f} pixels tall, each size only where it can stand: "
        f"{work(upscale, region) / whole:.0%} of the work of an uncalibrated scan."
    )
    reference = scene.reference_size or size_wh
    return Proposal(TITLE, text, {"scan.upscale": round(upscale * size_wh[1] / reference[1], 3), "scan.region": region})


def _smallest_in_view(perspective: Perspective) -> float:
    """In frame heights, anywhere on the floor and not just where people were seen."""
    x, foot = np.meshgrid([0.0, 1.0], np.linspace(0, 1, 101))
    expected = perspective.plane.height(x, foot)
    mostly_in_view = foot >= 0.8 * expected
    least = (expected - perspective.doubt(x, foot))[mostly_in_view]
    return 0.8 * float(least.min() if len(least) else expected.min())


def _floor(scene: Scene) -> Outline | None:
    """Generous, so that a polygon can be adjusted without a new scan."""
    if (ground := allowed_ground(scene)) is None:
        return None
    outline = ground.buffer(0.08, join_style="bevel").intersection(shapely.box(-1, -1, 2, 2))
    return None if outline.is_empty else tuple(outline.exterior.coords[:-1])
