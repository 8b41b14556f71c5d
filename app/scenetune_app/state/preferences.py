"""What the window remembers between runs."""

import json
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSettings

from scenetune.files import user_folder

_MOST_RECENT = 10


@dataclass(frozen=True)
class Paths:
    """Files that are opened together."""

    source: Path | None = None
    scene: Path | None = None
    labels: Path | None = None

    @property
    def name(self) -> str:
        return " \N{MIDDLE DOT} ".join(path.name for path in (self.source, self.scene) if path)

    def to_json(self) -> str:
        return json.dumps({name: path and str(path) for name, path in vars(self).items()})

    @classmethod
    def from_json(cls, text: str) -> "Paths":
        return cls(**{name: path and Path(path) for name, path in json.loads(text).items()})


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
        except (ValueError, TypeError, AttributeError):  # a damaged list is not worth a message
            return []

    def remember(self, paths: Paths) -> None:
        others = [each for each in self.recent() if each.source != paths.source]
        self.setValue("recent", [each.to_json() for each in [paths, *others][:_MOST_RECENT]])
