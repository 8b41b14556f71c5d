"""Tables of numbers, as programs and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from scenetune.arrays import Floats, Ints, Mask
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes

_ROW_OF_NUMBERS = re.compile(r"""[\s"]*[-+]?\d[\d.eE+]*["\s]*([,;\s])["\s]*[-+]?\d""")
_TITLES_IN_A_HEADER = 3
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    path: StrPath
    values: Floats  # (rows, columns)
    lines: Ints  # where each row is in the file, counted from 1
    header: list[str]  # a title for each column, or none
    texts: dict[int, list[str]] = field(default_factory=dict)  # the columns that were asked for as text, by place

    def refuse(self, wrong: Mask, fault: str) -> None:
        """Stop at the first row with a wrong value, if there is one."""
        if wrong.any():
            raise line_error(self.path, int(self.lines[wrong.nonzero()[0][0]]), fault)


def line_error(path: StrPath, line: int, fault: str) -> ScenetuneError:
    return ScenetuneError(f"Cannot use line {line} of {path}: {fault}.")


def read_text(path: StrPath, kind: str) -> str:
    data = read_bytes(path, kind)
    if b"\0" in data:
        raise ScenetuneError(f"The {kind} {path} is not UTF-8 text. Save it as UTF-8.")
    return data.decode("utf-8-sig", "replace")


def read_table(
    path: StrPath, kind: str, is_wanted: Callable[[str], bool], is_text: Callable[[str], bool] = lambda _: False
) -> Table:
    """Blank rows and a title or header are passed over. A column with an unwanted title may hold text."""
    numbered = enumerate(io.StringIO(read_text(path, kind), newline=None), 1)
    lines = [(number, line.strip(" \n")) for number, line in numbered if line.strip(' \t\n,;"\x1a')]
    if not lines:
        return Table(path, np.empty((0, 0)), np.empty(0, np.int64), [])
    header: list[str] = []
    rows: list[tuple[int, str]] = []
    for place, (_, line) in enumerate(lines):
        if not header:
            delimiter = next((mark for mark in ";\t," if mark in line.strip().rstrip(";")), " ")
        cells = _cells(line.removeprefix("# "), delimiter)
        has_numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 3
        if has_numbers or _ROW_OF_NUMBERS.match(line):
            rows = lines[place:]
            break
        if sum(map(is_wanted, cells)) >= _TITLES_IN_A_HEADER:
            header = cells
    if not rows:
        if not header:
            raise ScenetuneError(f"The {kind} {path} has no rows of numbers. Choose a file with one box a line.")
        return Table(path, np.empty((0, 0)), np.empty(0, np.int64), header)
    if not header:
        rows = [(number, line.strip()) for number, line in rows]
    values = _values(path, rows, delimiter, [is_wanted(title) and not is_text(title) for title in header])
    texts: dict[int, list[str]] = {place: [] for place, title in enumerate(header) if is_text(title)}
    for _, line in rows if texts else ():
        cells = _cells(line, delimiter)
        for place, column in texts.items():
            column.append(cells[place] if place < len(cells) else "")
    table = Table(path, values, np.array([number for number, _ in rows]), header, texts)
    table.refuse(~np.isfinite(values), "a value is not a finite number. Correct or remove the line")
    return table


def _values(path: StrPath, rows: list[tuple[int, str]], delimiter: str, wanted: list[bool]) -> Floats:
    if delimiter == "," and not wanted:
        with suppress(ValueError):  # what programs write, at NumPy's speed
            return np.loadtxt([line for _, line in rows], delimiter=",", comments=None, ndmin=2)
    count = len(wanted) or len(_cells(rows[0][1], delimiter))
    values = []
    for number, line in rows:
        cells = _cells(line, delimiter)
        if wanted and len(cells) <= count:
            cells = [cell if use else "0" for cell, use in zip_longest(cells, wanted, fillvalue="")]
        values.append(_numbers(path, number, cells, delimiter))
        if len(cells) != count:
            model = "the header" if wanted else f"line {rows[0][0]}"
            raise line_error(path, number, f"it has {len(cells)} values and {model} has {count}. Correct or remove it")
    return np.array(values)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numbers(path: StrPath, number: int, cells: list[str], delimiter: str) -> list[float]:
    values = []
    for cell in cells:
        # Between commas, a comma in a quoted cell could be a decimal mark or group the thousands.
        if delimiter == "," and "," in cell and _GROUPED_THOUSANDS.fullmatch(cell):
            raise line_error(path, number, f"{cell!r} can be read two ways. Save numbers without digit grouping")
        try:
            values.append(float(cell.replace(",", ".")))
        except ValueError:
            raise line_error(path, number, f"{cell[:40]!r} is not a number. Correct or remove the line") from None
    return values
