"""`scenetune run`."""

from typing import Annotated

import typer

from scenetune.cli.options import SOURCE_HELP, FramesOption, ModelOption, SceneOption, chosen_scene
from scenetune.errors import ScenetuneError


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
    model: ModelOption = None,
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
    chosen = chosen_scene(scene, preset, model, min_score)
    run_job(sources[0], output, chosen, frames, device=device, use_store=not no_cache, scene_file=scene)
