"""Progress and messages, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

LINE_EVERY = 10.0  # seconds between lines of progress, off a terminal


def say(text: str) -> None:
    """One write, so that threads do not mix their lines. A bar that is showing moves down for it."""
    sys.stderr.write(f"{text}\n")
    sys.stderr.flush()


@contextmanager
def counting_frames(unit: str = "frames", hidden: bool = False) -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield a function of a name, how much of it is done and the total, if there is one. Each name has a bar."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    tasks: dict[str, TaskID] = {}
    last_lines: dict[str, float] = {}
    has_bar = console.is_terminal and not hidden
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not has_bar) as bar:

        def show(name: str, done: int, total: int | None) -> None:
            if has_bar:
                if name not in tasks:
                    tasks[name] = bar.add_task(name, total=total)
                bar.update(tasks[name], completed=done, visible=done != total)
            elif not console.is_terminal and monotonic() - last_lines.setdefault(name, monotonic()) >= LINE_EVERY:
                last_lines[name] = monotonic()
                say(f"{name}: {done}{f' of {total}' if total else ''} {unit}")

        yield show


@contextmanager
def stages(runs_blocks: bool = False) -> Iterator[Callable[[str, float], None]]:
    """Yield a function of the stage and the share of it that is done. Off a terminal, each stage prints one line."""
    from scenetune.cli.compiling import explaining_compilation

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with (
        explaining_compilation(say, runs_blocks),
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            if not console.is_terminal and stage != bar.tasks[0].description:
                console.print(f"{stage}...")
            bar.update(task, description=stage, completed=min(done, 0.999))

        yield show
