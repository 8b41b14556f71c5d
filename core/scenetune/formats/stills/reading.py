"""Telling the formats of labelled stills apart."""

from dataclasses import replace
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.formats.documents import read_json, read_xml
from scenetune.formats.drawn import Album, coco, cvat, labelme
from scenetune.formats.stills import xml_formats, yolo_text
from scenetune.formats.stills.folders import files_in

_ENDINGS = (".xml", ".json", ".txt")
_XML_READERS = {"dataset": xml_formats.add_imglab, "annotation": xml_formats.add_voc}


def read_album(path: Path) -> tuple[Album, list[Path]]:
    """From one label file, or from all of one ending in a folder, where other files are passed over.

    With the album comes each picture's label file.
    """
    if not path.exists():
        raise ScenetuneError(f"The labels {path} do not exist. Check the path.")
    folder, files = (path, files_in(path, _ENDINGS)) if path.is_dir() else (path.parent, [path])
    by_ending: dict[str, tuple[Album, list[Path]]] = {ending: (Album(), []) for ending in _ENDINGS}
    has_text = any(file.suffix.lower() == ".txt" for file in files)
    data_set = yolo_text.data_set_of(folder) if has_text else yolo_text.DataSet({})
    for file in files:
        album, stated_in = by_ending.get(file.suffix.lower(), by_ending[".xml"])
        _add(album, file, data_set)
        stated_in += [file] * (len(album.pictures) - len(stated_in))
    album, stated_in = max(by_ending.values(), key=lambda found: len(found[1]))
    if not stated_in:
        raise ScenetuneError(
            f"{path} lists no labelled images. Give a file or a folder in imglab, Pascal VOC, COCO, YOLO, labelme or "
            "CVAT format, or name the clip that these labels belong to with --clip."
        )
    return album, stated_in


def _add(album: Album, file: Path, data_set: yolo_text.DataSet) -> None:
    ending = file.suffix.lower()
    try:
        if ending == ".txt":
            yolo_text.add_yolo(album, file, data_set)
        elif ending in (".xml", ".zip"):
            root = read_xml(file, "label file")
            if cvat.recognises(root):  # a video's frames go by the names that CVAT saves them under
                pictures = cvat.read(root, file)
                album.extend(Album.of(replace(each, name=each.name or f"frame_{each.frame:06}") for each in pictures))
            elif add := _XML_READERS.get(root.tag):
                add(album, root)
        elif ending == ".json":
            content = read_json(file, "label file")
            if labelme.recognises(content):
                album.extend(Album.of([labelme.read(content, file)]))
            elif coco.recognises(content):
                album.extend(coco.read(content, file))
    except ScenetuneError:
        raise
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ScenetuneError(f"Cannot use the label file {file}: {fault}. Repair it, or export it again.") from error
