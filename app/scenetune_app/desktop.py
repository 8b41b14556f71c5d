"""Whether a window can open. Qt aborts where it cannot, and often blames the wrong library, so this asks first."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

# The libraries that Qt's wheels link to, each with its Debian package.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libzstd.so.1": "libzstd1",
}
_FOR_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-render.so.0": "libxcb-render0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-shm.so.0": "libxcb-shm0",
        "libxcb-sync.so.1": "libxcb-sync1",
        "libxcb-util.so.1": "libxcb-util1",
        "libxcb-xfixes.so.0": "libxcb-xfixes0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
        "libxcb.so.1": "libxcb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"},
}


def qt_platform() -> str:
    """The platform plugin that Qt will try first."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen.split(";")[0].split(":")[0]
    if sys.platform == "linux":
        return "wayland" if _has_wayland() else "xcb"
    return "native"


def display_fault() -> str | None:
    platform = qt_platform()
    if platform == "wayland" and not (_has_wayland() or os.environ.get("DISPLAY")):
        return "There is no display (no Wayland session was found)."
    if platform != "xcb":
        return None
    if not os.environ.get("DISPLAY"):
        return "There is no display (DISPLAY is not set)."
    return None if _x_server_answers() else f"There is no display (DISPLAY={os.environ['DISPLAY']} does not answer)."


def library_fault() -> str | None:
    if find_spec("PySide6") is None:
        return "Qt is not installed. Run: pip install PySide6-Essentials"
    needed = _ALWAYS | _FOR_PLATFORM.get(qt_platform(), {}) if sys.platform == "linux" else {}
    if missing := [package for library, package in needed.items() if _load(library) is None]:
        return f"Qt's system libraries are missing. On Debian or Ubuntu, run: sudo apt install {' '.join(missing)}"
    return None


def _has_wayland() -> bool:
    name = os.environ.get("WAYLAND_DISPLAY")
    return bool(name) and Path(os.environ.get("XDG_RUNTIME_DIR", ""), name or "").exists()


def _load(library: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(library)
    except OSError:
        return None


def _x_server_answers() -> bool:
    xcb = _load("libxcb.so.1")
    if xcb is None:
        return True  # unknown; `library_fault` names what to install
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: a server that loses its last client resets, and refuses Qt meanwhile.
    return not xcb.xcb_connection_has_error(connection)
