"""Missing system libraries are named before Qt can abort."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest

from scenetune_app import desktop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt brings all it needs")


@pytest.mark.parametrize(
    ("platform", "libraries", "packages"),
    [("offscreen", ["libEGL.so.1"], {"libegl1"}), ("xcb", ["libxcb.so.1"], {"libxcb1", "libxcb-cursor0"})],
)
def test_the_program_names_the_packages_of_libraries_that_do_not_load(tmp_path, platform, libraries, packages):
    for library in libraries:
        (tmp_path / library).touch()  # the linker finds it first, and gives up
    machine = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "QT_QPA_PLATFORM": platform, "DISPLAY": "unused"}
    done = subprocess.run([sys.executable, "-m", "scenetune_app"], env=machine, capture_output=True, text=True)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert packages <= set(message.partition("sudo apt install ")[2].split())


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="there is no Xvfb")
def test_asking_for_a_display_does_not_make_its_server_reset():
    """A server resets when its last client leaves, and refuses whoever comes meanwhile."""
    script = "from scenetune_app.desktop import display_fault; assert not any(display_fault() for _ in range(100))"
    subprocess.run(
        ["xvfb-run", "-a", sys.executable, "-c", script], env=os.environ | {"QT_QPA_PLATFORM": "xcb"}, check=True
    )


def test_every_x_library_that_the_installed_qt_links_to_is_checked(monkeypatch):
    qt = Path(PySide6.__file__).with_name("Qt")
    content = b"".join((qt / name).read_bytes() for name in ("lib/libQt6XcbQpa.so.6", "plugins/platforms/libqxcb.so"))
    linked = {name.decode() for name in re.findall(rb"lib(?:xcb|xkb|X11)[\w-]*\.so\.\d+", content)}
    checked = []
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(desktop, "_load", checked.append)
    desktop.library_fault()
    assert len(linked) > 10
    assert linked <= set(checked)
