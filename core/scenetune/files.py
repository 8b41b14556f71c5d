"""Reading and writing files so that a failure is explained and loses nothing."""

import io
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

from scenetune.errors import ScenetuneError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 2 << 30  # of those that are read whole, which footage is not


def read_bytes(path: StrPath, kind: str) -> bytes:
    """The content of a file; `kind` says what it should be, such as "scene"."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (data sets have thousands of small files)
            if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES:
                return file.read()
    except OSError as error:
        raise ScenetuneError(f"Cannot read the {kind} {path}: {error.strerror}. Check the path.") from error
    raise ScenetuneError(f"{path} is too large for a {kind}: the limit is {MAX_FILE_BYTES >> 30} GB. Check the path.")


def read_text(path: StrPath, kind: str) -> str:
    """With any line ending as a line feed."""
    data = read_bytes(path, kind)
    if b"\0" in data:
        raise ScenetuneError(f"The {kind} {path} is not UTF-8 text. Save it as UTF-8.")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()


def check_ending(path: StrPath, *endings: str) -> None:
    if Path(path).suffix.lower() not in endings:
        raise ScenetuneError(f"The name {path} should end in {' or '.join(endings)}. Choose another.")


def check_writable(path: Path, inputs: Iterable[StrPath]) -> None:
    """Refuse an output before the work is done, and one that would replace an input at all."""
    try:
        if path.exists() and any(path.samefile(file) for file in inputs if Path(file).exists()):
            raise ScenetuneError(f"The output {path} is also an input, which it would replace. Choose another name.")
        _check_replaceable(path)
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise _cannot_write(path, error) from error


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise ScenetuneError(f"Cannot write {path}: it exists and is not a plain file. Choose another name.")
    if path.exists() and not path.stat().st_mode & 0o222:
        raise ScenetuneError(f"Cannot write {path}: it is read-only. Choose another name, or allow writing.")


def _cannot_write(path: StrPath, error: OSError) -> ScenetuneError:
    return ScenetuneError(
        f"Cannot write {path}: {error.strerror or error}. Check that its folder exists, is writable and has room."
    )


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        _check_replaceable(Path(path))
        scratch.touch()
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def user_folder(kind: Literal["cache", "config", "state"]) -> Path:
    """Where the program keeps its own files. SCENETUNE_HOME gathers all three kinds in one place."""
    if home := os.environ.get("SCENETUNE_HOME"):
        return Path(home) / kind
    return Path(getattr(PlatformDirs("scenetune", appauthor=False), f"user_{kind}_dir"))
