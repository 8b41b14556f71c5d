"""What each file that is dropped on the window is for."""

import re
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QWidget

from scenetune.formats import label_file, mot
from scenetune_app.widgets import dialogs

_BY_ENDING = {
    "scene": (dialogs.SCENE_ENDING,),
    "labels": (label_file.ENDING, ".xml", ".zip"),
    "detections": (".jsonl", ".ndjson"),
    "model": (".onnx", ".npz"),
    "polygons": (".yml", ".yaml", ".ini", ".cfg", ".conf"),
}
_SNIFFED_BYTES = 1 << 16


def sort_dropped(window: QWidget, dropped: list[Path]) -> dict[str, Path]:
    """By role. It is empty if the user cancels a question about one."""
    roles: dict[str, Path] = {}
    for path in dropped:
        role = _role_of(path)
        if role is None:
            answers = dialogs.ask(window, f"What does {path.name} hold?", {"It holds": ("Detections", "Labels")})
            if answers is None:
                return {}
            role = answers["It holds"].lower()
        roles.setdefault("parts" if role == "detections" and role in roles else role, path)
    return roles


def _role_of(path: Path) -> str | None:
    name = path.name.lower()
    for role, endings in _BY_ENDING.items():
        if name.endswith(endings):
            return role
    if name.endswith(".json"):
        start = _start_of(path)
        if start.startswith(b"["):
            return "detections" if b'"bbox"' in start else "polygons"
        keys = (b'"labels_version"', b'"shapes"', b'"images"', b'"annotations"')
        return "labels" if any(key in start for key in keys) else "scene"
    if not name.endswith(mot.ENDINGS):
        return "source"
    if b"[property]" in _start_of(path):
        return "polygons"
    words = set(re.findall("[a-z]+", name))
    if words & {"gt", "labels", "truth"}:
        return "labels"
    return "detections" if words & {"det", "dets", "detections"} else None


def _start_of(path: Path) -> bytes:
    with suppress(OSError):  # opening it will say what is wrong
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_SNIFFED_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
    return b""
