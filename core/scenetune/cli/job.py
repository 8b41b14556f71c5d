"""One source through one scene to one output, with progress and a summary."""

import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import perf_counter

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from scenetune.analysis.running import ClipRun
from scenetune.analysis.staleness import check_video
from scenetune.cli import outputs
from scenetune.cli.options import frame_range
from scenetune.files import StrPath
from scenetune.scene import Scene
from scenetune.video import open_video


def run_job(
    source: StrPath,
    output: str,
    scene: Scene,
    frames: str | None = None,
    *,
    device: str = "auto",
    use_store: bool = True,
    scene_file: Path | None = None,
) -> None:
    started = perf_counter()
    with open_video(source) as video:
        other_inputs = filter(None, [scene_file, scene.scan.body_model, scene.scan.part_model])
        outputs.check_output(output, [*video.files, *map(Path, other_inputs)])
        chosen = frame_range(frames, len(video), video.path)
        run = ClipRun(video, scene, device, use_store)
        if stale := check_video(scene, video, chosen):
            typer.echo(f"Warning: {stale.message}", err=True)
        boxes = 0
        with (
            _unwinding_on_terminate(),
            outputs.writing(output, video, scene) as write,
            closing(run.steps(chosen, with_images=outputs.is_video(output))) as steps,
            _progress_bar(output) as progress,
        ):
            for step in progress.track(steps, len(chosen)):
                write(step)
                boxes += len(step.detections)
    for warning in video.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    destination = "standard output" if output == outputs.STANDARD_OUTPUT else output
    stored = f", {len(chosen) - run.scanned} of them from stored windows" if run.scanned < len(chosen) else ""
    timings = ", ".join(f"{block} {1000 * seconds / len(chosen):.2f}" for block, seconds in run.timings.items())
    typer.echo(
        f"Wrote {boxes} boxes to {destination}: {len(chosen)} frames in {perf_counter() - started:.1f} s{stored}.\n"
        f"Milliseconds a frame: {timings}.",
        err=True,
    )


def _progress_bar(output: str) -> Progress:
    results_on_screen = output == outputs.STANDARD_OUTPUT and sys.stdout.isatty()
    console = Console(stderr=True)
    return Progress(
        "Detecting",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=results_on_screen or not console.is_terminal,
    )


@contextmanager
def _unwinding_on_terminate() -> Iterator[None]:
    """By default the signal would end the process at once, and leave its scratch file behind."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
