"""Listing the files of a data set."""

import os
from pathlib import Path


def files_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """At any depth, without hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        place = Path(parent)
        found += [(*place.parts, name) for name in names if name.lower().endswith(endings) and not name.startswith(".")]
    return [Path(*parts) for parts in sorted(found)]
