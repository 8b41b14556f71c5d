"""Parsing JSON and XML files, for the readers of several formats."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes

MAX_UNPACKED_BYTES = 512 << 20


def read_json(path: StrPath, kind: str) -> Any:
    data = read_bytes(path, kind)
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        several = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
        fix = "If it is JSON Lines, end its name in .jsonl." if several else "Repair it or export it again."
        raise ScenetuneError(f"The {kind} {path} is not valid JSON: {error}. {fix}") from error


def read_xml(path: StrPath, kind: str) -> ElementTree.Element:
    """A zip stands for the one XML file in it."""
    data = read_bytes(path, kind)
    if Path(path).suffix.lower() == ".zip":
        data = _unpacked(data, path)
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ScenetuneError(f"The {kind} {path} is not valid XML: {error}. Repair or export it again.") from error
    for node in root.iter():
        node.tag = node.tag.rpartition("}")[2]  # no format of ours needs its namespace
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
