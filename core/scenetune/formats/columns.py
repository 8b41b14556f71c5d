"""A long list of JSON objects, checked column by column, which is several times faster than object by object."""

from itertools import repeat
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from scenetune.detections import NO_ID
from scenetune.errors import cause_of
from scenetune.formats.labels import MAX_COORDINATE

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE, allow_inf_nan=False)]
Four = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
TrackNumber = Annotated[int, Field(ge=NO_ID, lt=2**31)]


class EntryError(ValueError):
    def __init__(self, place: int, fault: str) -> None:
        super().__init__(fault)
        self.place = place


def columns_of[Columns: BaseModel](entries: list[Any], model: type[Columns]) -> Columns:
    """Each field of `model` is a list with a value for each entry, which is None where the entry lacks the key."""
    if not set(map(type, entries)) <= {dict}:
        raise EntryError([isinstance(entry, dict) for entry in entries].index(False), "it is not a JSON object")
    present, columns = set[str]().union(*entries), {}
    for name, field in model.model_fields.items():
        aliases = field.validation_alias.choices if isinstance(field.validation_alias, AliasChoices) else [name]
        keys = [key for key in aliases if key in present]
        column = list(map(dict.get, entries, repeat(keys[0]))) if keys else [None] * len(entries)
        for key in keys[1:]:
            column = [entry.get(key) if value is None else value for entry, value in zip(entries, column, strict=True)]
        columns[str(aliases[0])] = column
    try:
        return model.model_validate(columns)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        title, place, *inner = fault["loc"]
        cause = " is missing" if fault["input"] is None and not inner else f": {cause_of(fault)}"
        raise EntryError(int(place), f"{title}{cause}") from error
