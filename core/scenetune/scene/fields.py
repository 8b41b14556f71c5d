"""What every part of a scene shares: it is frozen, strict, and describes its own fields."""

from typing import Any, Self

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
        content = self.model_dump(mode="json")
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


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
