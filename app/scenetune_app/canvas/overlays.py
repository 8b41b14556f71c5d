"""Everything that is drawn over the picture, apart from the tool in hand."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt

from scenetune.analysis.differences import compare
from scenetune.arrays import Size
from scenetune.scene import Scene, Zone
from scenetune_app import theme
from scenetune_app.canvas.layers import LAYERS, rejected_boxes
from scenetune_app.canvas.sketch import Sketch, corners_of
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Shot

if TYPE_CHECKING:
    from scenetune.analysis.preview import Preview

ZONE_COLOURS = {"exclude": theme.ORANGE, "keep-only": theme.SKY, "raise-threshold": theme.YELLOW}
REMOVED_COLOUR, ADDED_COLOUR = theme.PURPLE, theme.YELLOW
_ANCHOR_DEPTHS = {"head": 0.0, "centre": 0.5, "foot": 1.0}


def draw_overlays(sketch: Sketch, bench: Bench, shot: Shot, pinned: bool) -> None:
    """`pinned` draws scene A's picture instead of the current scene's."""
    now = bench.view.now
    preview = shot.pinned if pinned else shot.preview
    for key, layer in LAYERS.items():
        if key not in now.layers:
            continue
        if key == "polygons":
            scene = now.pin.scene if pinned and now.pin else bench.document.scene
            draw_zones(sketch, scene, bench.size_wh, editing=now.page == "polygons")
        elif key == "labels":
            _draw_labels(sketch, bench, shot.frame)
        elif preview and layer.draw:
            layer.draw(sketch, preview, layer)
    if now.pin and shot.preview and shot.pinned and now.page != "labels":
        _draw_difference(sketch, shot.pinned, shot.preview, pinned or not now.side_by_side, not pinned)
    if not pinned and now.page == "polygons" and preview:
        _draw_anchors(sketch, bench, preview)
    if not pinned:
        _draw_probe(sketch, bench, shot.frame)


def draw_badges(sketch: Sketch, bench: Bench, shot: Shot, pinned: bool) -> None:
    """Says whose boxes these are, and whether they are final."""
    now, results = bench.view.now, bench.results
    preview = shot.pinned if pinned else shot.preview
    badges = []
    if now.pin and now.side_by_side:
        badges.append((f"A: {now.pin.name}", REMOVED_COLOUR) if pinned else ("Current scene", theme.GREEN))
    if not results.ready:
        badges.append(("Preparing the detector…", theme.GREY))
    elif preview is None:
        badges.append(("No result for this frame" if shot.failed else "Not analysed yet", theme.GREY))
    elif not preview.exact:
        badges.append(("Provisional", theme.GREY))
    if shot.frame in bench.document.labels.complete_frames and now.page == "labels":
        badges.append(("\N{CHECK MARK} Frame complete", theme.WHITE))
    sketch.badges(badges)


def draw_zones(sketch: Sketch, scene: Scene, size_wh: Size, editing: bool = False) -> None:
    for zone in scene.zones:
        points = np.array(zone.points) * size_wh
        applies = zone.enabled and scene.sanity.enabled
        colour = ZONE_COLOURS.get(zone.kind, theme.ORANGE) if applies else theme.GREY
        if applies and zone.kind != "keep-only":
            sketch.area_of(points, theme.translucent(colour, 55 if editing else 35))
        sketch.outline(points, colour, dashed=not applies)
        if editing:
            sketch.tag(points[points.sum(axis=1).argmin()], zone.name, colour, below=True, shift=8)


def _draw_anchors(sketch: Sketch, bench: Bench, preview: Preview) -> None:
    """The point of each box that the selected polygon, or a new one, would test."""
    zones, selected = bench.document.scene.zones, bench.view.now.zone
    anchor = zones[selected].anchor if selected is not None else Zone.model_fields["anchor"].default
    if anchor not in _ANCHOR_DEPTHS:
        return
    for boxes, colour in ((rejected_boxes(preview), theme.VERMILION), (preview.detections, theme.GREEN)):
        points = np.column_stack([boxes.centres[:, 0], boxes.xyxy[:, 1] + _ANCHOR_DEPTHS[anchor] * boxes.heights])
        sketch.dots(points, "black", 9)
        sketch.dots(points, colour, 6)


def _draw_labels(sketch: Sketch, bench: Bench, frame: int) -> None:
    labels = bench.document.labels
    for region in labels.regions_on(frame).values():
        sketch.area_of(
            corners_of(region),
            theme.translucent(theme.WHITE, 110),
            Qt.BrushStyle.BDiagPattern,
        )
        sketch.boxes(region, theme.GREY, 1)
    for index, box in labels.people_on(frame).items():
        sketch.boxes(box, LAYERS["labels"].colour, 1, dashed=not labels.tracks[index].has_key(frame))


def _draw_difference(sketch: Sketch, before: Preview, after: Preview, removed: bool, added: bool) -> None:
    if removed and added:  # both scenes share one picture
        sketch.boxes(before.detections.xyxy, REMOVED_COLOUR, 1, dashed=True)
    difference = compare(before.detections, after.detections)
    for shown, change, text, colour in (
        (removed, difference.removed, "\N{MINUS SIGN} removed", REMOVED_COLOUR),
        (added, difference.added, "+ added", ADDED_COLOUR),
    ):
        if shown:
            sketch.boxes(change.boxes.xyxy, colour, 2)
            for box in change.boxes.xyxy:
                sketch.tag(box[[0, 3]], text, colour, below=True)


def _draw_probe(sketch: Sketch, bench: Bench, frame: int) -> None:
    probe, answer = bench.view.now.probe, bench.results.answer
    if probe is None:
        return
    if answer and answer.frame == frame and answer.explanation and answer.explanation.xyxy:
        box = np.array(answer.explanation.xyxy) + np.array([-4, -4, 4, 4]) / sketch.projection.scale
        corners = corners_of(box)
        arm = (box[2] - box[0]) / 4
        inward = np.sign(corners.mean(axis=0) - corners) * arm
        for axis in np.eye(2):
            sketch.segments(np.hstack([corners, corners + inward * axis]), theme.WHITE, 2)
    if probe.frame == frame:
        sketch.ellipses(np.array(probe.point), np.full(2, 4 / sketch.projection.scale), theme.WHITE, 1.5)
