"""Choosing a reader of labels by a file's ending and content."""

import re
from dataclasses import replace
from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_text
from scenetune.formats import caviar, label_file, mot
from scenetune.formats.documents import read_json, read_xml, uncollected
from scenetune.formats.drawn import Album, coco, cvat, labelme
from scenetune.formats.drawn.frames import labels_of
from scenetune.formats.labels import Labels
from scenetune.formats.numbering import Clip
from scenetune.formats.sizes import at_size


@uncollected()
def read_labels(
    path: StrPath, label: str | None = None, clip: Clip | None = None, first_frame: int | None = None
) -> Labels:
    """Any format of labels, a MOTChallenge sequence folder or a folder of labelme files.

    `label` is the class, by name or number. `clip` tells which frames the images that a file names are,
    and the size to scale to. Where it does not tell the frames, `first_frame` is the number in the first one's name.
    """
    file, clip = Path(path), clip or Clip()
    if not file.is_dir():
        return replace(_read_file(file, label, clip, first_frame), files=(file,))
    if (file / "gt").is_dir() or not (files := sorted(file.glob("[!.]*.[jJ][sS][oO][nN]"))):
        return read_labels(file / "gt" / "gt.txt", label, clip)
    contents = ((each, read_json(each, "label file")) for each in files)
    pictures = {each: labelme.read(content, each) for each, content in contents if labelme.recognises(content)}
    labels = labels_of(Album.of(pictures.values()), file, label, clip.or_in_folder(file), first_frame)
    return replace(labels, files=tuple(pictures))


def _read_file(file: Path, label: str | None, clip: Clip, first_frame: int | None) -> Labels:
    ending = file.suffix.lower()
    if ending in mot.ENDINGS:
        return _in_sequence(mot.read_labels(file, label, clip.size_wh), file, clip)
    if ending in (".xml", ".zip"):
        root = read_xml(file, "label file")
        if cvat.recognises(root):
            return labels_of(Album.of(cvat.read(root, file)), file, label, clip, first_frame)
        return caviar.read(root, file)
    if ending != ".json":
        raise ScenetuneError(
            f"Cannot tell the format of the labels {file} from its ending. "
            "Use MOTChallenge (.txt), CAVIAR or CVAT (.xml, .zip), or labelme, COCO or the workbench's own (.json)."
        )
    content = read_json(file, "label file")
    if label_file.recognises(content):
        return label_file.LabelFile.from_json(content, file).to_labels()
    if not (labelme.recognises(content) or coco.recognises(content)):
        raise ScenetuneError(f"{file} is not a label file. Choose one from labelme, COCO or the workbench.")
    album = Album.of([labelme.read(content, file)]) if labelme.recognises(content) else coco.read(content, file)
    return labels_of(album, file, label, clip.or_in_folder(file.parent), first_frame)


def _in_sequence(labels: Labels, file: Path, clip: Clip) -> Labels:
    """A MOTChallenge sequence states its size."""
    folder = file.resolve().parent
    if folder.name != "gt" or not (info := folder.parent / "seqinfo.ini").is_file():
        return labels
    sides = dict(re.findall(r"im(width|height)\s*=\s*([1-9]\d{0,4})", read_text(info, "sequence file").lower()))
    stated = (int(sides["width"]), int(sides["height"])) if len(sides) == 2 else None
    return at_size(labels, [stated] * len(labels.frames), clip.size_wh, file)
