"""Reading the files that are opened together, and finding out what the user must still choose."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from scenetune.errors import OptionError, ScenetuneError
from scenetune.formats import label_file, mot
from scenetune.formats.label_file import LabelFile
from scenetune.formats.numbering import Clip
from scenetune.scene import Scene
from scenetune.video import Video, open_video
from scenetune_app.jobs.footage import Footage
from scenetune_app.jobs.worker import Job
from scenetune_app.state.detectors import model_changes, own_detector_changes
from scenetune_app.state.preferences import Paths
from scenetune_app.state.saved_file import SavedFile
from scenetune_resources import ROOT

Kind = Literal["scene", "labels"]

_NO_SUCH_CLASS = "\0"


@dataclass(frozen=True)
class Wishes:
    """What goes with opening files, and is kept by the scene or not at all."""

    label: str | None = None
    labels_first_frame: int | None = None
    body_class: str | None = None
    part_class: str | None = None
    model: Path | None = None
    own_detector: bool = False  # in place of stored detections or an ONNX model


@dataclass(frozen=True)
class Opened:
    footage: Footage | None
    parts: dict[Kind, SavedFile]
    changes: dict[str, Any] = field(default_factory=dict)  # to the scene
    warnings: list[str] = field(default_factory=list)


def is_installed(path: Path) -> bool:
    return path.resolve().is_relative_to(ROOT.resolve())


def or_question[Value](read: Callable[[], Value]) -> Job[Value | OptionError]:
    """An error that offers choices is a question for the user."""
    try:
        yield read()
    except OptionError as error:
        if not error.choices:
            raise
        yield error


def read_files(paths: Paths, wishes: Wishes, scene: Scene, present: Paths) -> Opened:
    """`scene` and `present` are the window's scene and files.

    Files in the installation, and other tools' labels, get no path, so they are never written over.
    """
    parts: dict[Kind, SavedFile] = {}
    warnings: list[str] = []
    if paths.scene:
        scene = Scene.load(paths.scene)
        parts["scene"] = SavedFile.of(scene, None if is_installed(paths.scene) else paths.scene)
    with ExitStack() as unless_handed_over:
        source = paths.source or (present.source if paths.labels else None)
        footage = Footage(source, paths.detections) if source else None
        video = unless_handed_over.enter_context(closing(footage)).video if footage else None
        if paths.labels and label_file.is_label_file(paths.labels):
            parts["labels"] = SavedFile.of(LabelFile.load(paths.labels), paths.labels)
        elif paths.labels:
            labels, warnings = foreign_labels(paths.labels, wishes.label, video, wishes.labels_first_frame)
            parts["labels"] = SavedFile(labels)
        elif paths.source and present.source and paths.source.absolute() != present.source:
            parts["labels"] = SavedFile(LabelFile())
        changes = model_changes(scene, str(wishes.model.absolute())) if wishes.model else {}
        if wishes.own_detector:
            changes = own_detector_changes(scene)
        for name in ("body_class", "part_class"):
            if wanted := getattr(wishes, name):
                changes[f"outside.{name}"] = wanted
        if paths.detections or wishes.model:
            warnings += _check_detector(scene.edit(changes), footage)
        elif paths.scene and not paths.source:
            warnings += _misfit_with_present_boxes(scene, present)
        if paths.source:
            unless_handed_over.pop_all()
    return Opened(footage if paths.source else None, parts, changes, warnings)


def foreign_labels(
    path: Path, label: str | None, video: Video | None, first_frame: int | None
) -> tuple[LabelFile, list[str]]:
    from scenetune.formats import read_labels

    is_mot = path.suffix.lower() in mot.ENDINGS or (path / "gt").is_dir()  # whose own classes need no choice
    clip = None if video is None else Clip.of(video)
    if label is None and not is_mot:
        try:
            read_labels(path, _NO_SUCH_CLASS, clip, first_frame)
        except OptionError as error:
            if error.option == "--label" and len(error.choices) > 1:
                raise OptionError(f"{path.name} has several classes.", "", error.option, error.choices) from None
    labels = read_labels(path, label, clip, first_frame)
    return LabelFile.from_labels(labels), list(labels.warnings)


def _misfit_with_present_boxes(scene: Scene, present: Paths) -> list[str]:
    from scenetune.analysis.box_sources import open_boxes, score_misfit

    if present.source and present.detections and scene.outside.score_map:
        with suppress(ScenetuneError), open_video(present.source) as video:  # the scan reports other faults
            return list(filter(None, [score_misfit(scene, open_boxes(scene, video, present.detections))]))
    return []


def _check_detector(scene: Scene, footage: Footage | None) -> list[str]:
    from scenetune.analysis.box_sources import score_misfit, warnings_of
    from scenetune.pipeline.scanner import load_detectors
    from scenetune.pipeline.sources import model_source

    source = footage.clip.boxes(scene, footage.video) if footage else model_source(scene)
    if source is None:
        load_detectors(scene)
    return [*warnings_of(source), *filter(None, [score_misfit(scene, source)])]
