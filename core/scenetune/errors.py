"""The exceptions and notes that are meant for users."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails


class ScenetuneError(ValueError):
    """Input that cannot be used. The message names the file or value, the cause and the fix."""


class OptionError(ScenetuneError):
    """Its `advice` names an `option` of the command line, so a window words its own, or asks among the `choices`."""

    def __init__(self, fact: str, advice: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(fact, advice, option, choices)
        self.fact, self.advice, self.option, self.choices = fact, advice, option, tuple(choices)

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}"


class OptionNote(str):
    """A warning with the same parts."""

    fact: str
    option: str

    @classmethod
    def of(cls, fact: str, advice: str, option: str) -> Self:
        note = cls(f"{fact} {advice}")
        note.fact, note.option = fact, option
        return note


def line_error(path: object, line: int, fault: str) -> ScenetuneError:
    return ScenetuneError(f"Cannot use line {line} of {path}: {fault}.")


def describe(error: ValidationError) -> str:
    """The first fault as one sentence that names the field."""
    fault = error.errors(include_url=False)[0]
    field = ".".join(map(str, fault["loc"])) or "The top level"
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a setting. Correct its spelling or remove it."
    return f"{field}: {cause_of(fault)}."


def cause_of(fault: ErrorDetails) -> str:
    cause = fault["msg"].removeprefix("Value error, ")
    given = "" if isinstance(fault["input"], dict | list | tuple) else f", not {fault['input']!r:.60}"
    return f"{cause[0].lower()}{cause[1:]}{given}"
