"""The one exception that is meant for users."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ScenetuneError(ValueError):
    """Input that cannot be used. The message names the file or value, the cause and the fix."""


def describe(error: "ValidationError") -> str:
    """The first fault as one sentence that names the field."""
    fault = error.errors(include_url=False)[0]
    field = ".".join(map(str, fault["loc"])) or "The top level"
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a setting. Correct its spelling or remove it."
    cause = fault["msg"].removeprefix("Value error, ")
    given = "" if isinstance(fault["input"], dict | list | tuple) else f", not {fault['input']!r:.60}"
    return f"{field}: {cause[0].lower()}{cause[1:]}{given}."
