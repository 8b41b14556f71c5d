"""How long work reports its progress."""

from collections.abc import Callable

# Called with the stage and the share of it that is done, from any thread. To cancel, raise from it.
Progress = Callable[[str, float], None]


def quietly(stage: str, done: float) -> None:
    """The progress of a caller that wants none."""
