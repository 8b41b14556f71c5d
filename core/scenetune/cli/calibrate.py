"""`scenetune calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetune.cli.options import (
    SOURCE_HELP,
    ClassOption,
    DetectionsOption,
    DetectionsSizeOption,
    FirstFrameOption,
    FramesOption,
    LabelOption,
    LabelsFirstFrameOption,
    ModelOption,
    PartClassOption,
    PartDetectionsOption,
    chosen_scene,
    detection_files,
    frame_range,
    with_classes,
)
from scenetune.errors import ScenetuneError

if TYPE_CHECKING:
    from scenetune.scene import Scene


def calibrate(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="SCENE", help="The scene file to write.")],
    labels: Annotated[
        Path | None, typer.Option("--labels", metavar="L", help="Labels for some frames, to tune on and check against.")
    ] = None,
    scene: Annotated[
        Path | None, typer.Option("--scene", metavar="S", help="A scene to start from. Its polygons are kept.")
    ] = None,
    model: ModelOption = None,
    detections: DetectionsOption = None,
    part_detections: PartDetectionsOption = None,
    body_class: ClassOption = None,
    part_class: PartClassOption = None,
    first_frame: FirstFrameOption = None,
    detections_size: DetectionsSizeOption = None,
    label: LabelOption = None,
    labels_first_frame: LabelsFirstFrameOption = None,
    frames: FramesOption = None,
    max_false: Annotated[
        float | None,
        typer.Option("--max-false", metavar="X", help="With labels: aim at X false positives a frame, not at F1."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", metavar="HTML", help="Also write a one-file report.")
    ] = None,
    no_site_training: Annotated[bool, typer.Option("--no-site-training", help="Keep the model as it is.")] = False,
    seed: Annotated[int, typer.Option("--seed", min=0, metavar="N", help="For the search with labels.")] = 0,
) -> None:
    """Make a scene for a camera from its footage."""
    from scenetune import calibrate as calibration
    from scenetune.analysis.box_sources import open_boxes, warnings_of
    from scenetune.calibrate.report import validation_table
    from scenetune.cli.progress import stages
    from scenetune.files import check_ending, check_writable
    from scenetune.formats import read_labels
    from scenetune.formats.numbering import Clip
    from scenetune.formats.receipts import Receipt
    from scenetune.scene import Scene
    from scenetune.video import open_video

    files = detection_files(detections, part_detections, first_frame, detections_size)
    start = with_classes(chosen_scene(scene, None, model), body_class, part_class, files is not None)
    with open_video(source) as video:
        truth = None if labels is None else read_labels(labels, label, Clip.of(video), labels_first_frame)
        inputs = [*video.files, *(truth.files if truth else ()), *start.model_files, *filter(None, [scene])]
        inputs += files.paths if files else []
        for path, ending in ((output, ".json"), (report, ".html")):
            if path is not None:
                check_ending(path, ending)
                check_writable(path, inputs)
        receipt = Receipt(output.resolve(), start.zones)
        if not receipt.holds():
            _check_no_polygon_is_lost(output, start)
        boxes = open_boxes(start, video, files)
        with stages(runs_blocks=True) as progress:
            result = calibration.calibrate(
                video,
                start,
                frames=frame_range(frames, len(video), video.path),
                source=boxes,
                labels=truth,
                max_false_per_frame=max_false,
                site_training=not no_site_training,
                seed=seed,
                progress=progress,
            )
    if report:
        calibration.write_report(result, start.name or video.path.name, report)
    result.scene.save(output)
    if result.scene.zones != start.zones:  # the same command may replace those that it moved or suggested
        receipt.write()

    warnings = [*video.warnings, *warnings_of(boxes), *(truth.warnings if truth else ())]
    lines = [f"Warning: {warning}" for warning in warnings]
    lines += [f"{proposal.title}: {proposal.text}" for proposal in result.proposals]
    if result.validation:
        checked = result.validation
        lines.append(
            f"\nOn {checked.frame_count} labelled frames from {checked.frames[0]} on, which the search did not see:"
        )
        lines += [f"{name:26}" + "".join(f"{cell:11}" for cell in cells) for name, *cells in validation_table(checked)]
    lines.append(f"\nWrote {output} in {result.seconds:.0f} s, from {len(result.source_frames)} frames.")
    lines += [f"It needs the model {file}; move the two together." for file in Scene.load(output).model_files]
    typer.echo("\n".join(lines), err=True)


def _check_no_polygon_is_lost(output: Path, start: Scene) -> None:
    """A file that cannot be read as a scene may hold some too, so it is refused with its fault."""
    present = start.load(output).zones if output.is_file() and output.stat().st_size else ()
    if lost := [zone.name for zone in present if zone not in start.zones]:
        raise ScenetuneError(
            f"{output} has polygons that would be lost, such as {lost[0]!r}. "
            f"Keep them with --scene {output} and another output, or delete the file."
        )
