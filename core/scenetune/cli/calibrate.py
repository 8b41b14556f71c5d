"""`scenetune calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli.options import SOURCE_HELP, FramesOption, ModelOption, chosen_scene, frame_range
from scenetune.errors import ScenetuneError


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
    from scenetune.calibrate.report import validation_table
    from scenetune.cli.progress import stages
    from scenetune.files import check_writable
    from scenetune.formats import read_labels
    from scenetune.video import open_video

    start = chosen_scene(scene, None, model)
    truth = None if labels is None else read_labels(labels)
    with open_video(source) as video:
        inputs = [*video.files, *filter(None, [labels, scene, start.scan.body_model, start.scan.part_model])]
        for path, ending in ((output, ".json"), (report, ".html")):
            if path is not None:
                if path.suffix.lower() != ending:
                    raise ScenetuneError(f"The name {path} should end in {ending}. Choose another.")
                check_writable(path, inputs)
        with stages() as progress:
            result = calibration.calibrate(
                video,
                start,
                frames=frame_range(frames, len(video), video.path),
                labels=truth,
                max_false_per_frame=max_false,
                site_training=not no_site_training,
                seed=seed,
                progress=progress,
            )
    if report:
        calibration.write_report(result, start.name or video.path.name, report)
    result.scene.save(output)

    lines = [f"Warning: {warning}" for warning in video.warnings]
    lines += [f"{proposal.title}: {proposal.text}" for proposal in result.proposals]
    if result.validation:
        checked = result.validation
        lines.append(
            f"\nOn {checked.frame_count} labelled frames from {checked.frames[0]} on, which the search did not see:"
        )
        lines += [f"{name:26}" + "".join(f"{cell:11}" for cell in cells) for name, *cells in validation_table(checked)]
    lines.append(f"\nWrote {output} in {result.seconds:.0f} s, from {len(result.source_frames)} frames.")
    typer.echo("\n".join(lines), err=True)
