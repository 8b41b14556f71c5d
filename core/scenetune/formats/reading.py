"""Choosing a reader by a file's ending."""

from pathlib import Path

from scenetune.errors import ScenetuneError
from scenetune.files import StrPath
from scenetune.formats import caviar, mot
from scenetune.formats.label_file import LabelFile, is_label_file
from scenetune.formats.labels import Labels


def read_labels(path: StrPath) -> Labels:
    """The workbench's own file, CAVIAR XML, a MOTChallenge gt.txt, or a sequence folder that has one."""
    file = Path(path)
    if file.is_dir():
        file = file / "gt" / "gt.txt"
    ending = file.suffix.lower()
    if is_label_file(file):
        return LabelFile.load(file).to_labels()
    if ending == ".xml":
        return caviar.read_labels(file)
    if ending in mot.ENDINGS:
        return mot.read_labels(file)
    raise ScenetuneError(
        f"Cannot tell the format of the labels {path} from its ending. "
        "Use MOTChallenge (.txt), CAVIAR (.xml) or the workbench's own (.labels.json)."
    )
