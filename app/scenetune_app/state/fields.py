"""What the scene model says about its fields."""

import types
from typing import Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from scenetune.scene import Scene


def without_none(annotation: Any) -> tuple[Any, bool]:
    """The type of an optional field's value, and whether the field is optional."""
    choices = get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else ()
    if len(choices) == 2 and type(None) in choices:
        return next(choice for choice in choices if choice is not type(None)), True
    return annotation, False


def bounds_of(field: FieldInfo) -> tuple[float, float] | None:
    limits = {name: getattr(rule, name) for rule in field.metadata for name in ("ge", "le") if hasattr(rule, name)}
    return (limits["ge"], limits["le"]) if len(limits) == 2 else None


def item_bounds(field: FieldInfo) -> tuple[float, float]:
    """The range of the numbers in a field that holds a tuple of them."""
    bounds = bounds_of(get_args(get_args(field.annotation)[0])[1])
    assert bounds is not None
    return bounds


def unit_of(field: FieldInfo) -> str:
    return str(field.json_schema_extra.get("unit", "")) if isinstance(field.json_schema_extra, dict) else ""


def clamped(scene: Scene, path: str, value: float) -> float:
    """The nearest value that the number at a dotted path may take."""
    holder, _, name = path.rpartition(".")
    low, high = bounds_of(type(scene.get(holder)).model_fields[name]) or (value, value)
    return max(low, min(value, high))
