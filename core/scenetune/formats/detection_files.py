"""Where another detector's boxes are stored."""

from dataclasses import dataclass
from pathlib import Path

from scenetune.arrays import Size
from scenetune.files import StrPath


def detection_file(path: StrPath) -> Path:
    """A sequence folder stands for its det/det.txt."""
    return Path(path) / "det" / "det.txt" if Path(path).is_dir() else Path(path)


@dataclass(frozen=True)
class DetectionFiles:
    body: Path
    part: Path | None = None
    first_frame: int | None = None  # the files' number for the clip's first frame, where they do not show it
    size_wh: Size | None = None  # of the frames that they were made on, if not the clip's; (1, 1) for fractions

    @property
    def paths(self) -> list[Path]:
        return [detection_file(path) for path in (self.body, self.part) if path is not None]
