"""The list of polygons, and the settings and corners of the selected one."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSpinBox

from scenetune.scene import Zone
from scenetune_app.canvas.overlays import ZONE_COLOURS
from scenetune_app.panels.page import Page
from scenetune_app.state import zone_edits
from scenetune_app.state.bench import Bench
from scenetune_app.theme import ORANGE
from scenetune_app.widgets.basics import button, column, guard_wheel, label, note, row, tip
from scenetune_app.widgets.editors import number_box, show_number
from scenetune_app.widgets.form import Form
from scenetune_app.widgets.swatch import swatch

_FARTHEST_PIXEL = 200_000


class PolygonsPage(Page):
    key, title, glyph = "polygons", "Polygons", "vector-polygon"
    purpose = "Outline where nobody can be, or the only places that matter. A polygon tests the dot on each box."
    blocks = ("sanity", "zones")

    def __init__(self, bench: Bench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.new = button("New polygon", "plus", "Draw a polygon (N)", partial(zone_edits.start_drawing, bench))
        self.delete = button(
            "Delete", "delete-outline", "Delete the selected polygon", partial(zone_edits.delete_selected_zone, bench)
        )
        self.importer = button("Import…", "import", "From another tool (Ctrl+I)", actions["import_polygons"].trigger)
        self.exporter = button("Export…", "export", "For another tool (Ctrl+E)", actions["export_polygons"].trigger)
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(88)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.currentRowChanged.connect(self._select)
        self.list.itemChanged.connect(self._switch)
        self._listed: object = None
        names = [name for name in Zone.model_fields if name not in ("points", "enabled")]
        self.form = Form(bench, names, model=Zone, prefix=None)
        self.corner = QSpinBox(minimum=1)
        self.corner.setWrapping(True)
        self.corner.setToolTip(tip("Which corner the coordinates belong to."))
        self.corner.valueChanged.connect(lambda number: bench.view.update(vertex=number - 1))
        guard_wheel(self.corner)
        bounds = (-_FARTHEST_PIXEL, _FARTHEST_PIXEL)
        self.coordinates = [number_box(bounds, 1, partial(self._place_corner, axis)) for axis in (0, 1)]
        self._details = column(
            self.form,
            row(label("Corner"), label("in pixels of the frame", "unit"), None),
            row(self.corner, None, label("x"), self.coordinates[0], label("y"), self.coordinates[1], spacing=4),
        )
        self.lay_out(
            note(self.purpose),
            column(row(self.new, self.delete), row(self.importer, self.exporter), spacing=4),
            self.list,
            self._details,
            Form(bench, ["sanity"]),
            refresh_on=(bench.document.scene_changed, bench.view.changed, bench.results.clip_changed),
        )

    def refresh(self) -> None:
        zones, now = self.bench.document.scene.zones, self.bench.view.now
        points = zone_edits.selected_outline(self.bench)
        with QSignalBlocker(self.list):
            if (listed := [(zone.name, zone.enabled, zone.kind) for zone in zones]) != self._listed:
                self._listed = listed
                self._fill_list(zones)
            self.list.setCurrentRow(-1 if now.zone is None else now.zone)
        self.new.setEnabled(self.bench.results.clip is not None)
        self.delete.setEnabled(points is not None)
        self._details.setVisible(points is not None)
        self.form.point_at(None if points is None else f"zones.{now.zone}.")
        if points is None or now.zone is None:
            return
        zone = zones[now.zone]
        applies = {"covered": zone.anchor == "covered", "min_score": zone.kind == "raise-threshold"}
        self.form.hide_only([name for name in applies if not applies[name]])
        with QSignalBlocker(self.corner):
            self.corner.setMaximum(len(points))
            self.corner.setValue((now.vertex or 0) + 1)
        for box, value in zip(self.coordinates, points[self.corner.value() - 1], strict=True):
            show_number(box, value)

    def _fill_list(self, zones: tuple[Zone, ...]) -> None:
        """Items are reused, because this can run inside one's own signal."""
        while self.list.count() > len(zones):
            self.list.takeItem(len(zones))
        for index, zone in enumerate(zones):
            item = self.list.item(index) or QListWidgetItem(self.list)
            item.setText(zone.name)
            item.setToolTip(tip(zone.name))
            item.setIcon(swatch(ZONE_COLOURS.get(zone.kind, ORANGE)))
            item.setCheckState(Qt.CheckState.Checked if zone.enabled else Qt.CheckState.Unchecked)

    def _select(self, index: int) -> None:
        self.bench.view.update(zone=index if index >= 0 else None, vertex=None, drawing=None)

    def _switch(self, item: QListWidgetItem) -> None:
        enabled = item.checkState() == Qt.CheckState.Checked
        self.bench.document.edit({f"zones.{self.list.row(item)}.enabled": enabled}, "Switch polygon")

    def _place_corner(self, axis: int, value: float, gesture: object) -> None:
        if (points := zone_edits.selected_outline(self.bench)) is not None:
            points[self.corner.value() - 1, axis] = value
            zone_edits.reshape_selected(self.bench, points, "Move corner", gesture)
            self.bench.view.update(vertex=self.corner.value() - 1)
            self.refresh()
