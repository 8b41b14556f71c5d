"""Progress and messages, on standard error: bars on a terminal, and plain lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING

from scenetune.cli.compiling import explaining_compilation
from scenetune.progress import Progress

if TYPE_CHECKING:
    from rich import progress

LINE_EVERY = 10.0  # seconds between lines of progress, off a terminal

# Called with a name, how much of it is done, and the total if there is one.
Counting = Callable[[str, int, int | None], None]


def say(text: str) -> None:
    """One write, so that threads do not mix their lines. A bar that is showing moves down for it."""
    with suppress(OSError):  # a terminal that has gone must not end a live run
        sys.stderr.write(f"{text}\n")
        sys.stderr.flush()


@contextmanager
def counting_frames(unit: str = "frames", hidden: bool = False) -> Iterator[Counting]:
    """Each name has a bar, unless they are `hidden`."""
    if not sys.stderr.isatty():
        yield _counting_in_lines(unit)
        return
    from rich.progress import MofNCompleteColumn, TimeRemainingColumn

    tasks: dict[str, progress.TaskID] = {}
    with _bars(MofNCompleteColumn(), TimeRemainingColumn(), hidden=hidden) as bars:

        def show(name: str, done: int, total: int | None) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=total)
            bars.update(tasks[name], completed=done, visible=done != total)

        yield show


def _counting_in_lines(unit: str) -> Counting:
    last_lines: dict[str, float] = {}

    def show(name: str, done: int, total: int | None) -> None:
        if monotonic() - last_lines.setdefault(name, monotonic()) >= LINE_EVERY:
            last_lines[name] = monotonic()
            say(f"{name}: {done}{f' of {total}' if total else ''} {unit}")

    return show


@contextmanager
def stages(runs_blocks: bool = False) -> Iterator[Progress]:
    """Off a terminal, each stage prints one line."""
    from rich.progress import TaskProgressColumn, TimeElapsedColumn

    hidden = not sys.stderr.isatty()
    with (
        explaining_compilation(say, runs_blocks),
        _bars(TaskProgressColumn(), TimeElapsedColumn(), hidden=hidden) as bars,
    ):
        task = bars.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            if hidden and stage != bars.tasks[0].description:
                say(f"{stage}...")
            bars.update(task, description=stage, completed=min(done, 0.999))

        yield show


def _bars(*last_columns: progress.ProgressColumn, hidden: bool) -> progress.Progress:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False)
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), *last_columns
    return progress.Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=hidden)
