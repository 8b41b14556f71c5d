"""Options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetune.errors import ScenetuneError

if TYPE_CHECKING:
    from scenetune.formats.detection_files import DetectionFiles
    from scenetune.scene import Scene

SOURCE_HELP = "A video, an image, a folder of images or a MOTChallenge sequence folder."
LIVE_HELP = "Live: an rtsp:// or http:// address, or webcam:0."

SceneOption = Annotated[Path | None, typer.Option("--scene", metavar="S", readable=False, help="A scene file.")]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="M", help="The body model: a bundled name, a HOG file or an ONNX file.")
]
FramesOption = Annotated[
    str | None, typer.Option("--frames", metavar="A:B", help="Only frames A to B, counted from 0 and without B.")
]
DETECTIONS_HELP = "Another detector's boxes, in place of the scan: MOTChallenge, CSV, COCO results or JSON Lines."
PARTS_HELP = "A second file of boxes, such as heads, to fuse with the first."
DetectionsOption = Annotated[
    Path | None, typer.Option("--detections", metavar="D", readable=False, help=DETECTIONS_HELP)
]
PartDetectionsOption = Annotated[
    Path | None, typer.Option("--part-detections", metavar="D", readable=False, help=PARTS_HELP)
]
ClassOption = Annotated[
    str | None, typer.Option("--class", metavar="C", help="The detector's class to use, by name or number.")
]
PartClassOption = Annotated[
    str | None, typer.Option("--part-class", metavar="C", help="A second class, such as heads, to fuse with the first.")
]
FirstFrameOption = Annotated[
    int | None,
    typer.Option("--first-frame", metavar="0|1", min=0, help="The detections' number for the clip's first frame."),
]
LabelsFirstFrameOption = Annotated[
    int | None,
    typer.Option("--labels-first-frame", metavar="0|1", min=0, help="The number in the first frame's image name."),
]
DetectionsSizeOption = Annotated[
    str | None,
    typer.Option("--detections-size", metavar="WxH", help="The frame size that the detections refer to, if another."),
]
TimeoutOption = Annotated[
    float,
    typer.Option("--timeout", metavar="SECONDS", min=0.1, max=3600, help="How long a live source may be silent."),
]
SizeOption = Annotated[
    str | None, typer.Option("--size", metavar="WxH", help="The size of the frame that pixels refer to.")
]
LABELS_HELP = "MOTChallenge, CAVIAR, CVAT, labelme, COCO or workbench labels."
LabelledSourceOption = Annotated[str | None, typer.Option("--source", metavar="SOURCE", help="The labelled footage.")]
LabelOption = Annotated[
    str | None, typer.Option("--label", metavar="NAME", help="The class of the labels to use, by name or number.")
]


def frame_slice(text: str | None) -> slice:
    """Either end may be left out."""
    match = re.fullmatch(r"(\d{0,12}):(\d{0,12})", ":" if text is None else text.strip())
    if not match:
        raise ScenetuneError(f"--frames is {text!r}. Write it as A:B, such as 0:100, with frames counted from 0.")
    return slice(int(match[1] or 0), int(match[2]) if match[2] else None)


def frame_range(text: str | None, length: int, owner: Path) -> range:
    from scenetune.video.base import frames_within

    return frames_within(frame_slice(text), length, owner)


def frame_size(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d{0,4})\s*[xX]\s*([1-9]\d{0,4})", text.strip())):
        raise ScenetuneError(f"{option} is {text!r}. Write it as WxH in pixels, such as 1280x720.")
    return int(match[1]), int(match[2])


def detection_files(
    body: Path | None, part: Path | None = None, first_frame: int | None = None, size: str | None = None
) -> DetectionFiles | None:
    if body is not None:
        from scenetune.formats.detection_files import DetectionFiles

        return DetectionFiles(body, part, first_frame, frame_size(size, "--detections-size"))
    for option, value in (("--part-detections", part), ("--first-frame", first_frame), ("--detections-size", size)):
        if value is not None:
            raise ScenetuneError(f"{option} goes with --detections. Give both, or neither.")
    return None


def with_classes(scene: Scene, body_class: str | None, part_class: str | None, has_detections: bool) -> Scene:
    from scenetune.yolo import is_onnx

    given = {"outside.body_class": body_class, "outside.part_class": part_class}
    changes = {path: value for path, value in given.items() if value is not None}
    if changes and not (has_detections or is_onnx(scene.scan.body_model)):
        raise ScenetuneError("--class and --part-class choose among another detector's boxes. Add --detections.")
    return scene.edit(changes) if changes else scene


def chosen_scene(file: Path | None, preset: str | None, model: str | None, min_score: float | None = None) -> Scene:
    from scenetune.scene import Scene
    from scenetune.scene.scan import BUNDLED_BODY, BUNDLED_PART

    if file is not None and preset is not None:
        raise ScenetuneError("--scene and --preset both choose the scene. Give one of them.")
    scene = Scene.preset("default" if preset is None else preset) if file is None else Scene.load(file)
    if model is not None:
        scene = scene.edit({"scan.body_model": model})
        if model != BUNDLED_BODY and scene.scan.part_model == BUNDLED_PART:
            scene = scene.edit({"scan.part_model": None})
    if min_score is not None:
        if not 0 <= min_score <= 1:
            raise ScenetuneError(f"--min-score is {min_score:g}. Scores run from 0 to 1; choose a value among them.")
        scene = scene.edit({"output.min_score": min_score})
    return scene
