"""The standalone bundle: `pyinstaller packaging/scenetune.spec` writes dist/scenetune/."""

import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage

import scenetune
import scenetune_resources
from scenetune.cli import doctor

sys.path.insert(0, SPECPATH)
from notices import notices

HERE, BUNDLE = Path(SPECPATH), Path(DISTPATH) / "scenetune"
ICON = scenetune_resources.ROOT / "icons" / "scenetune.svg"
PACKAGES = ("scenetune", "scenetune_app", "scenetune_resources")
# Graphics and OpenCL drivers need the system's own libraries, which may be newer than the builder's. So would GTK.
LEFT_TO_THE_SYSTEM = ("libstdc++.so", "libgcc_s.so", "libgbm.so", "libqgtk3", "libgtk", "libgdk", "libcairo", "libpango")


def modules_with_kernels():
    core = Path(scenetune.__file__).parent
    files = (file for file in core.rglob("*.py") if "@kernel" in file.read_text(encoding="utf-8"))
    return [".".join(file.relative_to(core.parent).with_suffix("").parts) for file in files]


analysis = Analysis(
    [str(HERE / "start.py")],
    # The window reads the icon font of qtawesome without importing it.
    hiddenimports=["qtawesome", *(module for package in PACKAGES for module in collect_submodules(package))],
    datas=[
        *(file for package in (*PACKAGES, "pyopencl", "qtawesome") for file in collect_data_files(package)),
        *(file for name in ("scenetune", *doctor.LIBRARIES) for file in copy_metadata(name)),
    ],
    excludes=["dask", "distributed", "matplotlib", "mypy", "onnx", "pytest", "setuptools", "tkinter"],
    # Kernels are kept on disk by the content of their files, and by their paths, which only plain source has.
    module_collection_mode={"scenetune": "pyz+py"} | dict.fromkeys(modules_with_kernels(), "py"),
)
binaries = [entry for entry in analysis.binaries if not Path(entry[0]).name.startswith(LEFT_TO_THE_SYSTEM)]

picture = Path(workpath) / "scenetune.png"
QImage(str(ICON)).save(str(picture))
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    name="scenetune",
    exclude_binaries=True,
    append_pkg=False,  # Numba reads the whole executable at every start
    icon=None if sys.platform == "linux" else str(picture),
)
COLLECT(program, binaries, analysis.datas, name=BUNDLE.name)

modules = [name for name, *_ in analysis.pure] + [Path(name).parts[0] for name, *_ in binaries]
text = notices(modules, libraries=[source for _, source, _ in binaries])
(BUNDLE / "NOTICES.txt").write_text(text, encoding="utf-8")
if sys.platform == "linux":
    for file in (ICON, HERE / "scenetune.desktop", HERE / "add-to-menu.sh"):
        shutil.copy(file, BUNDLE)
