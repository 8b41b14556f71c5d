"""Listing the files of a data set."""

from pathlib import Path

from scenetune.video.images import ENDINGS


def files_in(folder: Path, endings: tuple[str, ...] = ENDINGS) -> list[Path]:
    """At any depth, without hidden ones."""
    found = (file for file in folder.rglob("*") if file.suffix.lower() in endings and file.is_file())
    return sorted(file for file in found if not any(part[0] == "." for part in file.relative_to(folder).parts))
