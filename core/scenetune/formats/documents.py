"""Parsing JSON and XML files, for the readers of several formats."""

import gc
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pydantic_core import from_json

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes

MAX_UNPACKED_BYTES = 512 << 20


@contextmanager
def uncollected() -> Iterator[None]:
    """A parsed document has no cycles, and looking for them while it grows takes a third of the time of reading."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_json(path: StrPath, kind: str) -> Any:
    """The parser stops at 200 levels of nesting."""
    data = read_bytes(path, kind)
    try:
        return from_json(data.decode(json.detect_encoding(data)), cache_strings="keys")
    except ValueError as error:
        several = str(error).startswith("trailing characters")
        fix = "If it is JSON Lines, end its name in .jsonl." if several else "Repair it or export it again."
        raise ScenetuneError(f"The {kind} {path} is not valid JSON: {error}. {fix}") from error


def read_xml(path: StrPath, kind: str) -> ElementTree.Element:
    """A zip stands for the one XML file in it. The parser fetches nothing, and stops entities that multiply."""
    data = read_bytes(path, kind)
    if os.fspath(path).lower().endswith(".zip"):
        data = _unpacked(data, path)
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ScenetuneError(f"The {kind} {path} is not valid XML: {error}. Repair or export it again.") from error
    if b"xmlns" in data:  # no format of ours needs its namespace
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
    return root


def _unpacked(data: bytes, path: StrPath) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".xml") and not Path(member.filename).name.startswith(".")
            ]
            if len(members) != 1:
                raise ScenetuneError(f"{path} holds {len(members)} XML files, not one. Export it as CVAT 1.1.")
            if members[0].file_size > MAX_UNPACKED_BYTES:
                raise ScenetuneError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Export less at once.")
            with archive.open(members[0]) as file:
                return file.read(members[0].file_size)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        raise ScenetuneError(f"Cannot unpack {path}: {error}. Export it again.") from error
