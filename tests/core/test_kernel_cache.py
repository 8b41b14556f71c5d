"""Each test starts a small program with one kernel, which calls into a second file."""

import os
import subprocess
import sys

import pytest

MAIN = """
from scenetune.jit import kernel
from tiny.helper import offset

@kernel
def shifted(value):
    return value + offset()

print(shifted(1), "loaded" if shifted.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "main.py").write_text(MAIN)
    set_offset(tmp_path / "tiny", 10)
    return tmp_path / "tiny"


def set_offset(package, value):
    (package / "helper.py").write_text(f"from scenetune.jit import inlined\n@inlined\ndef offset(): return {value}\n")


def start(package, before=""):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["XDG_CACHE_HOME"] = str(package.parent / "cache")
    command = [sys.executable, "-B", "-c", f"{before}\nimport tiny.main"]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


@pytest.mark.skipif(sys.platform != "linux", reason="it sets Linux's cache folder")
def test_a_read_only_install_keeps_kernels_for_the_user_until_a_called_file_changes(package):
    (package / "__pycache__").touch()  # no folder can be made there, even by root
    assert [start(package), start(package)] == ["11 compiled", "11 loaded"]
    set_offset(package, 20)
    assert start(package) == "21 compiled"
    (kept,) = (package.parent / "cache").rglob("*.kernel")
    kept.write_bytes(kept.read_bytes()[:40])
    assert [start(package), start(package)] == ["21 compiled", "21 loaded"]


@pytest.mark.skipif(sys.platform != "linux", reason="it sets Linux's cache folder")
def test_kernels_run_with_a_full_disk_or_no_folder_to_write_in(package):
    assert (
        start(package, "import numba, resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))") == "11 compiled"
    )
    (package / "__pycache__").rename(package / "gone")
    for blocked in (package / "__pycache__", package.parent / "cache"):
        blocked.touch()
    assert start(package) == "11 compiled"
