"""Giving each of `run`'s sources its name, scene, detections and output."""

import csv
import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from scenetune.errors import ScenetuneError, line_error
from scenetune.files import read_text
from scenetune.video import is_live, shown

NAME = "{name}"
_FILES = ("scene", "detections", "part_detections")
_COLUMNS = ("source", "name", *_FILES)
_HEADER = re.compile(r'(^|[,;\t])[ "]*source[ "]*($|[,;\t])', re.IGNORECASE)


@dataclass(frozen=True)
class Camera:
    source: str = field(repr=False)
    name: str = ""
    scene: Path | None = None
    detections: Path | None = None
    part_detections: Path | None = None


def cameras_of(sources: list[str], listing: Path | None, **files: list[Path] | None) -> list[Camera]:
    """`files` are the options' values: none, one for all, or one for each. In them, {name} is the camera's."""
    cameras = [*map(Camera, sources), *(_listed(listing) if listing else ())]
    if not cameras:
        raise ScenetuneError("There is nothing to run. Give a SOURCE, or a list of them with --cameras.")
    cameras = _named(cameras)
    for column, paths in files.items():
        if not paths:
            continue
        option = f"--{column.replace('_', '-')}"
        if len(paths) not in (1, len(cameras)):
            raise ScenetuneError(
                f"{option} is given {len(paths)} times for {len(cameras)} sources. Give it once, or once for each."
            )
        if column != "scene" and len(paths) < len(cameras) and NAME not in str(paths[0]):
            raise ScenetuneError(f"One {option} cannot fit {len(cameras)} sources. Give one each, or put {NAME} in it.")
        for place, camera in enumerate(cameras):
            path = getattr(camera, column) or Path(str(paths[place % len(paths)]).replace(NAME, camera.name))
            cameras[place] = replace(camera, **{column: path})  # type: ignore[arg-type]
    return cameras


def output_pattern(output: str, is_batch: bool) -> str:
    """For a batch, a folder stands for {name}.txt inside it."""
    if not is_batch or output == "-" or NAME in output:
        return output
    if Path(output).suffix and not Path(output).is_dir() and not output.endswith(("/", "\\")):
        raise ScenetuneError(f"Several sources cannot share {output}. Give a folder, or put {NAME} in it.")
    return str(Path(output) / f"{NAME}.txt")


def _named(cameras: list[Camera]) -> list[Camera]:
    """By the file's stem or the host. Equal stems take their folder's name too, and equal hosts a number."""
    stems = [camera.name or _stem(camera.source) for camera in cameras]
    counts, seen, named = Counter(stems), Counter[str](), []
    for camera, stem in zip(cameras, stems, strict=True):
        seen[stem] += 1
        name = stem
        if counts[stem] > 1 and not camera.name:
            folder = Path(camera.source).absolute().parent.name
            name = f"{stem}-{seen[stem]}" if is_live(camera.source) else f"{folder}-{stem}"
        named.append(replace(camera, name=name))
    for name, count in Counter(camera.name.casefold() for camera in named).items():
        if count > 1:
            raise ScenetuneError(f"{count} sources would be named {name}. Name them in a list given with --cameras.")
    return named


def _stem(source: str) -> str:
    if is_live(source):
        return re.sub(r"[^\w.]+", "-", shown(source).rpartition("://")[2]).strip("-") or "camera"
    path = Path(source).absolute()
    return path.name if path.is_dir() else path.stem


def _listed(path: Path) -> list[Camera]:
    """A CSV file whose paths are relative to itself. No message repeats a cell, which may hold a password."""
    lines = read_text(path, "list of cameras").split("\n")
    start = next((place for place, line in enumerate(lines) if _HEADER.search(line)), None)
    if start is None:
        raise ScenetuneError(f"{path} has no column 'source'. Start it with a header from {', '.join(_COLUMNS)}.")
    delimiter = max(",;\t", key=lines[start].count)
    header = [re.sub(r"[ -]", "_", title.strip(' "').lower()) for title in lines[start].split(delimiter)]
    absent = [column for column in _COLUMNS if column not in header]
    for title in (title for title in header if title and title not in _COLUMNS):
        if "scene" in absent or get_close_matches(title, absent):  # passing over it could lose a scene unnoticed
            raise ScenetuneError(f"{path} has a column {title!r}. Name it as one of {', '.join(absent)}, or remove it.")
    cameras = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
        except csv.Error as error:
            raise line_error(path, number, f"{error}. Correct it") from error
        if not any(cells):
            continue
        row = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]) or not row.get("source"):
            raise line_error(path, number, f"it does not fit the header. Put quotes around a cell with {delimiter!r}")
        if not re.fullmatch(r"(\w[^/\\:]*)?", row.get("name", "")):
            raise line_error(path, number, "a name becomes a file name. Start it with a letter, and use no / \\ or :")
        addresses = [key for key, cell in row.items() if is_live(cell) and not os.path.lexists(path.parent / cell)]
        if misplaced := [column for column in addresses if column in _FILES]:
            fault = f"its {misplaced[0]} looks like an address. Put that under source, in quotes"
            raise line_error(path, number, fault)
        source = row["source"] if "source" in addresses else str(path.parent / row["source"])
        files = [path.parent / row[column] if row.get(column) else None for column in _FILES]
        cameras.append(Camera(source, row.get("name", ""), *files))
    return cameras
