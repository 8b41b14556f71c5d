"""Carrying a starting scene over to footage of another shape, or from a camera that has moved."""

from collections.abc import Iterator

from scenetune.analysis.staleness import check_pictures, reshaping, shifted
from scenetune.calibrate.proposals import Proposal
from scenetune.scene import Scene
from scenetune.video import Video


def propose(scene: Scene, video: Video, frames: range) -> Iterator[Proposal]:
    """The new reference picture ends the warnings about a stale scene, so nothing stale may stay behind."""
    if scene.reference_size and (reshaped := reshaping(scene, video.size_wh)):
        text = "The scene was made on {}x{} frames, and now takes this footage's shape.".format(*scene.reference_size)
        yield Proposal("Frame size", text, reshaped)
    middle = (video[frames[len(frames) * eighth // 8]].image for eighth in (3, 4, 5))  # as the new picture will show
    if not (stale := check_pictures(scene, video.size_wh, middle)):
        return
    if stale.movement is None:
        carried = scene.edit({"perspective": None, "scan.region": None})
        earlier = "The earlier perspective and search region are cleared, since they were made for another view."
        polygons = Proposal("Changed view", "This is not the view that the polygons were drawn on. Check each of them.")
    else:
        carried = shifted(scene, stale.movement)
        earlier = "The earlier perspective, search region and scaling grid are moved with the picture."
        moved = {f"zones.{at}.points": zone.points for at, zone in enumerate(carried.zones)}
        polygons = Proposal("Changed view", "The view has changed, and the polygons are moved with the picture.", moved)
    if scene.zones:
        yield polygons
    tied_to_places = ("perspective", "scan.region", "scaling.grid")
    if changes := {path: carried.get(path) for path in tied_to_places if carried.get(path) != scene.get(path)}:
        yield Proposal("Earlier settings", earlier, changes)
