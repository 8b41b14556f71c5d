"""Running jobs from a terminal: progress, signals and summaries."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from types import FrameType

import typer

from scenetune.analysis.batch import run_batch, run_on_cluster
from scenetune.analysis.jobs import Job, Report, Watcher, run_job
from scenetune.analysis.outputs import STANDARD_OUTPUT
from scenetune.cli.compiling import explaining_compilation
from scenetune.cli.progress import counting_frames, say
from scenetune.errors import ScenetuneError
from scenetune.video import is_live


def run_one(job: Job) -> None:
    with _watching([job]) as watcher:
        report = run_job(job, watcher)
    timings = (f"{block} {1000 * seconds / report.frames:.2f}" for block, seconds in report.timings.items())
    say(_summary(report) + (f"\nMilliseconds a frame: {', '.join(timings)}." if report.frames else ""))
    if report.fault:
        raise ScenetuneError(report.fault)


def run_many(jobs: Sequence[Job], unusable: Sequence[Report], scheduler: str | None) -> None:
    """`unusable` are the sources that failed before they became jobs."""
    failed = [str(report.name) for report in unusable]
    for report in unusable:
        say(f"{report.name}: Error: {report.fault}")
    with (
        _watching(jobs) as watcher,
        closing(run_on_cluster(jobs, scheduler) if scheduler else run_batch(jobs, watcher)) as reports,
    ):
        for report in reports:
            lines = [f"Warning: {warning}" for warning in report.warnings] if scheduler else []
            if report.frames or not report.fault:
                lines.append(_summary(report))
            if report.fault:
                lines.append(f"Error: {report.fault}")
                failed.append(str(report.name))
            say("\n".join(f"{report.name}: {line}" for line in lines))
    count = len(jobs) + len(unusable)
    if failed:
        say(f"{len(failed)} of {count} sources failed: {', '.join(sorted(failed))}.")
        raise typer.Exit(1)
    say(f"All {count} sources are done.")


def _summary(report: Report) -> str:
    if report.resumed:
        return f"{report.output} is already complete."
    destination = "standard output" if report.output == STANDARD_OUTPUT else report.output
    more = f", {report.stored} of them from stored windows" if report.stored else ""
    if report.dropped is not None:
        more = f", with {report.dropped} late frames dropped and {report.reconnections} reconnections"
    return f"Wrote {report.boxes} boxes to {destination}: {report.frames} frames in {report.seconds:.1f} s{more}."


@contextmanager
def _watching(jobs: Sequence[Job]) -> Iterator[Watcher]:
    results_on_screen = any(job.output == STANDARD_OUTPUT for job in jobs) and sys.stdout.isatty()
    with (
        stopping_on_signals(gently=any(is_live(job.source) for job in jobs)) as stop,
        explaining_compilation(say, runs_blocks=True),
        counting_frames(hidden=results_on_screen) as show,
    ):
        yield Watcher(
            warn=lambda job, text: say(f"{job.name}: Warning: {text}" if job.name else f"Warning: {text}"),
            advance=lambda job, done, total: show(job.name or "Detecting", done, total),
            stop=stop,
        )


@contextmanager
def stopping_on_signals(gently: bool) -> Iterator[threading.Event]:
    """A signal unwinds the work, so that no scratch file stays behind.

    For a live source it is the usual way to end, so there the first one only sets the event.
    """
    stop, terminals = threading.Event(), list(filter(os.isatty, (1, 2)))

    def handle(number: int, _: FrameType | None) -> None:
        if stop.is_set() or not gently:
            sys.exit(128 + number)
        stop.set()

    def hang_up(number: int, _: FrameType | None) -> None:
        """It comes from both the shell and the system, so it is never the second signal that forces an end."""
        with Path(os.devnull).open("wb") as nowhere:
            for terminal in terminals:  # writing to one that has gone would fail
                os.dup2(nowhere.fileno(), terminal)
        if not stop.is_set():
            stop.set()
            if not gently:
                sys.exit(128 + number)

    handlers = {signal.SIGINT: handle, signal.SIGTERM: handle}
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        handlers[signal.SIGHUP] = hang_up
    previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
