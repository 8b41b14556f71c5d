"""The overlays that can be switched on and off: what each one is called, how it looks, and how it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from scenetune.arrays import Floats, Mask
from scenetune.detections import NO_ID, Detections
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch

if TYPE_CHECKING:
    from scenetune.analysis.preview import Preview
    from scenetune.pipeline.trace import Branch, Streaked

_MOST_TAGS = 40  # beyond this, text would hide the picture
_SHADES = 5
_TO_FOOT = np.array([[0.5, 0], [0, 0], [0.5, 0], [0, 1]], np.float32)  # from xyxy


@dataclass(frozen=True)
class Layer:
    key: str
    title: str
    explanation: str
    colour: str
    draw: Callable[[Sketch, Preview, Layer], None] | None  # None if it is drawn from the document
    width: int = 1
    dashed: bool = False

    def boxes(self, sketch: Sketch, xyxy: Floats, alpha: int = 255) -> None:
        sketch.boxes(xyxy, theme.translucent(self.colour, alpha), self.width, self.dashed)


def _raw(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    windows = preview.trace.windows
    layer.boxes(sketch, windows.layout.body.objects(windows.body.on_frame(preview.frame).xyxy), 90)


def _thresholded(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    layer.boxes(sketch, preview.trace.body.boxes.on_frame(preview.frame).xyxy, 130)


def _parts(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    layer.boxes(sketch, preview.trace.part.boxes.on_frame(preview.frame).xyxy, 130)


def _scaled(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    boxes = preview.trace.body.boxes.on_frame(preview.frame)
    shades = np.ceil(_SHADES * boxes.scores / boxes.scores.max(initial=1e-9))
    for shade in range(1, _SHADES + 1):
        layer.boxes(sketch, boxes.xyxy[shades == shade], round(255 * (shade / _SHADES) ** 1.5))


def _canonical(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    layer.boxes(sketch, preview.trace.canonical.boxes.on_frame(preview.frame).xyxy)


def _fused(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    for branch in (preview.trace.fusion, preview.trace.stand_ins):
        layer.boxes(sketch, branch.boxes.on_frame(preview.frame).xyxy)


@lru_cache(2)
def rejected_boxes(preview: Preview) -> Detections:
    """What the polygons dropped on this frame, strongest first. The ids are indices into the scene's zones."""
    from scenetune.pipeline.trace import to_scores

    trace = preview.trace
    stages: tuple[Branch | Streaked, ...] = (trace.canonical, trace.fusion, trace.stand_ins, trace.streaked)
    columns = [(stage.boxes.xyxy, stage.boxes.scores, stage.boxes.frames, stage.rejected_by) for stage in stages]
    xyxy, scores, frames, zones = map(np.concatenate, zip(*columns, strict=True))
    rows = np.flatnonzero((frames == preview.frame) & (zones >= 0))
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return Detections(xyxy[rows], to_scores(scores[rows], trace.scene), ids=zones[rows])


def _rejected(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    """A polygon is named once, on its strongest box; the weak boxes that would never be reported are faint."""
    if not len(boxes := rejected_boxes(preview)):
        return
    scene, named = preview.trace.scene, np.unique(boxes.ids, return_index=True)[1]
    strong = boxes.scores >= scene.output.min_score
    strong[named] = True
    layer.boxes(sketch, boxes.xyxy[~strong], 70)
    layer.boxes(sketch, boxes.xyxy[strong])
    sketch.segments(boxes.xyxy[named], layer.colour)
    for row in named:
        sketch.tag(boxes.xyxy[row, :2], f"\N{MULTIPLICATION SIGN} {scene.zones[boxes.ids[row]].name}", layer.colour)


def _weak(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    boxes = preview.trace.final.boxes.on_frame(preview.frame)
    _with_scores(sketch, boxes, boxes.scores < np.float32(preview.trace.scene.output.min_score), layer)


def _trails(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    trails = preview.trails
    rows = np.flatnonzero((trails.ids[:, None] == preview.detections.ids).any(axis=1) & (trails.ids != NO_ID))
    rows = rows[np.argsort(trails.ids[rows], kind="stable")]
    feet, ids = trails.xyxy[rows] @ _TO_FOOT, trails.ids[rows]
    sketch.segments(np.hstack([feet[:-1], feet[1:]])[ids[:-1] == ids[1:]], layer.colour, layer.width)


def _predicted(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    _with_scores(sketch, preview.detections, preview.detections.predicted, layer)


def _final(sketch: Sketch, preview: Preview, layer: Layer) -> None:
    _with_scores(sketch, preview.detections, ~preview.detections.predicted, layer)


def draw_reported(sketch: Sketch, boxes: Detections) -> None:
    """As the layers draw them, for a picture that has no trace."""
    _with_scores(sketch, boxes, boxes.predicted, LAYERS["predicted"])
    _with_scores(sketch, boxes, ~boxes.predicted, LAYERS["final"])


def _with_scores(sketch: Sketch, boxes: Detections, chosen: Mask, layer: Layer) -> None:
    layer.boxes(sketch, boxes.xyxy[chosen])
    tagged = (column[chosen][:_MOST_TAGS].tolist() for column in (boxes.xyxy, boxes.ids, boxes.scores))
    for box, streak, score in zip(*tagged, strict=True):
        sketch.tag(box[:2], f"{score:.2f}" if streak == NO_ID else f"#{streak} {score:.2f}", layer.colour, spare=True)


# In the order of the pipeline, which is also the order of drawing.
LAYERS = {
    layer.key: layer
    for layer in (
        Layer("raw", "Raw windows", "Every body window that the scan stored.", theme.GREY, _raw),
        Layer("thresholded", "Above threshold", "Body windows above their threshold.", theme.BLUE, _thresholded),
        Layer("parts", "Part windows", "Part windows above their threshold.", theme.PURPLE, _parts),
        Layer("scaled", "Scaled weights", "Brighter for more weight after metric scaling.", theme.YELLOW, _scaled),
        Layer("canonical", "Body groups", "The groups of the body branch.", theme.SKY, _canonical, 2),
        Layer("fusion", "Fusion groups", "The groups of the fusion branch.", theme.PURPLE, _fused, 2, True),
        Layer("polygons", "Polygons", "The outlines of the polygons.", theme.ORANGE, None, 2),
        Layer("rejected", "Rejected", "Boxes that a polygon dropped, with its name.", theme.VERMILION, _rejected),
        Layer("weak", "Below minimum", "Final boxes under the minimum score.", theme.GREY, _weak, 1, True),
        Layer("labels", "Labels", "Labelled people and ignore regions.", theme.WHITE, None),
        Layer("trails", "Streak trails", "Where each streak's feet have been.", theme.SKY, _trails, 2),
        Layer("predicted", "Predicted", "Boxes that a streak bridged over a miss.", theme.GREEN, _predicted, 2, True),
        Layer("final", "Detections", "The reported boxes, with streak id and score.", theme.GREEN, _final, 2),
    )
}
