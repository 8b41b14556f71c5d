"""Printing the figures of `eval` and `test`."""

import json
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


class Figure(NamedTuple):
    key: str
    title: str
    value: float


def print_figures(figures: Sequence[Figure], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({key: value for key, _, value in figures}))
        return
    for _, title, value in figures:
        typer.echo(f"{title:<26}{value:>9{'d' if isinstance(value, int) else '.4f'}}")
