"""`scenetune train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scenetune.cli.options import LabelOption, LabelsFirstFrameOption
from scenetune.cli.stills import PYRAMID_HELP, ClipOption, ImagesOption, LabelsArgument, labelled_stills


def train(
    labels: LabelsArgument,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file, ending in .npz.")],
    features: Annotated[Literal["hog", "fhog"], typer.Option(help="Dalal-Triggs HOG or Felzenszwalb's.")] = "fhog",
    label: LabelOption = None,
    negatives: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Pictures without the object.")] = None,
    method: Annotated[
        Literal["mmod", "svm"], typer.Option(help="Max-margin object detection, or an SVM on windows.")
    ] = "mmod",
    part: Annotated[bool, typer.Option("--part", help="Learn the upper third of each box, for fusion.")] = False,
    colour: Annotated[bool, typer.Option("--colour", help="Take gradients in colour, not on luma.")] = False,
    mirror: Annotated[bool, typer.Option(help="Learn from mirror images too.")] = True,
    cost: Annotated[float | None, typer.Option(metavar="C", help="Skips the search by cross-validation.")] = None,
    upscale: Annotated[float | None, typer.Option(metavar="X", min=0.01, help="Else chosen by the boxes.")] = None,
    pyramid: Annotated[str, typer.Option(metavar="P", help=PYRAMID_HELP)] = "exact",
    images: ImagesOption = None,
    clip: ClipOption = None,
    labels_first_frame: LabelsFirstFrameOption = None,
) -> None:
    """Train a detector for any object from labelled images."""
    from scenetune.cli.progress import say, stages
    from scenetune.detect import Detector
    from scenetune.files import check_ending, check_writable
    from scenetune.formats.stills import read_backgrounds
    from scenetune.train.design import Options
    from scenetune.train.trainer import train_detector

    check_ending(output, ".npz")
    found = labelled_stills(labels, label, images, clip, labels_first_frame)
    backgrounds = read_backgrounds(negatives).decodable() if negatives else None
    check_writable(output, [*found.files, *(backgrounds.files if backgrounds else ())])
    options = Options(
        name=output.stem,
        features=features,
        method=method,
        colour=colour,
        mirror=mirror,
        part=part,
        cost=cost,
        upscale=upscale,
        pyramid=pyramid,
        label=found.label,
    )
    with stages() as progress:
        trained = train_detector(found.stills, options, backgrounds.stills if backgrounds else (), progress)
    trained.model.save(output)
    for note in [*(backgrounds.notes if backgrounds else ()), *trained.notes]:
        say(note)
    for each, ap in trained.validation.items():
        say(f"C = {each:g}: AP {ap:.3f} on held-out images{', chosen' if each == trained.cost else ''}")
    geometry, upscale = trained.model.geometry, Detector(trained.model).search.upscale
    (width, height), (left, top, right, bottom) = geometry.window_wh, geometry.object_box
    say(
        f"Wrote {output}: a window of {width}x{height} at upscale {upscale:g}, "
        f"for objects from {(right - left) / upscale:.0f}x{(bottom - top) / upscale:.0f} pixels."
    )
