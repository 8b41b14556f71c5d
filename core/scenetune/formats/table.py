"""Tables of numbers, as programs and spreadsheets save them."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from scenetune.arrays import Floats, Ints, Mask
from scenetune.errors import ScenetuneError
from scenetune.files import StrPath, read_bytes

_ROW_OF_NUMBERS = re.compile(r"""[\s"]*[-+]?\d[\d.eE+]*["\s]*([,;\s])["\s]*[-+]?\d""")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    path: StrPath
    values: Floats  # (rows, columns)
    lines: Ints  # where each row is in the file, counted from 1
    header: list[str]  # the line above the numbers, if it has a name for each column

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


def read_table(path: StrPath, kind: str) -> Table:
    """Blank rows, comments, and a title or header above the numbers are passed over."""
    numbered = enumerate(io.StringIO(read_text(path, kind), newline=None), 1)
    rows = [(number, line.strip()) for number, line in numbered if line.strip(' \t\n,;"\x1a') and line[0] != "#"]
    first = next((place for place, (_, line) in enumerate(rows) if _ROW_OF_NUMBERS.match(line)), len(rows))
    above, rows = rows[:first], rows[first:]
    sample = (rows or above or [(0, "")])[0 if rows else -1][1]
    delimiter = next((mark for mark in ";\t," if mark in sample.rstrip(";")), " ")
    for number, line in above:
        if sum(bool(_NUMBER.fullmatch(cell)) for cell in _cells(line, delimiter)) > 3:
            _numbers(path, number, line, delimiter)  # a row with a faulty cell is no title: say which
    header = _cells(above[-1][1], delimiter) if above else []
    if not rows:
        if above and (len(above) > 4 or len(header) < 6):
            raise ScenetuneError(f"The {kind} {path} has no rows of numbers. Choose a file with one box a line.")
        return Table(path, np.empty((0, len(header))), np.empty(0, np.int64), header)
    values = _values(path, rows, delimiter)
    header = header if len(header) >= values.shape[1] else []
    table = Table(path, values, np.array([number for number, _ in rows]), header[: values.shape[1]])
    table.refuse(~np.isfinite(values), "a value is not a finite number. Correct or remove the line")
    return table


def _values(path: StrPath, rows: list[tuple[int, str]], delimiter: str) -> Floats:
    if delimiter == ",":
        with suppress(ValueError):  # what programs write, at NumPy's speed
            return np.loadtxt([line for _, line in rows], delimiter=",", comments=None, ndmin=2)
    values = [_numbers(path, number, line, delimiter) for number, line in rows]
    for (number, _), row in zip(rows, values, strict=True):
        if len(row) != len(values[0]):
            fault = f"it has {len(row)} values and line {rows[0][0]} has {len(values[0])}. Complete or remove it"
            raise line_error(path, number, fault)
    return np.array(values)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numbers(path: StrPath, number: int, line: str, delimiter: str) -> list[float]:
    values = []
    for cell in _cells(line, delimiter):
        # Between commas, a comma in a quoted cell could be a decimal mark or group the thousands.
        if delimiter == "," and "," in cell and _GROUPED_THOUSANDS.fullmatch(cell):
            raise line_error(path, number, f"{cell!r} can be read two ways. Save numbers without digit grouping")
        try:
            values.append(float(cell.replace(",", ".")))
        except ValueError:
            raise line_error(path, number, f"{cell[:40]!r} is not a number. Correct or remove the line") from None
    return values
