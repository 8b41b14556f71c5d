"""The `scenetune` program: the core's commands, and those that know about the window."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from scenetune.cli import build_program, options, run_program
from scenetune.cli.record import SAMPLE_SECONDS, record
from scenetune.errors import ScenetuneError
from scenetune_app import desktop
from scenetune_resources import DEMO_CLIP, DEMO_SCENE


def _check_desktop() -> None:
    if fault := desktop.display_fault():
        raise ScenetuneError(f"{fault} Start the workbench on a desktop, or use `scenetune run`, which needs none.")
    if fault := desktop.library_fault():
        raise ScenetuneError(fault)


def _workbench(source: Path | None = None, scene: Path | None = None, labels: Path | None = None, **more: Any) -> None:
    _check_desktop()
    try:
        from scenetune_app.application import run_workbench
    except ImportError as error:
        raise ScenetuneError(f"The window cannot be loaded: {error}. Install Scenetune again.") from error
    raise typer.Exit(run_workbench(source, scene, labels, **more))


def open_source(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=f"{options.SOURCE_HELP} {options.LIVE_HELP}")],
    scene: options.SceneOption = None,
    labels: Annotated[
        Path | None, typer.Option("--labels", metavar="L", readable=False, help="Labels to compare with.")
    ] = None,
    label: options.LabelOption = None,
    labels_first_frame: options.LabelsFirstFrameOption = None,
    detections: options.DetectionsOption = None,
    part_detections: options.PartDetectionsOption = None,
    body_class: options.ClassOption = None,
    part_class: options.PartClassOption = None,
    first_frame: options.FirstFrameOption = None,
    detections_size: options.DetectionsSizeOption = None,
) -> None:
    """Open footage in the workbench. Of a live source, a sample is recorded first."""
    from scenetune.video import is_live, source_path

    named = [("scene", scene), ("label file", labels), ("detections", detections), ("detections", part_detections)]
    for kind, file in named:
        if file is not None and not os.path.lexists(file):
            raise ScenetuneError(f"Cannot find the {kind} {file}. Check the path.")
    files = options.detection_files(detections, part_detections, first_frame, detections_size)
    if is_live(source) and not (labels or files):
        _check_desktop()
        sample = _new_video("scenetune-sample")
        typer.echo(f"Recording {SAMPLE_SECONDS} s to tune on. Ctrl+C ends it sooner.", err=True)
        record(source, sample)
        source = str(sample)
    given = {
        "detections": files,
        "body_class": body_class,
        "part_class": part_class,
        "label": label,
        "labels_first_frame": labels_first_frame,
    }
    wishes = {name: value for name, value in given.items() if value is not None}
    _workbench(source_path(source), scene, labels, **wishes)


def _new_video(stem: str) -> Path:
    """In the current folder, under a name that is free."""
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.mp4" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name))).absolute()


def demo() -> None:
    """Open the workbench on the bundled clip. With no display, write it as an annotated video."""
    fault = desktop.display_fault()
    if fault is None:
        return _workbench(DEMO_CLIP, DEMO_SCENE)

    from scenetune.analysis.jobs import Job
    from scenetune.cli.job import run_one
    from scenetune.scene import Scene

    output = _new_video("scenetune-demo")
    typer.echo(f"{fault} The demo runs without its window and writes an annotated video.", err=True)
    run_one(Job(str(DEMO_CLIP), str(output), Scene.load(DEMO_SCENE)))
    return typer.echo(f"The annotated video is {output}")


def doctor() -> None:
    """Report what works on this machine, and what to fix."""
    from scenetune.cli.doctor import Finding, examine

    findings = [
        *examine(),
        Finding("Qt", desktop.library_fault() or "its system libraries are installed"),
        Finding("Display", desktop.display_fault() or f"Qt will use its {desktop.qt_platform()} platform"),
    ]
    for finding in findings:
        typer.echo(f"{finding.topic:<11}{finding.text}")
    raise typer.Exit(int(any(finding.stops_run for finding in findings)))


def main() -> None:
    program = build_program(without_command=_workbench)
    program.command("open")(open_source)
    program.command("demo")(demo)
    program.command("doctor")(doctor)
    run_program(program)
