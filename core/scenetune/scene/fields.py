"""What every part of a scene shares: it is frozen, strict, and describes its own fields."""

from difflib import get_close_matches
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import PydanticUndefined

from scenetune.errors import ScenetuneError, describe


def setting(
    title: str,
    description: str,
    default: Any = PydanticUndefined,
    *,
    within: tuple[float, float] | None = None,
    unit: str | None = None,
) -> Any:
    """Declare a field once, for validation, the schema, the docs and the window's form."""
    low, high = within or (None, None)
    extra: dict[str, Any] | None = {"unit": unit} if unit else None
    return Field(default, title=title, description=description, ge=low, le=high, json_schema_extra=extra)


def switch(description: str, default: bool = True) -> Any:
    return setting("Enabled", description, default)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def get(self, path: str) -> Any:
        """The value at a dotted path, such as "fusion.bandwidth.x" or "zones.0.name"."""
        value: Any = self
        for step in path.split("."):
            value = value[int(step)] if isinstance(value, tuple) else getattr(value, step)
        return value

    def edit(self, changes: dict[str, Any]) -> Self:
        """A validated copy with new values at dotted paths."""
        touched = {path.partition(".")[0] for path in changes}  # the rest is shared, and so quick to compare
        content = dict(self) | self.model_dump(mode="json", include=touched)
        for path, value in changes.items():
            *parents, last = path.split(".")
            try:
                holder = content
                for step in parents:
                    holder = holder[int(step) if isinstance(holder, list) else step]
                holder[int(last) if isinstance(holder, list) else last] = _plain(value)
            except (LookupError, TypeError, ValueError) as error:
                raise ScenetuneError(f"{path} is not a setting.") from error
        try:
            return self.model_validate(content)
        except ValidationError as error:
            raise ScenetuneError(describe(error)) from error

    @classmethod
    def explain(cls, error: ValidationError) -> str:
        """For a file: the field, the cause and the fix."""
        fault = error.errors()[0]
        if fault["type"] != "extra_forbidden":
            return f"{describe(error)} {'Add' if fault['type'] == 'missing' else 'Correct'} it."
        block: type[Settings] = cls
        *parents, key = (step for step in fault["loc"] if isinstance(step, str))
        for parent in parents:
            block = (parent in block.model_fields and block_in(block.model_fields[parent].annotation)) or block
        alike = get_close_matches(key.lower(), block.model_fields, n=1, cutoff=0.65)
        return describe(error) + "".join(f" The nearest is {name}." for name in alike)


def block_in(annotation: Any) -> type[Settings] | None:
    """The settings that a field holds, perhaps optionally or as a list."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(block_in, get_args(annotation))), None)


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
