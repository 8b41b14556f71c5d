"""The `scenetune` program: the core's commands, and those that know about the window."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli import build_program, run_program
from scenetune.cli.options import SOURCE_HELP, SceneOption
from scenetune.errors import ScenetuneError
from scenetune_app import desktop
from scenetune_resources import DEMO_CLIP, DEMO_SCENE


def _workbench(
    source: Path | None = None, scene: Path | None = None, labels: Path | None = None, demo: bool = False
) -> None:
    if fault := desktop.display_fault():
        raise ScenetuneError(f"{fault} Start the workbench on a desktop, or use `scenetune run`, which needs none.")
    if fault := desktop.library_fault():
        raise ScenetuneError(fault)
    try:
        from scenetune_app.application import run_workbench
    except ImportError as error:
        raise ScenetuneError(f"The window cannot be loaded: {error}. Install Scenetune again.") from error
    raise typer.Exit(run_workbench(source, scene, labels, demo))


def open_source(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    scene: SceneOption = None,
    labels: Annotated[
        Path | None, typer.Option("--labels", metavar="L", readable=False, help="Labels to compare with.")
    ] = None,
) -> None:
    """Open footage in the workbench."""
    from scenetune.video import source_path

    path = source_path(source)
    for kind, file in (("scene", scene), ("label file", labels)):
        if file is not None and not os.path.lexists(file):
            raise ScenetuneError(f"The {kind} {file} does not exist. Check the path.")
    _workbench(path, scene, labels)


def _new_video(stem: str) -> Path:
    """In the current folder, under a name that is free."""
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.mp4" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name))).absolute()


def demo() -> None:
    """Open the workbench on the bundled clip. With no display, write it as an annotated video."""
    fault = desktop.display_fault()
    if fault is None:
        return _workbench(DEMO_CLIP, DEMO_SCENE, demo=True)

    from scenetune.analysis.jobs import Job
    from scenetune.cli.job import run_one
    from scenetune.scene import Scene

    output = _new_video("scenetune-demo")
    typer.echo(f"{fault} The demo runs without its window and writes an annotated video.", err=True)
    run_one(Job(str(DEMO_CLIP), str(output), Scene.load(DEMO_SCENE)))
    return typer.echo(f"The annotated video is {output}")


def doctor() -> None:
    """Report what works on this machine, and how to fix what does not."""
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
