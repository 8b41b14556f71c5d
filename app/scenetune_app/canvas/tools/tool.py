"""What every tool can do: ask "Why?" with a click, and offer handles to drag."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import Qt

from scenetune.arrays import Floats
from scenetune_app.canvas.sketch import Sketch
from scenetune_app.state.bench import Bench
from scenetune_app.state.picking import nearest
from scenetune_app.state.view import Probe


@dataclass(frozen=True)
class Pointer:
    xy: Floats  # frame pixels
    pixel: float  # frame pixels for one screen pixel
    shift: bool
    control: bool

    @property
    def reach(self) -> float:
        return 9 * self.pixel


@dataclass(frozen=True)
class KeyPress:
    shift: bool
    gesture: object  # the same while the key is held


Drag = Callable[[Pointer, object], object]  # called with each move, and the gesture
Keys = dict[Qt.Key, Callable[[KeyPress], object]]


@dataclass(frozen=True)
class Handle:
    xy: Floats
    hint: str
    cursor: Qt.CursorShape
    drag: Drag


class Tool:
    """A press and release in one place is a click; with movement between, it is a drag."""

    idle_hint = "Click a box, or a place where someone was missed, to see why."

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.pointer: Pointer | None = None  # None while it is off the picture

    def handles(self) -> list[Handle]:
        return []

    def handle_at(self, pointer: Pointer | None) -> Handle | None:
        return _handle_under(pointer, self.handles()) if pointer else None

    def advice(self) -> tuple[str, Qt.CursorShape]:
        """What the next click does, and the cursor that says so."""
        handle = self.handle_at(self.pointer)
        return (handle.hint, handle.cursor) if handle else (self.idle_hint, Qt.CursorShape.ArrowCursor)

    def press(self, pointer: Pointer) -> Drag | None:
        """A handle that is grabbed off its middle does not jump to the pointer."""
        if (handle := self.handle_at(pointer)) is None:
            return None
        return lambda moved, gesture: handle.drag(replace(moved, xy=moved.xy + handle.xy - pointer.xy), gesture)

    def release(self) -> None:
        """The end of any press."""

    def click(self, pointer: Pointer, gesture: object) -> None:
        self.bench.view.update(probe=Probe(self.bench.shown_frame, (float(pointer.xy[0]), float(pointer.xy[1]))))
        self.bench.find_probed_streak()

    def double_click(self, pointer: Pointer) -> bool:
        """False lets it count as one more press."""
        return False

    def right_click(self, pointer: Pointer) -> None:
        """Most tools have no use for it."""

    def key_actions(self) -> Keys:
        """The keys that the tool takes just now, ahead of the window's shortcuts."""
        return {Qt.Key.Key_Escape: lambda _: self.bench.view.update(probe=None)}

    def draw_under(self, sketch: Sketch) -> None:
        """Between the picture and the overlays."""

    def draw(self, sketch: Sketch) -> None:
        """On top of the overlays."""

    def draw_handles(self, sketch: Sketch, colour: str) -> None:
        handles = self.handles()
        active = _handle_under(self.pointer, handles)
        for handle in handles:
            sketch.handle(handle.xy, colour, handle is active)


def _handle_under(pointer: Pointer | None, handles: list[Handle]) -> Handle | None:
    index = nearest(np.array([handle.xy for handle in handles]), pointer.xy, pointer.reach) if pointer else None
    return None if index is None else handles[index]


ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
