"""Tables of numbers, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np

from scenetune.arrays import Floats, Mask
from scenetune.errors import ScenetuneError, line_error
from scenetune.files import StrPath, read_text

_ROW_OF_NUMBERS = re.compile(r"""[\s"]*[-+]?\d[\d.eE+]*["\s]*([,;\s])["\s]*[-+]?\d""")
_TITLES_IN_A_HEADER = 3
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class _Body:
    """A file's text, and where its rows start."""

    path: StrPath
    lines: list[str]
    start: int = 0
    delimiter: str = ","

    def rows(self) -> Iterator[tuple[int, str]]:
        """Each with its line's number, counted from 1."""
        numbered = enumerate(islice(self.lines, self.start, None), self.start + 1)
        return ((number, line.strip(" ")) for number, line in numbered if line.strip(' \t,;"\x1a'))


@dataclass(frozen=True)
class Table:
    _body: _Body
    header: list[str]  # a title for each column, or none
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # (rows, columns)
    texts: dict[int, list[str]] = field(default_factory=dict)  # the columns that were asked for as text, by place

    @property
    def path(self) -> StrPath:
        return self._body.path

    def refuse(self, wrong: Mask, fault: str) -> None:
        """Stop at the first row with a wrong value, if there is one."""
        if wrong.any():
            number, _ = next(islice(self._body.rows(), int(wrong.nonzero()[0][0]), None))
            raise line_error(self.path, number, fault)


def read_table(path: StrPath, kind: str, is_wanted: Callable[[str], bool], is_text: Callable[[str], bool]) -> Table:
    """Blank rows and a title or header are passed over. A column with an unwanted title may hold text."""
    lines = read_text(path, kind).split("\n")
    header: list[str] = []
    for number, line in _Body(path, lines).rows():
        if not header:
            delimiter = next((mark for mark in ";\t," if mark in line.strip().rstrip(";")), " ")
        cells = _cells(line.removeprefix("# "), delimiter)
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 3 or _ROW_OF_NUMBERS.match(line):
            body = _Body(path, lines, number - 1, delimiter)
            break
        if sum(map(is_wanted, cells)) >= _TITLES_IN_A_HEADER:
            header = cells
    else:
        if not header and any(_Body(path, lines).rows()):
            raise ScenetuneError(f"The {kind} {path} has no rows of numbers. Choose a file with one box a line.")
        return Table(_Body(path, []), header)
    numeric = [is_wanted(title) and not is_text(title) for title in header]
    textual = [place for place, title in enumerate(header) if is_text(title)]
    table = Table(body, header, *(_as_programs_write(body, numeric, textual) or _row_by_row(body, numeric, textual)))
    table.refuse(~np.isfinite(table.values), "a value is not a finite number. Correct or remove the line")
    return table


_Columns = tuple[Floats, dict[int, list[str]]]


def _as_programs_write(body: _Body, numeric: list[bool], textual: list[int]) -> _Columns | None:
    """At NumPy's speed, or None if any row is unusual."""
    if body.delimiter == ";":  # the mark of decimal commas, beside which a point may group thousands
        return None
    cells = _cells(body.lines[body.start], body.delimiter)
    floats = [float if is_number else object for is_number in numeric or [True] * len(cells)]
    # Whole numbers parse several times faster, so columns that start with one are tried as such.
    guess = [
        int if kind is float and cell.lstrip("-").isdigit() else kind for kind, cell in zip(floats, cells, strict=False)
    ]
    for kinds in (guess + floats[len(guess) :], floats):
        with suppress(ValueError):
            types = [(str(place), kind) for place, kind in enumerate(kinds)]
            rows = np.loadtxt(body.lines, types, comments=None, delimiter=body.delimiter, skiprows=body.start, ndmin=1)
            columns = [np.zeros(len(rows)) if kind is object else rows[name] for name, kind in types]
            texts = {place: rows[str(place)].tolist() for place in textual}
            if not any('"' in text for column in texts.values() for text in set(column)):
                return np.array(columns, float).T, texts
    return None


def _row_by_row(body: _Body, numeric: list[bool], textual: list[int]) -> _Columns:
    rows = [(number, _cells(line if numeric else line.strip(), body.delimiter)) for number, line in body.rows()]
    count, values = len(numeric) or len(rows[0][1]), []
    decimal_marks = _decimal_marks((cell for _, cells in rows for cell in cells), body.delimiter)
    for number, cells in rows:
        if numeric and len(cells) <= count:
            cells = [cell if use else "0" for cell, use in zip_longest(cells, numeric, fillvalue="")]
        values.append(_numbers(body.path, number, cells, decimal_marks))
        if len(cells) != count:
            model = "the header" if numeric else f"line {rows[0][0]}"
            fault = f"it has {len(cells)} values and {model} has {count}. Correct or remove it"
            raise line_error(body.path, number, fault)
    texts = {place: [cells[place] if place < len(cells) else "" for _, cells in rows] for place in textual}
    return np.array(values), texts


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _decimal_marks(cells: Iterable[str], delimiter: str) -> set[str]:
    """Those that some number shows beyond doubt, or else the usual one."""
    numbers = (_NUMBER.fullmatch(cell) for cell in cells if not _GROUPED_THOUSANDS.fullmatch(cell))
    return {number[1][0] for number in numbers if number and number[1]} or {"," if delimiter == ";" else "."}


def _numbers(path: StrPath, number: int, cells: list[str], decimal_marks: set[str]) -> list[float]:
    values = []
    for cell in cells:
        if _GROUPED_THOUSANDS.fullmatch(cell) and cell[-4] not in decimal_marks:
            raise line_error(path, number, f"{cell!r} can be read two ways. Save numbers without digit grouping")
        try:
            values.append(float(cell.replace(",", ".")))
        except ValueError:
            raise line_error(path, number, f"{cell[:40]!r} is not a number. Correct or remove the line") from None
    return values
