"""The pairs of body and part windows that fusion made on this frame."""

import numpy as np

from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Tool

BODY_COLOUR, PART_COLOUR = theme.SKY, theme.PURPLE
_MOST_LINKS = 200
_MOST_GROUPS = 20


class PairsTool(Tool):
    idle_hint = "Lines join paired bodies and parts, and each group's best pair is boxed. Click a box to see why."

    def draw(self, sketch: Sketch) -> None:
        if (preview := self.bench.results.preview) is None:
            return
        trace = preview.trace
        bodies, parts = trace.body.boxes, trace.part.boxes
        pairs = np.flatnonzero(bodies.frames[trace.pairs.body_rows] == preview.frame)
        weights = bodies.scores[trace.pairs.body_rows[pairs]] * parts.scores[trace.pairs.part_rows[pairs]]
        pairs = pairs[np.argsort(-weights, kind="stable")]
        best = pairs[np.sort(np.unique(trace.fusion.group_of[pairs], return_index=True)[1])[:_MOST_GROUPS]]
        linked = pairs[:_MOST_LINKS]
        links = np.hstack([bodies[trace.pairs.body_rows[linked]].centres, parts[trace.pairs.part_rows[linked]].centres])
        sketch.segments(links, theme.translucent(theme.YELLOW, 110))
        sketch.boxes(bodies.xyxy[trace.pairs.body_rows[best]], BODY_COLOUR, 1)
        sketch.boxes(parts.xyxy[trace.pairs.part_rows[best]], PART_COLOUR, 1)
