"""What `train` and `test` share: the options that name labelled stills, and reading them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from scenetune.formats.stills import StillSet

LabelsArgument = Annotated[
    Path,
    typer.Argument(
        metavar="LABELS", readable=False, help="A file or folder: imglab, VOC, COCO, YOLO, labelme or CVAT."
    ),
]
ImagesOption = Annotated[
    Path | None, typer.Option("--images", metavar="FOLDER", help="Where the images are, if not near the labels.")
]
ClipOption = Annotated[
    Path | None, typer.Option("--clip", metavar="SOURCE", help="The clip, for labels that `eval` reads.")
]
PYRAMID_HELP = "exact, fast, faster or fastest."


def labelled_stills(
    labels: Path, label: str | None, images: Path | None, clip: Path | None, first_frame: int | None
) -> StillSet:
    from scenetune.cli.progress import say
    from scenetune.formats import read_labels
    from scenetune.formats.numbering import Clip
    from scenetune.formats.stills import StillSet, read_stills
    from scenetune.train.clips import stills_of_clip
    from scenetune.video import open_video

    if clip is None:
        found = read_stills(labels, label, images).decodable()
    else:
        with open_video(clip) as video:
            truth = read_labels(labels, label, Clip.of(video), first_frame)
            found = StillSet(
                stills_of_clip(video, truth), label or "", list(truth.warnings), [*truth.files, *video.files]
            )
    for note in found.notes:
        say(note)
    return found
