"""`scenetune run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenetune.cli.options import SOURCE_HELP, FramesOption, SceneOption
from scenetune.errors import ScenetuneError

if TYPE_CHECKING:
    from scenetune.scene import Scene


def run(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help=".txt is MOTChallenge; .jsonl is JSON Lines, and - prints them; .mp4, .mkv and .avi draw the boxes.",
        ),
    ],
    scene: SceneOption = None,
    preset: Annotated[
        str | None, typer.Option("--preset", metavar="P", help="A bundled scene: default, classic or paper.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="M", help="The body model: a bundled name or a file.")
    ] = None,
    frames: FramesOption = None,
    min_score: Annotated[
        float | None,
        typer.Option("--min-score", metavar="X", help="Replaces the scene's final threshold; 0 writes every box."),
    ] = None,
    device: Annotated[str, typer.Option("--device", metavar="auto|cpu|opencl", help="Where mean shift runs.")] = "auto",
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor keep stored windows.")] = False,
    threads: Annotated[
        int | None, typer.Option("--threads", metavar="N", help="Threads for detection; every core by default.")
    ] = None,
) -> None:
    """Run a scene on footage and write the detections."""
    from scenetune.cli.job import run_job
    from scenetune.threads import set_threads

    if len(sources) > 1:
        raise ScenetuneError(f"run takes one source, and was given {len(sources)}. Run it once for each.")
    set_threads(threads)
    chosen = _chosen_scene(scene, preset, model, min_score)
    run_job(sources[0], output, chosen, frames, device=device, use_store=not no_cache, scene_file=scene)


def _chosen_scene(file: Path | None, preset: str | None, model: str | None, min_score: float | None) -> "Scene":
    from scenetune.scene import Scene

    if file is not None and preset is not None:
        raise ScenetuneError("--scene and --preset both choose the scene. Give one of them.")
    scene = Scene.preset("default" if preset is None else preset) if file is None else Scene.load(file)
    if model is not None:
        scene = scene.edit({"scan.body_model": model})
        if file is None and model != "person":  # the bundled part model belongs to the bundled body
            scene = scene.edit({"scan.part_model": None})
    if min_score is not None:
        if not 0 <= min_score <= 1:
            raise ScenetuneError(f"--min-score is {min_score:g}. Scores run from 0 to 1; choose a value among them.")
        scene = scene.edit({"output.min_score": min_score})
    return scene
