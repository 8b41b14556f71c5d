"""`scenetune eval`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetune.cli.figures import Figure, JsonOption, print_figures
from scenetune.cli.options import (
    LABELS_HELP,
    ClassOption,
    FirstFrameOption,
    FramesOption,
    LabelledSourceOption,
    LabelOption,
    LabelsFirstFrameOption,
    SizeOption,
    frame_range,
    frame_size,
)
from scenetune.errors import ScenetuneError

if TYPE_CHECKING:
    from scenetune.detections import Detections
    from scenetune.formats import Labels

_LEAST_SPANNED = 0.8  # of the labelled boxes
_TITLES = {
    "ap50": "AP at IoU 0.5",
    "ap70": "AP at IoU 0.7",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_per_frame": "False positives a frame",
    "log_average_miss_rate": "Log-average miss rate",
    "true_positives": "True positives",
    "false_positives": "False positives",
    "people": "Labelled boxes",
    "frames": "Labelled frames",
}


def evaluate(
    result: Annotated[
        Path, typer.Argument(metavar="RESULT", readable=False, help="MOTChallenge, CSV, COCO results or JSON Lines.")
    ],
    labels: Annotated[Path, typer.Argument(metavar="LABELS", readable=False, help=LABELS_HELP)],
    source: LabelledSourceOption = None,
    frames: FramesOption = None,
    body_class: ClassOption = None,
    label: LabelOption = None,
    first_frame: FirstFrameOption = None,
    labels_first_frame: LabelsFirstFrameOption = None,
    size: SizeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score detections against labels."""
    from scenetune.analysis import evaluation
    from scenetune.formats import read_labels
    from scenetune.formats.numbering import Clip
    from scenetune.formats.results import read_detections
    from scenetune.formats.sizes import seem_of_another_size
    from scenetune.video import open_video

    clip = Clip()
    if source is not None:
        with open_video(source) as video:
            clip = Clip.of(video)
    size_wh = frame_size(size, "--size") or clip.size_wh
    truth = read_labels(labels, label, replace(clip, size_wh=size_wh), labels_first_frame)
    if not len(truth.frames):
        raise ScenetuneError(f"{labels} has no labelled frame. Mark at least one as complete in the workbench.")
    length = int(truth.frames[-1]) + 1
    clip = Clip(clip.length or length, clip.images, size_wh or truth.size_wh)
    detections = read_detections(result, clip, first_frame).of_class(body_class, result)
    if size is None and truth.size_wh and seem_of_another_size(detections, truth):
        raise ScenetuneError(
            f"{labels} is for frames of {truth.size_wh[0]}x{truth.size_wh[1]}, which the boxes of {result} "
            "do not seem to fit. Give the size of the results' frames with --size."
        )
    if source is None and _may_count_places(detections, truth):
        raise ScenetuneError(
            f"{labels} names images up to frame {length - 1}, and {result} ends at {detections.frames[-1]}, so it may "
            "count the images of a folder. Give the footage with --source."
        )
    scored = evaluation.evaluate(detections, truth, frame_range(frames, length, labels))
    if not scored.frames:
        raise ScenetuneError(f"--frames {frames} holds no labelled frame of {labels}. Choose another range.")
    for warning in (*truth.warnings, *_doubts(result, detections, truth, on_all_frames=frames is None)):
        typer.echo(f"Warning: {warning}", err=True)
    print_figures([Figure(key, title, getattr(scored, key)) for key, title in _TITLES.items()], as_json)


def _may_count_places(detections: Detections, truth: Labels) -> bool:
    """A run on a folder counts its images, whatever gaps their names have."""
    if not (truth.numbered_by_name and len(detections) and len(truth.frames) <= truth.frames[-1]):
        return False
    reach = int(detections.frames[-1]) + 1
    return reach <= len(truth.frames) or len(truth.boxes.in_frames(range(reach))) < _LEAST_SPANNED * len(truth.boxes)


def _doubts(result: Path, detections: Detections, truth: Labels, on_all_frames: bool) -> Iterator[str]:
    """Signs that the results and the labels are not for the same frames."""
    if not len(detections):
        yield f"{result} has no boxes."
    elif on_all_frames:
        if beyond := int((detections.frames > truth.frames[-1]).sum()):
            yield f"{beyond} boxes come after the last labelled frame, and are not counted."
        if early := len(detections.in_frames(range(truth.frames[0], truth.boxes.frames.min(initial=truth.frames[-1])))):
            yield f"{early} boxes come before the first label, and count. If labelling began there, add --frames."
        span = range(int(detections.frames[0]), int(detections.frames[-1]) + 1)
        if len(truth.boxes.in_frames(span)) < _LEAST_SPANNED * len(truth.boxes):
            yield f"{result} has boxes on frames {span.start}:{span.stop} only. If only those were run, add --frames."
