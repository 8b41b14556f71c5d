"""Finding the image that a label file means."""

import os
from functools import cached_property
from pathlib import Path

from scenetune.formats.stills.folders import files_in
from scenetune.image_files import ENDINGS


class ImageFinder:
    """Label files name images by paths of another machine, by another ending, or not at all.

    A stated path is followed only within the data set, so that labels cannot lead to other files or to a server.
    """

    def __init__(self, labels: Path, images: Path | None) -> None:
        folder = _absolute(labels if labels.is_dir() else labels.parent)
        # A folder that is named for labels has the images beside it.
        named = (each for each in (folder, folder.parent) if each.name.lower().startswith(("label", "annotation")))
        self.root = images or next(named, folder / "labels").parent
        self._given = images is not None
        self._data_set = (folder.parent.parts, _absolute(self.root).parts)

    @cached_property
    def images(self) -> list[Path]:
        return files_in(self.root, ENDINGS)

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for file in self.images:
            found.setdefault(file.stem.casefold(), []).append(file)
        return found

    def find(self, stated: str, label_file: Path) -> Path | None:
        """Among images of one name, the one whose path shares most with the label's. None if that is a tie."""
        name = Path(stated.replace("\\", "/"))
        if name.suffix.lower() in ENDINGS:
            direct = (self.root if self._given else label_file.parent) / name
            if self._is_inside(direct) and direct.is_file():
                return direct
        stems = (name.stem, name.name, label_file.stem)
        files = next((self._by_stem[stem.casefold()] for stem in stems if stem.casefold() in self._by_stem), [])
        if len(files) <= 1:
            return files[0] if files else None
        parts = {*label_file.absolute().parts, *name.parts}
        fits = [(len(parts & set(file.absolute().parts)), -len(file.parts)) for file in files]
        return files[fits.index(max(fits))] if fits.count(max(fits)) == 1 else None

    def _is_inside(self, file: Path) -> bool:
        parts = _absolute(file).parts
        return any(parts[: len(folder)] == folder for folder in self._data_set)


def _absolute(path: Path) -> Path:
    """Without looking at the disk, so links stay as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100
