"""Writing labels for other tools."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from scenetune.arrays import Size
from scenetune.errors import OptionError, ScenetuneError
from scenetune.files import StrPath, check_ending, replacing
from scenetune.formats import caviar, mot
from scenetune.formats.drawn import Picture, coco, cvat, labelme
from scenetune.formats.drawn.frames import pictures_of
from scenetune.formats.label_file import LabelFile
from scenetune.formats.labels import Labels
from scenetune.formats.receipts import exporting
from scenetune.video import Video
from scenetune.video.images import Images

# The endings by which each is read again. labelme's is a folder.
LABEL_TARGETS = {
    "scenetune": (".json",),
    "mot": mot.ENDINGS,
    "mot15": mot.ENDINGS,
    "caviar": (".xml",),
    "cvat": (".xml", ".zip"),
    "cvat-images": (".xml", ".zip"),
    "coco": (".json",),
    "labelme": (),
}


def write_labels(
    labels: Labels,
    target: str,
    path: StrPath,
    video: Video | None = None,
    size_wh: Size | None = None,
    label: str = "person",
) -> list[str]:
    """Returns what the target cannot express. CVAT and COCO need the video or its size, and labelme the video."""
    if target not in LABEL_TARGETS:
        raise ScenetuneError(f"There is no format {target!r}. Choose from {', '.join(LABEL_TARGETS)}.")
    if endings := LABEL_TARGETS[target]:
        check_ending(path, *endings)
    if not len(labels.frames):
        raise ScenetuneError(f"There is no labelled frame to write to {path}. Mark at least one as complete.")
    if target == "scenetune":
        with exporting(path, "labels"):
            LabelFile.from_labels(labels).save(path)
    elif target == "labelme":
        _write_labelme(labels, Path(path), video, label)
    else:
        if target.startswith("mot"):
            text = mot.format_labels(labels, with_classes=target == "mot")
        elif target == "caviar":
            text = caviar.write(labels)
        else:
            pictures = _pictures(labels, path, video, size_wh, label)
            text = coco.write(pictures) if target == "coco" else cvat.write(pictures, as_video=target == "cvat")
        with exporting(path, "labels"), replacing(path) as scratch:
            scratch.write_bytes(_zipped(text) if Path(path).suffix.lower() == ".zip" else text.encode())
    return _losses(labels, target)


def _pictures(labels: Labels, path: StrPath, video: Video | None, size_wh: Size | None, label: str) -> list[Picture]:
    size_wh = size_wh if video is None else video.size_wh
    if size_wh is None:
        raise OptionError(
            f"{path} must state the size of the frame.", "Give the footage with --source, or --size.", "--source"
        )
    if video is not None and labels.frames[-1] >= len(video):
        raise ScenetuneError(f"The labels go beyond the {len(video)} frames of {video.path}. Choose their own footage.")
    return pictures_of(labels, label, size_wh, [file.name for file in video.files] if isinstance(video, Images) else ())


def _write_labelme(labels: Labels, folder: Path, video: Video | None, label: str) -> None:
    """Each file holds its frame. The folder appears only when it is whole."""
    if video is None:
        raise OptionError(
            f"labelme cannot open {folder} without the frames.", "Give the footage with --source.", "--source"
        )
    if folder.exists():
        raise ScenetuneError(f"{folder} exists already. Choose a new folder for labelme's files.")
    try:
        with TemporaryDirectory(dir=folder.parent, prefix=".", suffix=".partial") as scratch:
            (filling := Path(scratch) / "labels").mkdir()
            for picture in _pictures(labels, folder, video, None, label):
                jpeg = cv2.imencode(".jpg", video[picture.frame or 0].image)[1].tobytes()
                (filling / picture.name).with_suffix(".json").write_bytes(labelme.write(picture, jpeg).encode())
            filling.rename(folder)
    except OSError as error:
        raise ScenetuneError(f"Cannot write {folder}: {error.strerror}. Check its place and the room there.") from error


def _zipped(text: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", text)
    return data.getvalue()


def _losses(labels: Labels, target: str) -> list[str]:
    frames, losses, filled = labels.frames, [], 0
    if target.startswith("mot"):
        implied = mot.labelled_frames(labels.boxes.frames)
        filled = len(np.setdiff1d(implied, frames))
        if lost := len(np.setdiff1d(frames, implied)):
            losses.append(f"{lost} empty frames will count as unlabelled.")
    elif target == "cvat" and len(frames) > 1:
        filled = int((frames[-1] - frames[0]) // np.gcd.reduce(np.diff(frames))) + 1 - len(frames)
    if filled:
        losses.append(f"{filled} unlabelled frames will count as empty.")
    if target == "caviar":
        losses += [f"{labels.ignored.sum()} ignored boxes are left out."] if labels.ignored.any() else []
    return losses
