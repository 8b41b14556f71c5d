"""Opening and saving. Whatever fails, the work in the window stays as it was."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scenetune.cli.options import frame_size
from scenetune.errors import OptionError, ScenetuneError
from scenetune.formats import label_file
from scenetune.formats.detection_files import DetectionFiles
from scenetune.scene import Scene
from scenetune_app.jobs.footage import Footage
from scenetune_app.jobs.opening import Kind, Opened, Wishes, is_installed, or_question, read_files
from scenetune_app.jobs.worker import Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.preferences import Paths, Preferences
from scenetune_app.state.recovery import Draft
from scenetune_app.state.saved_file import SavedFile
from scenetune_app.state.wording import in_window_words
from scenetune_app.widgets import dialogs

KINDS: tuple[Kind, ...] = ("scene", "labels")
_WISH_OF_OPTION = {"--label": "label", "--class": "body_class", "--part-class": "part_class"}
_ENDINGS = {"scene": dialogs.SCENE_ENDING, "labels": label_file.ENDING}


class Files(QObject):
    changed = Signal()  # the paths, or what is saved
    opened = Signal()

    def __init__(self, window: QWidget, bench: Bench, preferences: Preferences, use: Callable[[Footage], None]) -> None:
        super().__init__(window)
        self._window, self._bench, self._preferences, self._use = window, bench, preferences, use
        self.saved: dict[Kind, SavedFile] = {kind: SavedFile(getattr(bench.document.work, kind)) for kind in KINDS}
        self.worker = Worker("opening a file", self)
        self.worker.failed.connect(bench.results.failed)
        bench.results.detections_wanted.connect(lambda files: self.open(Paths(detections=files)))

    @property
    def paths(self) -> Paths:
        clip = self._bench.results.clip
        source, detections = (clip.path, clip.detections) if clip else (None, None)
        return Paths(source, self.saved["scene"].path, self.saved["labels"].path, detections)

    def unsaved(self) -> list[Kind]:
        return [kind for kind in KINDS if getattr(self._bench.document.work, kind) != self.saved[kind].value]

    def ask_to_open(self, kind: str) -> None:
        if path := dialogs.file_to_open(self._window, "detections" if kind == "parts" else kind, self.folder()):
            self.open_roles({"source" if kind in ("clip", "folder") else kind: path})

    def open_roles(self, roles: dict[str, Path]) -> None:
        """By role: source, scene, labels, model, detections or parts."""
        detections = DetectionFiles(roles["detections"]) if "detections" in roles else None
        if "parts" in roles:
            if (detections := detections or self.paths.detections) is None:
                self._bench.results.failed.emit("Parts are fused with stored detections. Open those first.")
                return
            detections = replace(detections, part=roles["parts"])
        paths = Paths(roles.get("source"), roles.get("scene"), roles.get("labels"), detections)
        self.open(paths, Wishes(model=roles.get("model")))

    def open(self, paths: Paths, wishes: Wishes | None = None) -> None:
        """All of the files or none. Another clip keeps the scene, which belongs to the camera, but not the labels."""
        wishes, present = wishes or Wishes(), self.paths
        drops_detections = present.detections and (wishes.model or wishes.own_detector)
        if paths.source is None and (paths.detections or drops_detections):
            if present.source is None:
                self._bench.results.failed.emit("Detections belong to a clip. Open it first, or drop both together.")
                return
            paths = replace(paths, source=present.source)
        self._bench.document.remarked.emit("Opening…")
        read = partial(read_files, paths, wishes, self._bench.document.scene, present)
        self.worker.submit(or_question(read), partial(self._arrived, paths, wishes))

    def use_own_detector(self) -> None:
        self.open(Paths(), Wishes(own_detector=True))

    def _arrived(self, paths: Paths, wishes: Wishes, found: Opened | OptionError) -> None:
        if not isinstance(found, OptionError):
            self._adopt(found)
        elif not (answer := dialogs.answer(self._window, found)):
            self._bench.document.remarked.emit("Nothing was opened.")
        elif paths.detections and found.option == "--first-frame":
            self.open(replace(paths, detections=replace(paths.detections, first_frame=int(answer))), wishes)
        elif found.option == "--labels-first-frame":
            self.open(paths, replace(wishes, labels_first_frame=int(answer)))
        elif paths.detections and found.option == "--detections-size":
            self.open(
                replace(paths, detections=replace(paths.detections, size_wh=frame_size(answer, found.option))), wishes
            )
        else:
            chosen: dict[str, Any] = {_WISH_OF_OPTION[found.option]: answer}
            self.open(paths, replace(wishes, **chosen))

    def start_from(self, preset: str) -> None:
        self._adopt(Opened(None, {"scene": SavedFile(Scene.preset(preset))}))

    def resume(self, draft: Draft) -> None:
        """Take up autosaved work. It comes back even if its clip has gone."""
        for kind in KINDS:
            path, value = getattr(draft.paths, kind), getattr(draft.work, kind)
            self.saved[kind] = SavedFile(None if kind in draft.unsaved else value, path, draft.digests[kind])
        self._bench.document.reset(draft.work)
        self.changed.emit()
        if draft.paths.source:
            paths = Paths(draft.paths.source, detections=draft.paths.detections)
            read = partial(read_files, paths, Wishes(), draft.work.scene, Paths())
            self.worker.submit(or_question(read), partial(self._arrived, paths, Wishes()))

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
            answers = ["Save as…", "Overwrite"]
            if (answer := dialogs.choose(self._window, question, "Overwriting loses those changes.", answers)) is None:
                return False
            path = path if answer == "Overwrite" else None
        path = path or self.ask_where(kind, _ENDINGS[kind], self.saved[kind].path)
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

    def label_misfit(self) -> list[str]:
        clip, tracks = self._bench.results.clip, self._bench.document.labels.tracks
        last = max((track.keys[-1].frame for track in tracks), default=-1)
        if clip and last >= clip.frame_count:
            return [f"The labels go on to frame {last:,}, past the end. Are they for this clip?"]
        return []

    def _write(self, write: Callable[[Path], None], path: Path) -> bool:
        try:
            write(path)
        except ScenetuneError as error:
            self._bench.results.failed.emit(str(error))
            return False
        self._bench.document.remarked.emit(f"Saved {path.name}.")
        return True

    def folder(self) -> Path:
        known = [*self.paths.files, *(each.source for each in self._preferences.recent())]
        return next((path.parent for path in known if path and not is_installed(path)), Path.home())

    def ask_where(self, kind: str, ending: str, present: Path | None = None, suffix: str = "") -> Path | None:
        source = self.paths.source
        suggestion = present or self.folder() / f"{source.stem if source else 'untitled'}{suffix}{ending}"
        return dialogs.file_to_save(self._window, kind, suggestion, ending)

    def _adopt(self, opened: Opened) -> None:
        if not self.may_drop(tuple(opened.parts)):
            if opened.footage:
                opened.footage.close()
            return
        bench = self._bench
        self.saved |= opened.parts
        bench.view.update(drawing=None, zone=None, vertex=None, probe=None, track=None, region=None)
        if opened.parts:
            values: dict[str, Any] = {kind: part.value for kind, part in opened.parts.items()}
            bench.document.reset(replace(bench.document.work, **values))
        bench.document.edit(opened.changes, "Change the detector")
        if opened.footage:
            frame = bench.playback.frame if opened.footage.clip.path == self.paths.source else 0
            self._use(opened.footage)
            if frame:
                bench.playback.seek(frame)
        if opened.changes and not opened.footage:
            bench.document.remarked.emit("The scene has another detector. Ctrl+Z brings the last one back.")
        self._remember()
        self.opened.emit()
        faults = [*(opened.footage.video.warnings if opened.footage else []), *opened.warnings, *self.label_misfit()]
        if faults:
            bench.results.failed.emit(" ".join(map(in_window_words, faults)))

    def _remember(self) -> None:
        if self.paths.source and not is_installed(self.paths.source):
            self._preferences.remember(self.paths)
        self.changed.emit()
