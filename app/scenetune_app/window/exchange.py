"""Labels and polygons to and from other tools. An import is one undo step; an export says what it had to leave out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from scenetune.analysis.differences import counted
from scenetune.errors import OptionError, OptionNote
from scenetune.files import check_writable
from scenetune.formats.label_file import LabelFile
from scenetune.scene import Scene
from scenetune.video import Video, open_video
from scenetune_app.jobs.opening import foreign_labels, or_question
from scenetune_app.jobs.worker import Job, Worker
from scenetune_app.state.bench import Bench
from scenetune_app.state.results import Clip
from scenetune_app.state.wording import in_window_words
from scenetune_app.widgets import dialogs
from scenetune_app.widgets.banner import Banner
from scenetune_app.window.files import Files

if TYPE_CHECKING:
    from scenetune.formats.polygons import Imported

# The core's name for each, and the ending of its file.
LABEL_FORMATS = {
    "MOTChallenge 16 and later": ("mot", ".txt"),
    "MOTChallenge 15": ("mot15", ".txt"),
    "CVAT for video": ("cvat", ".xml"),
    "CVAT for images": ("cvat-images", ".xml"),
    "COCO": ("coco", ".json"),
    "labelme (a new folder)": ("labelme", ""),
    "CAVIAR": ("caviar", ".xml"),
}
POLYGON_FORMATS = {
    "Frigate 0.18": ("frigate", ".yml"),
    "Frigate 0.14 to 0.17": ("frigate-0.14", ".yml"),
    "Frigate 0.13": ("frigate-0.13", ".yml"),
    "DeepStream": ("deepstream", ".txt"),
    "labelme": ("labelme", ".json"),
    "CVAT": ("cvat", ".xml"),
    "supervision": ("supervision", ".json"),
}
_MOST_LINES = 8  # of a notice, so that it leaves room for the picture


class Exchange(QObject):
    def __init__(self, window: QWidget, bench: Bench, files: Files, notice: Banner) -> None:
        super().__init__(window)
        self._window, self._bench, self._files, self._notice = window, bench, files, notice
        self._importer, self._exporter = Worker("importing", self), Worker("exporting", self)
        for worker in (self._importer, self._exporter):
            worker.failed.connect(bench.results.failed)
        bench.results.clip_changed.connect(self._importer.cancel)

    @property
    def busy(self) -> bool:
        return self._importer.busy or self._exporter.busy

    def close(self) -> None:
        self._importer.close()
        self._exporter.wait()
        self._exporter.close()

    def ask_for_labels(self, kind: str = "labels") -> None:
        if path := dialogs.file_to_open(self._window, kind, self._files.folder()):
            self._import_labels(path)

    def ask_for_polygons(self) -> None:
        if path := dialogs.file_to_open(self._window, "polygons", self._files.folder()):
            self.import_polygons(path)

    def _import_labels(self, path: Path, label: str | None = None, first_frame: int | None = None) -> None:
        def arrived(found: tuple[LabelFile, list[str]] | OptionError) -> None:
            if not isinstance(found, OptionError):
                self._bench.document.edit_labels(found[0], "Import labels")
                self._bench.view.open_page("labels")
                frames = counted(len(found[0].complete_frames), "frame")
                self._tell(f"Imported the labels of {frames} from {path.name}.", found[1] + self._files.label_misfit())
            elif answer := dialogs.answer(self._window, found):
                is_class = found.option == "--label"
                self._import_labels(path, answer if is_class else label, first_frame if is_class else int(answer))

        read = partial(_read_labels, path, label, self._bench.results.clip, first_frame)
        self._importer.submit(or_question(read), arrived)

    def import_polygons(self, path: Path, **choices: Any) -> None:
        def arrived(found: Imported | OptionError) -> None:
            if not isinstance(found, OptionError):
                self._add_polygons(path, found, choices)
            elif answer := dialogs.answer(self._window, found):
                self.import_polygons(path, **choices | {found.option.removeprefix("--"): answer})

        scene, clip = self._bench.document.scene, self._bench.results.clip
        size_wh = clip.size_wh if clip else scene.reference_size
        read = partial(_read_polygons, path, size_wh=size_wh, scene_class=scene.outside.body_class, **choices)
        self._importer.submit(or_question(read), arrived)

    def _add_polygons(self, path: Path, found: Imported, choices: dict[str, Any]) -> None:
        from scenetune.formats.polygons import with_polygons

        document, clip = self._bench.document, self._bench.results.clip
        before = document.scene
        scene = with_polygons(before, replace(found, size_wh=clip.size_wh) if clip else found)
        if added := len(scene.zones) - len(before.zones):
            document.edit_scene(scene, "Import polygons")
        self._bench.view.open_page("polygons")
        held = [f"The scene had {len(found.zones) - added} of them already."] if added < len(found.zones) else []

        def again() -> None:
            fields = {"Camera": choices.get("camera") or "", "Class": choices.get("label") or ""}
            answers = dialogs.ask(self._window, f"Import {path.name}.", fields | {"Motion masks": ("Leave", "Take")})
            if answers:
                if added and document.scene == scene:
                    document.history.undo()
                self.import_polygons(path, **_camera_and_class(answers), motion_masks=answers["Motion masks"] == "Take")

        has_options = any(isinstance(note, OptionNote) for note in found.notes)
        summary = f"Imported {counted(added, 'polygon')} from {path.name}."
        self._tell(summary, held + found.notes, {"More options": again} if has_options else None)

    def export_labels(self) -> None:
        labels, clip = self._bench.document.labels, self._bench.results.clip
        if not labels.complete_frames:
            self._bench.results.failed.emit("Only complete frames are exported. Mark one on the Labels page first.")
            return
        fields = {"Format": tuple(LABEL_FORMATS), "Class": "person"}
        self._export("labels", LABEL_FORMATS, fields, partial(_write_labels, labels, clip))

    def export_polygons(self) -> None:
        scene, clip = self._bench.document.scene, self._bench.results.clip
        if not scene.zones:
            self._bench.results.failed.emit("The scene has no polygon to export. Draw one first (N).")
            return
        fields = {"Format": tuple(POLYGON_FORMATS), "Camera": "", "Class": ""}
        self._export("polygons", POLYGON_FORMATS, fields, partial(_write_polygons, scene, clip))

    def _export(
        self,
        what: str,
        formats: dict[str, tuple[str, str]],
        fields: dialogs.Fields,
        write: Callable[[str, Path, dict[str, str]], list[str]],
    ) -> None:
        if self._exporter.busy:
            self._bench.document.remarked.emit("The last export is still being written.")
            return
        if (answers := dialogs.ask(self._window, f"Export the {what} for another tool.", fields)) is None:
            return
        target, ending = formats[answers["Format"]]
        if (path := self._files.ask_where(what, ending, suffix=f"-{what}")) is None:
            return
        inputs = self._files.paths.files

        def job() -> Job[list[str]]:
            if ending:
                check_writable(path, inputs)
            yield write(target, path, answers)

        self._bench.document.remarked.emit("Exporting…")
        self._exporter.submit(job(), partial(self._exported, path))

    def _exported(self, path: Path, losses: list[str]) -> None:
        self._tell(f"Exported {path.name}.", losses, heading=" What the format cannot express:")

    def _tell(
        self, summary: str, notes: list[str], answers: dict[str, Callable[[], None]] | None = None, heading: str = ""
    ) -> None:
        self._bench.document.remarked.emit(summary)
        self._notice.hide()
        if notes:
            lines = [f"\N{BULLET} {in_window_words(note)}" for note in notes]
            if len(lines) > _MOST_LINES:
                everything = partial(dialogs.show_text, self._window, summary, "\n".join(lines))
                lines, answers = lines[: _MOST_LINES - 1], {f"Show all {len(lines)}": everything, **(answers or {})}
            self._notice.tell("\n".join([summary + heading, *lines]), answers)


def _video_of(clip: Clip | None) -> AbstractContextManager[Video | None]:
    return open_video(clip.path) if clip else nullcontext()


def _camera_and_class(answers: dict[str, str]) -> dict[str, Any]:
    return {"camera": answers["Camera"] or None, "label": answers["Class"] or None}


def _read_labels(
    path: Path, label: str | None, clip: Clip | None, first_frame: int | None
) -> tuple[LabelFile, list[str]]:
    with _video_of(clip) as video:
        return foreign_labels(path, label, video, first_frame)


def _read_polygons(path: Path, **choices: Any) -> Imported:
    from scenetune.formats.polygons import Choices, import_polygons

    return import_polygons(path, Choices(**choices))


def _write_labels(labels: LabelFile, clip: Clip | None, target: str, path: Path, answers: dict[str, str]) -> list[str]:
    from scenetune.formats.writing import write_labels

    with _video_of(clip) as video:
        return write_labels(labels.to_labels(), target, path, video, label=answers["Class"] or "object")


def _write_polygons(scene: Scene, clip: Clip | None, target: str, path: Path, answers: dict[str, str]) -> list[str]:
    from scenetune.formats.polygons import Choices, export_polygons

    with _video_of(clip) as video:
        picture = None if video is None else video[0].image
    return export_polygons(scene, target, path, Choices(picture=picture, **_camera_and_class(answers)))
