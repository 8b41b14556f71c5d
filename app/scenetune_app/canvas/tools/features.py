"""One level of the pyramid as the detector sees it, over the frame."""

from scenetune_app.canvas.sketch import Sketch
from scenetune_app.canvas.tools.tool import Tool

_OPACITY = 0.85  # a trace of the frame helps to find one's way


class FeatureTool(Tool):
    def draw_under(self, sketch: Sketch) -> None:
        levels, wanted = self.bench.results.levels, self.bench.view.now.level is not None
        if wanted and levels and levels.features is not None and levels.frame == self.bench.shown_frame:
            sketch.picture(levels.features, levels.xyxy, _OPACITY)
