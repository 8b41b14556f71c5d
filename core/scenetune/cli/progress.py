"""A progress bar for work that comes in stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


@contextmanager
def stages() -> Iterator[Callable[[str, float], None]]:
    """Yield a function of the stage and the share of it that is done. Off a terminal, each stage prints one line."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            if not console.is_terminal and stage != bar.tasks[0].description:
                console.print(f"{stage}...")
            bar.update(task, description=stage, completed=min(done, 0.999))

        yield show
