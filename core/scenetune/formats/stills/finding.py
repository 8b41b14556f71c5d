"""Telling the formats apart, and finding the image that a label file means."""

import base64
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scenetune.errors import ScenetuneError
from scenetune.formats.documents import read_json, read_xml
from scenetune.formats.drawn import Picture, coco, cvat, labelme
from scenetune.formats.stills import xml_formats, yolo_text
from scenetune.formats.stills.folders import files_in
from scenetune.video.images import ENDINGS

FORMATS = "imglab, Pascal VOC, COCO, YOLO, labelme or CVAT"
_XML_READERS = {"dataset": xml_formats.imglab, "annotation": xml_formats.voc}


class Entry(NamedTuple):
    picture: Picture
    stated_in: Path  # the label file
    embedded: bytes | None = None  # the image's file


def read_entries(path: Path) -> list[Entry]:
    """From one label file, or from all of one ending in a folder, where other files are passed over."""
    if not path.exists():
        raise ScenetuneError(f"The labels {path} do not exist. Check the path.")
    if path.is_dir():
        names = yolo_text.class_names(path)
        groups = (files_in(path, (ending,)) for ending in (".xml", ".json", ".txt"))
        entries = max(([entry for file in files for entry in _read(file, names)] for files in groups), key=len)
    else:
        entries = _read(path, yolo_text.class_names(path.parent) if path.suffix == ".txt" else {})
    if not entries:
        raise ScenetuneError(
            f"{path} lists no labelled images. Give a file or a folder in {FORMATS} format, "
            "or name the clip that these labels belong to with --clip."
        )
    return entries


def _read(file: Path, names: dict[int, str]) -> list[Entry]:
    pictures, embedded, ending = [], None, file.suffix.lower()
    try:
        if ending == ".txt":
            pictures = yolo_text.yolo(file, names)
        elif ending in (".xml", ".zip"):
            root = read_xml(file, "label file")
            if cvat.recognises(root):  # a video's frames go by the names that CVAT saves them under
                pictures = [replace(each, name=each.name or f"frame_{each.frame:06}") for each in cvat.read(root, file)]
            elif reader := _XML_READERS.get(root.tag.rpartition("}")[2]):
                pictures = reader(root)
        elif ending == ".json":
            content = read_json(file, "label file")
            if labelme.recognises(content):
                pictures, embedded = [labelme.read(content, file)], base64.b64decode(content.get("imageData") or "")
            elif coco.recognises(content):
                pictures = coco.read(content, file)
    except ScenetuneError:
        raise
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ScenetuneError(f"Cannot use the label file {file}: {fault}. Repair it, or export it again.") from error
    return [Entry(picture, file, embedded) for picture in pictures]


class ImageFinder:
    """Label files name images by paths of another machine, by another ending, or not at all."""

    def __init__(self, labels: Path, images: Path | None) -> None:
        folder = Path(os.path.abspath(labels if labels.is_dir() else labels.parent))  # noqa: PTH100 (keeps links)
        # A folder that is named for labels has the images beside it.
        named = (each for each in (folder, folder.parent) if each.name.lower().startswith(("label", "annotation")))
        self.root = images or next(named, folder / "labels").parent
        self._given = images is not None

    @cached_property
    def images(self) -> list[Path]:
        return files_in(self.root)

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for file in self.images:
            found.setdefault(file.stem.casefold(), []).append(file)
        return found

    def find(self, entry: Entry) -> Path | None:
        """Among images of one name, the one whose path shares most with the label's. None if that is a tie."""
        name = PurePosixPath(entry.picture.name.replace("\\", "/"))
        direct = (self.root if self._given else entry.stated_in.parent) / name
        if name.suffix.lower() in ENDINGS and os.path.isfile(direct):  # noqa: PTH113 (never raises)
            return direct
        stems = (name.stem, name.name, entry.stated_in.stem)
        files = next((self._by_stem[stem.casefold()] for stem in stems if stem.casefold() in self._by_stem), [])
        parts = {*entry.stated_in.absolute().parts, *name.parts}
        fits = [(len(parts & set(file.absolute().parts)), -len(file.parts)) for file in files]
        return files[fits.index(max(fits))] if fits and fits.count(max(fits)) == 1 else None
