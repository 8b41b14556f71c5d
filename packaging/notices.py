"""The licence notices of everything that goes into the standalone bundle."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from scenetune_resources import DEMO_CLIP

INTRODUCTION = """This bundle holds other people's software and data, under the terms below.

Qt and PySide6 are used under the GNU LGPL 3, and FFmpeg too. They are shared libraries in _internal/, which you may
replace. PyAV's build of FFmpeg comes with x264 and x265, which are under the GNU GPL 2 or later: whoever passes this
bundle on must meet the GPL's terms for it. Each project's address below leads to its source.

The bundled models are trained on the INRIA Person data set (N. Dalal and B. Triggs) and on background pictures from
Naotoshi Seo's Haar training tutorial."""

_LICENCE_FILE = re.compile(r"(?i)(licen[cs]e|copying|notice|thirdpartynotices)(?!.*\.pyc?$)")
_GNU_LICENCES = [Path("/usr/share/common-licenses", name) for name in ("LGPL-3", "LGPL-2.1", "GPL-3", "GPL-2")]


def notices(modules: Iterable[str], libraries: Iterable[str]) -> str:
    """From the names of the bundled modules, and the paths that the bundled libraries were copied from."""
    files = [DEMO_CLIP.with_name("CREDIT.md"), Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), *_GNU_LICENCES]
    sections = [
        ("Notices", INTRODUCTION),
        *_python_packages(modules),
        *_system_packages(libraries),
        *(("Python" if file.name == "LICENSE.txt" else file.name, _text(file)) for file in files if file.exists()),
    ]
    return "\n".join(f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text.strip()}\n" for title, text in sections)


def _python_packages(modules: Iterable[str]) -> Iterator[tuple[str, str]]:
    owners = packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())}
    for name in sorted(names - {"scenetune"} | {"pyinstaller"}, key=str.casefold):
        package = distribution(name)
        keys = ("License-Expression", "License", "Home-page", "Project-URL")
        facts = [f"{key}: {value}" for key in keys for value in package.metadata.get_all(key, [])]
        texts = [_text(file.locate()) for file in package.files or () if _LICENCE_FILE.search(file.name)]
        yield f"{name} {package.version}", "\n\n".join(["\n".join(facts), *dict.fromkeys(texts)])


def _system_packages(libraries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """On Debian and its relatives."""
    patterns = [f"*/{Path(path).name}" for path in libraries if path.startswith(("/lib", "/usr/lib"))]
    if patterns and shutil.which("dpkg"):
        found = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted(set(re.findall(r"^[\w.+-]+(?=:)", found, re.MULTILINE))):
            if (file := Path("/usr/share/doc", package, "copyright")).exists():
                yield package, _text(file)


def _text(file: object) -> str:
    return Path(str(file)).read_text(encoding="utf-8", errors="replace")
