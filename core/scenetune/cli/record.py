"""`scenetune record`."""

from pathlib import Path
from typing import Annotated

import typer

from scenetune.cli.options import LIVE_HELP, TimeoutOption

SAMPLE_SECONDS = 30


def record(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=LIVE_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="VIDEO", help="An .mp4, .mkv or .avi file.")],
    seconds: Annotated[float, typer.Option("--seconds", metavar="N", help="How long to record.")] = SAMPLE_SECONDS,
    timeout: TimeoutOption = 10,
) -> None:
    """Record a sample of a live camera, to calibrate on."""
    from scenetune.cli.job import stopping_on_signals
    from scenetune.cli.progress import counting_frames, say
    from scenetune.errors import ScenetuneError
    from scenetune.video import is_live
    from scenetune.video.sampling import record_sample

    if not is_live(source):
        raise ScenetuneError("The source is not a live one. Give an rtsp:// or http:// address, or webcam:0.")
    with stopping_on_signals(gently=True) as stop, counting_frames(unit="%") as show:
        sample = record_sample(
            source, output, seconds, lambda done: show("Recording", int(100 * done), 100), stop, timeout
        )
    if sample.fault:
        say(f"Warning: {sample.fault}")
    say(f"Wrote {output}: {sample.frames} frames in {sample.seconds:.1f} s, with {sample.dropped} late frames dropped.")
