"""The switches for the overlays, which are also their legend."""

from functools import partial

from scenetune_app.canvas.layers import LAYERS
from scenetune_app.panels.page import Panel
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import column, tip
from scenetune_app.widgets.editors import check_box
from scenetune_app.widgets.swatch import swatch


class LayersPanel(Panel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.boxes = {}
        for key, layer in reversed(LAYERS.items()):
            self.boxes[key] = box = check_box(layer.title, partial(bench.view.show_layer, key))
            box.setIcon(swatch(layer.colour, layer.width, layer.dashed))
            box.setToolTip(tip(layer.explanation))
        self.lay_out(column(*self.boxes.values(), spacing=1), refresh_on=(bench.view.changed,))

    def refresh(self) -> None:
        for key, box in self.boxes.items():
            box.setChecked(key in self.bench.view.now.layers)
