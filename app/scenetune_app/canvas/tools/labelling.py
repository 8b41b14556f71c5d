"""Labelling people on key frames, reviewing detections, and marking regions to ignore."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from scenetune.analysis import label_editing
from scenetune.arrays import Floats
from scenetune.formats.label_file import LabelFile
from scenetune_app import theme
from scenetune_app.canvas.sketch import Sketch, corners_of
from scenetune_app.canvas.tools.tool import Drag, Keys, Pointer, Tool
from scenetune_app.state import label_edits
from scenetune_app.state.label_edits import as_box
from scenetune_app.state.picking import pick_box, pick_sides

_CURSORS = {
    (0,): Qt.CursorShape.SizeHorCursor,
    (2,): Qt.CursorShape.SizeHorCursor,
    (1,): Qt.CursorShape.SizeVerCursor,
    (3,): Qt.CursorShape.SizeVerCursor,
    (0, 1): Qt.CursorShape.SizeFDiagCursor,
    (2, 3): Qt.CursorShape.SizeFDiagCursor,
    (2, 1): Qt.CursorShape.SizeBDiagCursor,
    (0, 3): Qt.CursorShape.SizeBDiagCursor,
}


@dataclass(frozen=True)
class _Target:
    """A box that can be dragged: a person's or an ignore region's."""

    xyxy: Floats
    track: int | None = None
    region: int | None = None


class LabelTool(Tool):
    def advice(self) -> tuple[str, Qt.CursorShape]:
        now = self.bench.view.now
        if now.drawing == "ignore":
            return "Drag over the region to ignore on every frame. Esc cancels.", Qt.CursorShape.CrossCursor
        if self.pointer and (target := self._target(self.pointer)):
            sides = tuple(pick_sides(target.xyxy, self.pointer.xy, self.pointer.reach))
            what = "this ignore region" if target.track is None else "this person, which makes this a key frame"
            hint = f"Drag to {'resize' if sides in _CURSORS else 'move'} {what}. Ctrl+drag draws over it."
            return hint, _CURSORS.get(sides, Qt.CursorShape.SizeAllCursor)
        if now.track is not None:
            hint = "Go to another frame and drag this person's box, or Shift+drag it anew. Delete removes the key."
        else:
            hint = "Drag around a person. A accepts the marked detection, X rejects it, C marks the frame complete."
        return hint, Qt.CursorShape.CrossCursor

    def press(self, pointer: Pointer) -> Drag | None:
        self.bench.playback.pause()
        now, labels, frame = self.bench.view.now, self.bench.document.labels, self.bench.shown_frame
        drawn = np.tile(pointer.xy, 2)
        if now.drawing == "ignore":
            target, sides = _Target(drawn, region=len(labels.ignore_regions)), [2, 3]
        elif pointer.shift and now.track is not None:
            target, sides = _Target(drawn, now.track), [2, 3]
        elif found := self._target(pointer):
            target, sides = found, pick_sides(found.xyxy, pointer.xy, pointer.reach)
            self.bench.view.update(track=found.track, region=found.region)
        else:
            target, sides = _Target(drawn, len(labels.tracks)), [2, 3]
            self.bench.view.update(track=None, region=None)
        return partial(self._drag, labels, frame, target, sides, pointer.xy)

    def click(self, pointer: Pointer, gesture: object) -> None:
        if self.bench.view.now.drawing is None:
            super().click(pointer, gesture)

    def key_actions(self) -> Keys:
        bench = self.bench
        return {
            Qt.Key.Key_A: lambda _: label_edits.review(bench, self._under_review(), accepted=True),
            Qt.Key.Key_X: lambda _: label_edits.review(bench, self._under_review(), accepted=False),
            Qt.Key.Key_C: lambda _: label_edits.toggle_complete(bench),
            Qt.Key.Key_G: lambda _: label_edits.start_ignore_region(bench),
            Qt.Key.Key_Delete: lambda press: label_edits.delete_selected(bench, press.shift),
            Qt.Key.Key_Backspace: lambda press: label_edits.delete_selected(bench, press.shift),
            Qt.Key.Key_Escape: lambda _: bench.view.update(drawing=None, track=None, region=None, probe=None),
        }

    def draw(self, sketch: Sketch) -> None:
        labels, frame = self.bench.document.labels, self.bench.shown_frame
        if preview := self.bench.results.preview:
            boxes = preview.detections.xyxy
            rejected = boxes[label_editing.reviewed(labels, frame, preview.detections)[1]]
            sketch.segments(np.vstack([rejected, rejected[:, [0, 3, 2, 1]]]), theme.VERMILION, 2)
            if (row := self._under_review()) is not None:
                sketch.boxes(boxes[row], theme.YELLOW)
                corner = boxes[row, 0], min(boxes[row, 3], self.bench.size_wh[1])
                sketch.tag(corner, "A accept \N{MIDDLE DOT} X reject", theme.YELLOW, below=True)
        if (target := self._selected()) is None:
            return
        is_key = target.track is None or labels.tracks[target.track].has_key(frame)
        sketch.boxes(target.xyxy, theme.WHITE, 2, dashed=not is_key)
        for corner in corners_of(target.xyxy):
            sketch.handle(corner, theme.WHITE)
        if target.track is not None:
            track = labels.tracks[target.track]
            state = "key frame" if is_key else "between keys" if track.box_on(frame) else "drag to extend"
            sketch.tag(target.xyxy[[2, 1]], f"Person {track.id}: {state}", theme.WHITE, below=True, shift=10)

    def _drag(
        self,
        labels: LabelFile,
        frame: int,
        target: _Target,
        sides: list[int],
        start: Floats,
        pointer: Pointer,
        gesture: object,
    ) -> None:
        """`labels` is as it stood at the press, so that each move replaces the one before."""
        moved = target.xyxy.copy()
        moved[sides] += np.tile(pointer.xy - start, 2)[sides]
        if target.region is not None:
            edited, text = label_editing.set_region(labels, target.region, as_box(moved)), "Set ignore region"
        elif target.track is not None and target.track < len(labels.tracks):
            edited, text = label_editing.set_key(labels, target.track, frame, as_box(moved)), "Set key frame"
        else:
            edited, text = label_editing.add_person(labels, frame, as_box(moved)), "Add person"
        self.bench.document.edit_labels(edited, text, gesture)
        layers = self.bench.view.now.layers | {"labels"}
        self.bench.view.update(track=target.track, region=target.region, drawing=None, layers=layers)

    def _selected(self) -> _Target | None:
        """A selected person who is not on this frame shows where their nearest key is."""
        now, labels, frame = self.bench.view.now, self.bench.document.labels, self.bench.shown_frame
        if now.track is not None and now.track < len(labels.tracks):
            track = labels.tracks[now.track]
            return _Target(np.array(track.box_on(frame) or track.nearest_key(frame).xyxy), now.track)
        region = labels.regions_on(frame).get(-1 if now.region is None else now.region)
        return region and _Target(np.array(region), region=now.region)

    def _target(self, pointer: Pointer) -> _Target | None:
        if pointer.control:
            return None
        selected = self._selected()
        if selected and pick_sides(selected.xyxy, pointer.xy, pointer.reach):
            return selected
        labels, frame = self.bench.document.labels, self.bench.shown_frame
        targets = [_Target(np.array(box), track) for track, box in labels.people_on(frame).items()]
        targets += [_Target(np.array(box), region=region) for region, box in labels.regions_on(frame).items()]
        row = pick_box(np.array([target.xyxy for target in targets]).reshape(-1, 4), pointer.xy, pointer.reach / 3)
        return None if row is None else targets[row]

    def _under_review(self) -> int | None:
        """The detection under the pointer, or else the next that waits."""
        preview = self.bench.results.preview
        row = pick_box(preview.detections.xyxy, self.pointer.xy) if preview and self.pointer else None
        return label_edits.next_to_review(self.bench) if row is None else row
