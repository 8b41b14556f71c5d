"""Carrying a starting scene over to footage of another shape, or from a camera that has moved."""

from collections.abc import Iterator

from scenetune.analysis.staleness import check_pictures, has_other_shape, shifted
from scenetune.calibrate.proposals import Proposal
from scenetune.pipeline.scanner import upscale_for
from scenetune.scene import Scene
from scenetune.video import Video


def propose(scene: Scene, video: Video, frames: range) -> Iterator[Proposal]:
    """The new reference picture ends the warnings about a stale scene, so nothing stale may stay behind."""
    if scene.reference_size and has_other_shape(scene, video.size_wh):
        upscale = scene.scan.upscale and min(16, max(0.05, upscale_for(scene, video.size_wh)))
        text = "The scene was made on {}x{} frames, and now takes this footage's shape.".format(*scene.reference_size)
        yield Proposal("Frame size", text, {"reference_size": video.size_wh, "scan.upscale": upscale})
    spread = (video[frames[len(frames) * third // 3]].image for third in range(3))
    if not (scene.zones and (stale := check_pictures(scene, video.size_wh, spread))):
        return
    if stale.movement is None:
        yield Proposal("Moved camera", "This is not the view that the polygons were drawn on. Check each of them.")
    else:
        moved = shifted(scene, stale.movement).zones
        changes = {f"zones.{at}.points": zone.points for at, zone in enumerate(moved)}
        yield Proposal("Moved camera", "The camera has moved, and the polygons are moved with the picture.", changes)
