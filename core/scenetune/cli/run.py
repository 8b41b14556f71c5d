"""`scenetune run`."""

from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli import options
from scenetune.errors import ScenetuneError

_EACH = "Give it once for each source, or put {name} in it."


def run(
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help=".txt is MOTChallenge; .jsonl is JSON Lines, and - prints them; .mp4, .mkv and .avi draw the boxes. "
            "For several sources, a folder or a name with {name} in it.",
        ),
    ],
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help=f"{options.SOURCE_HELP} {options.LIVE_HELP}")
    ] = None,
    scene: Annotated[
        list[Path] | None,
        typer.Option("--scene", metavar="S", readable=False, help=f"A scene file for all sources. Or: {_EACH}"),
    ] = None,
    preset: Annotated[
        str | None, typer.Option("--preset", metavar="P", help="A bundled scene: default, classic or paper.")
    ] = None,
    model: options.ModelOption = None,
    detections: Annotated[
        list[Path] | None,
        typer.Option("--detections", metavar="D", readable=False, help=f"{options.DETECTIONS_HELP} {_EACH}"),
    ] = None,
    part_detections: Annotated[
        list[Path] | None, typer.Option("--part-detections", metavar="D", readable=False, help=options.PARTS_HELP)
    ] = None,
    body_class: options.ClassOption = None,
    part_class: options.PartClassOption = None,
    first_frame: options.FirstFrameOption = None,
    detections_size: options.DetectionsSizeOption = None,
    frames: options.FramesOption = None,
    min_score: Annotated[
        float | None,
        typer.Option("--min-score", metavar="X", help="Replaces the scene's final threshold; 0 writes every box."),
    ] = None,
    device: Annotated[str, typer.Option("--device", metavar="auto|cpu|opencl", help="Where mean shift runs.")] = "auto",
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep stored windows.")] = False,
    threads: Annotated[
        int | None, typer.Option("--threads", metavar="N", help="Threads for detection; every core by default.")
    ] = None,
    cameras: Annotated[
        Path | None,
        typer.Option("--cameras", metavar="CSV", readable=False, help="A list of sources, with names and scenes."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
    timeout: options.TimeoutOption = 10,
    give_up_after: Annotated[
        float,
        typer.Option("--give-up-after", metavar="SECONDS", min=0, help="How long to try to reconnect; inf for ever."),
    ] = 60,
) -> None:
    """Detect on footage or live cameras, and write the boxes."""
    from scenetune.analysis.jobs import Job, Report
    from scenetune.analysis.outputs import STANDARD_OUTPUT, check_output
    from scenetune.cli.cameras import NAME, Camera, cameras_of, output_pattern
    from scenetune.cli.job import run_many, run_one
    from scenetune.meanshift import check_device
    from scenetune.threads import set_threads
    from scenetune.video.live import Patience

    set_threads(threads)
    check_device(device)
    wanted = cameras_of(sources or [], cameras, scene=scene, detections=detections, part_detections=part_detections)
    is_batch = len(wanted) > 1 or cameras is not None or NAME in output or Path(output).is_dir()
    pattern, chosen_frames = output_pattern(output, is_batch), options.frame_slice(frames)

    def job_for(camera: Camera) -> Job:
        files = options.detection_files(camera.detections, camera.part_detections, first_frame, detections_size)
        chosen = options.chosen_scene(camera.scene, preset, model, min_score)
        chosen = options.with_classes(chosen, body_class, part_class, files is not None)
        target = pattern.replace(NAME, camera.name)
        if is_batch and target != STANDARD_OUTPUT:
            _make_folder(Path(target).parent)
        check_output(target, filter(None, [camera.scene, cameras]))
        name, patience = camera.name if is_batch or scheduler else None, Patience(timeout, give_up_after)
        return Job(camera.source, target, chosen, name, chosen_frames, files, device, not no_cache, is_batch, patience)

    if not is_batch and scheduler is None:
        return run_one(job_for(wanted[0]))
    jobs, unusable = [], []
    for camera in wanted:
        try:
            jobs.append(job_for(camera))
        except ScenetuneError as error:
            unusable.append(Report(camera.name, "", fault=str(error)))
    if not jobs and len({report.fault for report in unusable}) == 1:
        raise ScenetuneError(unusable[0].fault)
    return run_many(jobs, unusable, scheduler)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScenetuneError(f"Cannot make the folder {folder}: {error.strerror}. Choose another output.") from error
