"""Every command, with its menu, keys and icon."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from scenetune_app.state import comparison, zone_edits
from scenetune_app.state.preferences import Paths
from scenetune_app.theme import set_icon
from scenetune_resources import DEMO_CLIP, DEMO_SCENE

if TYPE_CHECKING:
    from scenetune_app.window.main_window import MainWindow


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    glyph: str | None = None
    checkable: bool = False


def _commands(window: MainWindow) -> dict[str, list[Command | str | None]]:
    """By menu. None is a separator, and a text is a submenu that the window fills."""
    bench, files, stage, exchange = window.bench, window.files, window.stage, window.exchange
    playback, history, view = bench.playback, bench.document.history, bench.view
    return {
        "&File": [
            Command("open_clip", "Open clip…", partial(files.ask_to_open, "clip"), ("Ctrl+O",), "folder-open-outline"),
            Command("open_folder", "Open folder of images…", partial(files.ask_to_open, "folder")),
            Command("live", "Live camera…", window.show_live, ("Ctrl+Shift+L",), "cctv"),
            "Open recent",
            Command("demo", "Open the demo", partial(files.open, Paths(DEMO_CLIP, DEMO_SCENE))),
            None,
            Command("open_detections", "Open detections…", partial(files.ask_to_open, "detections"), ("Ctrl+D",)),
            Command("open_parts", "Open detections of parts…", partial(files.ask_to_open, "parts")),
            Command("open_model", "Open model…", partial(files.ask_to_open, "model")),
            Command("own_detector", "Use Scenetune's own detector", files.use_own_detector),
            None,
            "New scene",
            Command("open_scene", "Open scene…", partial(files.ask_to_open, "scene"), ("Ctrl+Shift+O",)),
            Command("save", "Save", files.save_all, ("Ctrl+S",), "content-save-outline"),
            Command("save_as", "Save scene as…", partial(files.save, "scene", True), ("Ctrl+Shift+S",)),
            None,
            Command("open_labels", "Open labels…", partial(files.ask_to_open, "labels"), ("Ctrl+L",)),
            Command("save_labels", "Save labels", partial(files.save, "labels")),
            Command("save_labels_as", "Save labels as…", partial(files.save, "labels", True)),
            None,
            Command("import_labels", "Import labels…", exchange.ask_for_labels),
            Command("import_folder", "Import a folder of labels…", partial(exchange.ask_for_labels, "label folder")),
            Command("export_labels", "Export labels…", exchange.export_labels),
            Command("import_polygons", "Import polygons…", exchange.ask_for_polygons, ("Ctrl+I",)),
            Command("export_polygons", "Export polygons…", exchange.export_polygons, ("Ctrl+E",)),
            None,
            Command("quit", "Quit", window.close, ("Ctrl+Q",)),
        ],
        "&Edit": [
            Command("undo", "Undo", history.undo, ("Ctrl+Z",), "undo"),
            Command("redo", "Redo", history.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
            None,
            Command(
                "polygon",
                "New polygon",
                partial(zone_edits.start_drawing, bench),
                ("N", "P", "Ctrl+N"),
                "shape-polygon-plus",
            ),
            Command("calibrate", "Calibrate", window.calibrator.start, ("Ctrl+K",), "auto-fix"),
        ],
        "&View": [
            Command("fit", "Fit", stage.fit, ("Ctrl+F",), "fit-to-screen-outline"),
            Command("zoom_in", "Zoom in", partial(stage.zoom, 1.5), ("Ctrl++", "Ctrl+="), "magnify-plus-outline"),
            Command("zoom_out", "Zoom out", partial(stage.zoom, 1 / 1.5), ("Ctrl+-",), "magnify-minus-outline"),
            None,
            "Pages",
            "Panels",
            Command("reset_layout", "Reset the layout", window.reset_layout),
            Command("light", "Light theme", window.toggle_theme, ("Ctrl+T",), checkable=True),
        ],
        "&Playback": [
            Command("play", "Play or pause", playback.toggle, ("Space",), "play"),
            Command("back", "Previous frame", partial(playback.step, -1), ("Left", ","), "step-backward"),
            Command("forward", "Next frame", partial(playback.step, 1), ("Right", "."), "step-forward"),
            Command(
                "jump_back", "Back one second", lambda: playback.step(-playback.jump), ("Shift+Left", "<", "Shift+,")
            ),
            Command(
                "jump", "Forward one second", lambda: playback.step(playback.jump), ("Shift+Right", ">", "Shift+.")
            ),
            Command("first", "First frame", lambda: playback.step(-playback.frame), ("Home",), "skip-previous"),
            Command("last", "Last frame", lambda: playback.step(playback.frame_count), ("End",), "skip-next"),
            Command("go_to", "Go to frame…", window.ask_for_frame, ("Ctrl+G",)),
            None,
            Command("slower", "Slower", partial(playback.change_speed, -1), ("-",)),
            Command("faster", "Faster", partial(playback.change_speed, 1), ("+", "=")),
            None,
            Command("loop", "Loop", playback.toggle_loop, ("L",), "repeat", checkable=True),
            Command("loop_from", "Loop from here", playback.loop_from_here, ("I",)),
            Command("loop_to", "Loop to here", playback.loop_to_here, ("O",)),
        ],
        "&Compare": [
            Command("pin", "Pin as A", partial(comparison.pin_current, bench), ("Ctrl+B",), "pin-outline"),
            Command("pin_classic", "Pin classic as A", partial(comparison.pin_preset, bench, "classic")),
            Command("unpin", "Unpin", lambda: view.update(pin=None)),
            Command(
                "side_by_side",
                "Side by side",
                lambda: view.update(side_by_side=not view.now.side_by_side),
                ("B",),
                checkable=True,
            ),
            None,
            Command(
                "previous_change",
                "Previous changed frame",
                partial(comparison.visit_change, bench, False),
                ("[", "PgUp"),
            ),
            Command(
                "next_change", "Next changed frame", partial(comparison.visit_change, bench, True), ("]", "PgDown")
            ),
        ],
    }


def build_menus(window: MainWindow) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    """The actions by name, and the submenus by title."""
    actions, submenus = {}, {}
    for title, entries in _commands(window).items():
        menu = window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, str):
                submenus[entry] = menu.addMenu(entry)
            else:
                actions[entry.name] = action_for(window, entry)
                menu.addAction(actions[entry.name])
    return actions, submenus


def action_for(window: MainWindow, command: Command) -> QAction:
    action = QAction(command.text, window, checkable=command.checkable)
    action.setShortcuts([QKeySequence(key) for key in command.keys])
    action.setToolTip(command.text.removesuffix("…") + (f" ({command.keys[0]})" if command.keys else ""))
    action.triggered.connect(lambda: command.run())
    if command.glyph:
        set_icon(action, command.glyph)
    return action
