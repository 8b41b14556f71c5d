"""The folder that all stored windows share, and its size limit."""

import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import user_folder

DEFAULT_LIMIT_GB = 10
_SPARE_DISK_BYTES = 10**9
_TRIM_TO = 0.9  # of the limit, so that the folder is not listed again at the next write


def cache_folder() -> Path:
    return user_folder("cache") / "windows"


def cache_limit() -> int:
    """In bytes."""
    text = os.environ.get("SCENETUNE_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return int(float(text) * 10**9)
    raise ScenetuneError(f"SCENETUNE_CACHE_GB is {text!r}. Set it to a number of gigabytes, such as 2.5.")


def cache_size(folder: Path) -> int:
    return sum(size for _, size, _ in _oldest_first(folder))


def _oldest_first(folder: Path) -> list[tuple[int, int, Path]]:
    files = []
    with suppress(OSError):
        for file in folder.glob("*/*"):
            with suppress(OSError):  # another process may have removed it
                status = file.stat()
                files.append((status.st_mtime_ns, status.st_size, file))
    return sorted(files)


def make_room(folder: Path, limit: int, wanted: int) -> int:
    """Remove the least recently used files until `wanted` more bytes fit, and return how many do."""
    files = _oldest_first(folder)
    used = sum(size for _, size, _ in files)
    limit = min(limit, used + shutil.disk_usage(folder).free - _SPARE_DISK_BYTES)
    if wanted <= limit < used + wanted:
        for _, size, file in files:
            if used + wanted <= limit * _TRIM_TO:
                break
            with suppress(OSError):
                file.unlink()
                used -= size
                file.parent.rmdir()  # succeeds once it is empty
    return limit - used
