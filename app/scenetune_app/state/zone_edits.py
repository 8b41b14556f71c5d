"""The edits to polygons that the picture and the panel share. Points here are in pixels of the frame."""

from itertools import count

import numpy as np

from scenetune.arrays import Floats
from scenetune.scene import Zone, outline_fault
from scenetune.scene.zones import Outline
from scenetune_app.state.bench import Bench


def outlines(bench: Bench) -> list[Floats]:
    return [np.array(zone.points) * bench.size_wh for zone in bench.document.scene.zones]


def selected_outline(bench: Bench) -> Floats | None:
    zone, every = bench.view.now.zone, outlines(bench)
    return every[zone] if zone is not None and zone < len(every) else None


def fault_of(bench: Bench, points: Floats) -> str | None:
    return outline_fault(_fractions(bench, points))


def add_zone(bench: Bench, points: Floats) -> bool:
    zones = bench.document.scene.zones
    taken = {zone.name for zone in zones}
    name = next(name for number in count(1) if (name := f"{Zone.model_fields['name'].default} {number}") not in taken)
    if not bench.document.edit({"zones": (*zones, {"name": name, "points": _fractions(bench, points)})}, "Add polygon"):
        return False
    bench.view.update(zone=len(zones), vertex=None, drawing=None)
    return True


def reshape_selected(bench: Bench, points: Floats, text: str, gesture: object = None) -> bool:
    if fault := fault_of(bench, points):
        bench.document.remarked.emit(f"Not changed: {fault}.")
        return False
    return bench.document.edit({f"zones.{bench.view.now.zone}.points": _fractions(bench, points)}, text, gesture)


def delete_selected_zone(bench: Bench) -> None:
    doomed = bench.view.now.zone
    bench.view.update(zone=None, vertex=None)
    zones = [zone for index, zone in enumerate(bench.document.scene.zones) if index != doomed]
    bench.document.edit({"zones": zones}, "Delete polygon")


def start_drawing(bench: Bench) -> None:
    if bench.results.clip:
        bench.playback.pause()
        bench.view.open_page("polygons")
        bench.view.update(drawing="polygon", zone=None, vertex=None, layers=bench.view.now.layers | {"polygons"})


def _fractions(bench: Bench, points: Floats) -> Outline:
    return tuple((x, y) for x, y in (points.reshape(-1, 2) / bench.size_wh).round(6).tolist())
