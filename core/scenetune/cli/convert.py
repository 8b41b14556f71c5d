"""`scenetune convert`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli.options import (
    LABELS_HELP,
    LabelledSourceOption,
    LabelOption,
    LabelsFirstFrameOption,
    SizeOption,
    frame_size,
)


def convert(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", readable=False, help=LABELS_HELP)],
    target: Annotated[
        str,
        typer.Option(
            "--to", metavar="FORMAT", help="mot, mot15, caviar, cvat, cvat-images, coco, labelme or scenetune."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="A file, or for labelme a new folder.")],
    source: LabelledSourceOption = None,
    size: SizeOption = None,
    label: LabelOption = None,
    labels_first_frame: LabelsFirstFrameOption = None,
) -> None:
    """Write labels in another format."""
    from scenetune.files import check_writable
    from scenetune.formats import read_labels
    from scenetune.formats.numbering import Clip
    from scenetune.formats.writing import write_labels
    from scenetune.video import open_video

    with nullcontext() if source is None else open_video(source) as video:
        clip = Clip(size_wh=frame_size(size, "--size")) if video is None else Clip.of(video)
        truth = read_labels(labels, label, clip, labels_first_frame)
        if target != "labelme":  # its folder must be new
            check_writable(output, [*truth.files, *(() if video is None else video.files)])
        losses = write_labels(truth, target, output, video, clip.size_wh, label or "person")
    lines = [f"Wrote {len(truth.boxes)} boxes on {len(truth.frames)} frames to {output}.", *truth.warnings, *losses]
    typer.echo("\n  ".join(lines), err=True)
