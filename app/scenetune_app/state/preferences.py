"""What the window remembers between runs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QSettings

from scenetune.files import user_folder
from scenetune.formats.detection_files import DetectionFiles

_MOST_RECENT = 10


@dataclass(frozen=True)
class Paths:
    """Files that are opened together."""

    source: Path | None = None
    scene: Path | None = None
    labels: Path | None = None
    detections: DetectionFiles | None = None

    @property
    def files(self) -> list[Path]:
        boxes = (self.detections.body, self.detections.part) if self.detections else ()
        return [path for path in (self.source, self.scene, self.labels, *boxes) if path]

    @property
    def name(self) -> str:
        named = (self.source, self.detections.body if self.detections else None, self.scene)
        return " \N{MIDDLE DOT} ".join(path.name for path in named if path)

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_json(cls, text: str) -> Paths:
        stored = json.loads(text)
        boxes = stored.pop("detections", None)
        paths = {name: path and Path(path) for name, path in stored.items()}
        return cls(**paths, detections=boxes and _detection_files(**boxes))


def _detection_files(body: str, part: str | None, first_frame: int | None, size_wh: list[int] | None) -> DetectionFiles:
    return DetectionFiles(
        Path(body), Path(part) if part else None, first_frame, (size_wh[0], size_wh[1]) if size_wh else None
    )


class Preferences(QSettings):
    def __init__(self) -> None:
        super().__init__(str(user_folder("config") / "workbench.ini"), QSettings.Format.IniFormat)

    def texts(self, key: str) -> list[str]:
        """An ini file gives a list of one back as plain text."""
        value = self.value(key, [])
        return [str(item) for item in value] if isinstance(value, list) else [str(value)] if value else []

    def recent(self) -> list[Paths]:
        try:
            return [paths for text in self.texts("recent") if (paths := Paths.from_json(text)).source]
        except ValueError, TypeError, AttributeError:  # a damaged list is not worth a message
            return []

    def remember(self, paths: Paths) -> None:
        others = [each for each in self.recent() if each.source != paths.source]
        self.setValue("recent", [each.to_json() for each in [paths, *others][:_MOST_RECENT]])
