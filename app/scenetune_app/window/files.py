"""Opening and saving. Whatever fails, the work in the window stays as it was."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scenetune.errors import ScenetuneError
from scenetune.formats import label_file, read_labels
from scenetune.formats.label_file import LabelFile
from scenetune.scene import Scene
from scenetune_app.jobs.footage import Footage
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.preferences import Paths, Preferences
from scenetune_app.state.recovery import Draft
from scenetune_app.state.saved_file import SavedFile
from scenetune_app.widgets import dialogs
from scenetune_resources import ROOT

Kind = Literal["scene", "labels"]
KINDS: tuple[Kind, ...] = ("scene", "labels")
_ENDINGS = {"scene": dialogs.SCENE_ENDING, "labels": label_file.ENDING}


@dataclass(frozen=True)
class _Opened:
    footage: Footage | None
    parts: dict[Kind, SavedFile]


class Files(QObject):
    changed = Signal()  # the paths, or what is saved
    opened = Signal()

    def __init__(self, window: QWidget, bench: Bench, preferences: Preferences, use: Callable[[Footage], None]) -> None:
        super().__init__(window)
        self._window, self._bench, self._preferences, self._use = window, bench, preferences, use
        self.saved: dict[Kind, SavedFile] = {kind: SavedFile(getattr(bench.document.work, kind)) for kind in KINDS}
        self.worker = Worker("opening a file", self)
        self.worker.failed.connect(bench.results.failed)

    @property
    def paths(self) -> Paths:
        clip = self._bench.results.clip
        return Paths(clip.path if clip else None, self.saved["scene"].path, self.saved["labels"].path)

    def unsaved(self) -> list[Kind]:
        return [kind for kind in KINDS if getattr(self._bench.document.work, kind) != self.saved[kind].value]

    def ask_to_open(self, kind: str) -> None:
        if path := dialogs.file_to_open(self._window, kind, self._folder()):
            self.open(Paths(**{kind if kind in KINDS else "source": path}))

    def open(self, paths: Paths) -> None:
        """All of the files or none. Another clip keeps the scene, which belongs to the camera, but not the labels."""
        self._bench.document.remarked.emit("Opening\N{HORIZONTAL ELLIPSIS}")
        self.worker.submit(_read(paths, self._bench.results.clip is not None), self._adopt)

    def start_from(self, preset: str) -> None:
        self._adopt(_Opened(None, {"scene": SavedFile(Scene.preset(preset))}))

    def resume(self, draft: Draft) -> None:
        """Take up autosaved work. It comes back even if its clip has gone."""
        for kind in KINDS:
            path, value = getattr(draft.paths, kind), getattr(draft.work, kind)
            self.saved[kind] = SavedFile(None if kind in draft.unsaved else value, path, draft.digests[kind])
        self._bench.document.reset(draft.work)
        self.changed.emit()
        if draft.paths.source:
            self.worker.submit(_read(Paths(draft.paths.source), replaces_clip=False), self._adopt)

    def may_drop(self, kinds: tuple[Kind, ...] = KINDS) -> bool:
        """Offer to save what would be lost. False means that the user wants to stay, or that saving failed."""
        if not (at_risk := [kind for kind in self.unsaved() if kind in kinds]):
            return True
        question = f"Save your changes to the {' and the '.join(at_risk)}?"
        answer = dialogs.choose(self._window, question, "They are lost if you do not.", ["Save", "Discard"])
        return answer == "Discard" or (answer == "Save" and all(self.save(kind) for kind in at_risk))

    def save_all(self) -> None:
        all(self.save(kind) for kind in self.unsaved() or KINDS[:1])

    def save(self, kind: Kind, elsewhere: bool = False) -> bool:
        path = None if elsewhere else self.saved[kind].path
        if path and self.saved[kind].changed_on_disk:
            question = f"{path.name} has changed on disk since it was opened."
            answers = ["Save as\N{HORIZONTAL ELLIPSIS}", "Overwrite"]
            if (answer := dialogs.choose(self._window, question, "Overwriting loses those changes.", answers)) is None:
                return False
            path = path if answer == "Overwrite" else None
        path = path or self._ask_where(kind, _ENDINGS[kind], self.saved[kind].path)
        document, clip = self._bench.document, self._bench.results.clip
        work = document.work
        if kind == "scene" and clip and work.scene.reference_size is None:
            work = replace(work, scene=work.scene.edit({"reference_size": clip.size_wh}))
        if path is None or not self._write(getattr(work, kind).save, path):
            return False
        self.saved[kind] = SavedFile.of(getattr(work, kind), path)
        document.settle(work)
        self._remember()
        return True

    def export_labels(self) -> None:
        labels = self._bench.document.labels
        if not labels.complete_frames:
            self._bench.results.failed.emit("Only complete frames are exported. Mark one on the Labels page first.")
            return
        path = self._ask_where("MOTChallenge labels", ".txt", None)
        has_gaps = len(labels.complete_frames) < self._bench.playback.frame_count
        if path and self._write(labels.export_mot, path) and has_gaps:
            self._bench.results.failed.emit(
                f"Exported {path.name}. MOTChallenge cannot mark a frame as unlabelled, so other tools will take "
                "the frames that are not complete as empty."
            )

    def _write(self, write: Callable[[Path], None], path: Path) -> bool:
        try:
            write(path)
        except ScenetuneError as error:
            self._bench.results.failed.emit(str(error))
            return False
        self._bench.document.remarked.emit(f"Saved {path.name}.")
        return True

    def _folder(self) -> Path:
        known = [path for path in vars(self.paths).values() if path] + [
            each.source for each in self._preferences.recent()
        ]
        return next((path.parent for path in known if path and not _is_installed(path)), Path.home())

    def _ask_where(self, kind: str, ending: str, present: Path | None) -> Path | None:
        source = self.paths.source
        suggestion = present or self._folder() / f"{source.stem if source else 'untitled'}{ending}"
        return dialogs.file_to_save(self._window, kind, suggestion, ending)

    def _adopt(self, opened: _Opened) -> None:
        if not self.may_drop(tuple(opened.parts)):
            if opened.footage:
                opened.footage.video.close()
            return
        bench = self._bench
        self.saved |= opened.parts
        bench.view.update(drawing=None, zone=None, vertex=None, probe=None, track=None, region=None)
        if opened.parts:
            values: dict[str, Any] = {kind: part.value for kind, part in opened.parts.items()}
            bench.document.reset(replace(bench.document.work, **values))
        if opened.footage:
            self._use(opened.footage)
        self._remember()
        self.opened.emit()
        faults = opened.footage.video.warnings if opened.footage else []
        last_labelled = max((track.keys[-1].frame for track in bench.document.labels.tracks), default=-1)
        if bench.results.clip and last_labelled >= bench.results.clip.frame_count:
            faults.append(f"The labels go on to frame {last_labelled:,}, past the end. Are they for this clip?")
        if faults:
            bench.results.failed.emit(" ".join(faults))

    def _remember(self) -> None:
        if self.paths.source and not _is_installed(self.paths.source):
            self._preferences.remember(self.paths)
        self.changed.emit()


def _is_installed(path: Path) -> bool:
    return path.resolve().is_relative_to(ROOT.resolve())


def _read(paths: Paths, replaces_clip: bool) -> Job[_Opened]:
    """Files in the installation, and other tools' labels, get no path, so they are never written over."""
    parts: dict[Kind, SavedFile] = {}
    if paths.scene:
        parts["scene"] = SavedFile.of(Scene.load(paths.scene), None if _is_installed(paths.scene) else paths.scene)
    if paths.labels and label_file.is_label_file(paths.labels):
        parts["labels"] = SavedFile.of(LabelFile.load(paths.labels), paths.labels)
    elif paths.labels:
        parts["labels"] = SavedFile(LabelFile.from_labels(read_labels(paths.labels)))
    elif paths.source and replaces_clip:
        parts["labels"] = SavedFile(LabelFile())
    yield _Opened(Footage(paths.source) if paths.source else None, parts)
