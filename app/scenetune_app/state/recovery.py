"""Copies of unsaved work. Each window locks a folder of its own, so a folder that can be locked was left by a crash."""

import json
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile

from scenetune.errors import ScenetuneError
from scenetune.files import read_bytes, replacing, user_folder
from scenetune.formats.label_file import LabelFile
from scenetune.scene import Scene
from scenetune_app.state.document import Work
from scenetune_app.state.preferences import Paths


@dataclass(frozen=True)
class Draft:
    work: Work
    paths: Paths
    digests: dict[str, str | None]  # of the files that the work began from, by kind
    unsaved: Sequence[str]  # the kinds


class DraftFolder:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or user_folder("state") / "recovery" / uuid.uuid4().hex
        self._lock = QLockFile(f"{self.path}.lock")
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    @classmethod
    def abandoned(cls) -> DraftFolder | None:
        """The newest one, which stays locked so that no other window offers it too."""
        indexes = sorted(
            (user_folder("state") / "recovery").glob("*/draft.json"), key=lambda file: -file.stat().st_mtime
        )
        return next((folder for index in indexes if (folder := cls(index.parent))._lock.tryLock(0)), None)

    def write(self, draft: Draft) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ScenetuneError(f"Cannot autosave in {self.path}: {error.strerror}. Save your work often.") from error
        self._lock.tryLock(0)
        draft.work.scene.save(self.path / "draft.scene.json")
        draft.work.labels.save(self.path / "draft.labels.json")
        with replacing(self.path / "draft.json") as scratch:
            scratch.write_text(
                json.dumps({"paths": draft.paths.to_json(), "digests": draft.digests, "unsaved": draft.unsaved})
            )

    def read(self) -> Draft:
        work = Work(Scene.load(self.path / "draft.scene.json"), LabelFile.load(self.path / "draft.labels.json"))
        index = json.loads(read_bytes(self.path / "draft.json", "autosave"))
        return Draft(work, Paths.from_json(index["paths"]), index["digests"], index["unsaved"])

    def discard(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.release()

    def release(self) -> None:
        self._lock.unlock()
