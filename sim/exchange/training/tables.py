"""The columns of numbers in a log that is a table."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError
from ..read import text
from ..read.values import as_number, is_blank

_CELLS_AT_ONCE = 100_000  # As text, a cell takes ten times the memory.

_Row = tuple[int, list[str]]  # The line on which it starts, and its cells.


class Column(NamedTuple):
    """A value for each row. `is_given` tells an empty cell from one that says NaN."""

    values: Array
    is_given: Array


class Table(NamedTuple):
    """`lines` has each row's line in the file."""

    lines: Array
    columns: dict[str, Column]


def read_table(path: Path, separator: str, names: list[str], warnings: list[str]) -> Table:
    """Reads the rows under the header `names`. A column of text is left out, and `warnings` says so."""
    limits.check_size(path, "its size", path.stat().st_size, limits.MAX_TEXT_BYTES)
    limits.check_count(path, "columns", len(names), limits.MAX_COLUMNS)
    if name := next((name for at, name in enumerate(names) if name and name in names[:at]), None):
        raise InputError(f"{path}: two columns are named {name!r:.40}. Remove one.")
    content = text.decode(str(path), path.read_bytes())
    content = text.without_half_row(str(path), content, separator, len(names), warnings)
    # Where fractions follow commas, 2.000 may be two thousand. Elsewhere 2,000 may be.
    has_decimal_commas = separator != "," and bool(re.search(r",(?<=[0-9],)(?![0-9]{3}(?![0-9]))[0-9]", content))
    readers = {name: _ColumnReader(path, name, has_decimal_commas) for name in names if name}
    rows, lines = _rows_under(path, content, separator, names), []
    while block := list(itertools.islice(rows, max(1, _CELLS_AT_ONCE // len(names)))):
        block_lines, cells = zip(*block, strict=True)
        lines += block_lines
        limits.check_count(path, "points", len(lines) * len(names), limits.MAX_CURVE_POINTS)
        for name, column in zip(names, zip(*cells, strict=True), strict=True):
            if name:
                readers[name].take(block_lines, column)
    columns = {name: reader.column() for name, reader in readers.items()}
    if of_text := [name for name, reader in readers.items() if reader.fault]:
        warnings.append(f"Left out: the text in {path}, under {listed(of_text)}.")
    return Table(np.array(lines, int), columns)


def listed(names: Sequence[str], most: int = 8) -> str:
    """The names for a message, with a count in place of the last of many."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def _rows_under(path: Path, content: str, separator: str, names: list[str]) -> Iterator[_Row]:
    """Each has a cell for every name."""
    if "#{" in content:
        content = re.sub(r"(?m)^#\{.*$", "", content)  # A monitor's line of JSON.
    width = len(names)
    for line, cells in itertools.dropwhile(lambda row: row[1] != names, text.csv_rows(str(path), content, separator)):
        if cells == names or not any(cells):
            continue
        if any(cells[width:]):
            remedy = "Name every column."
            if separator == ",":
                remedy = "If numbers have decimal commas, save the file with semicolons between cells."
            raise InputError(f"{path}, line {line}: there are more cells than the {width} column names. {remedy}")
        yield line, cells if len(cells) == width else (cells + [""] * width)[:width]


class _ColumnReader:
    """Gathers a column a block at a time. `fault` tells of its first cell that is no number."""

    def __init__(self, path: Path, name: str, has_decimal_commas: bool) -> None:
        self.fault = ""
        self._path, self._name, self._has_decimal_commas = path, name, has_decimal_commas
        self._grouped = re.compile(r"-?[1-9][0-9]{0,2}" + (r"\." if has_decimal_commas else ",") + "[0-9]{3}")
        self._blocks = [Column(np.empty(0), np.empty(0, bool))]

    def take(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        block = None if self._has_decimal_commas else _plain_numbers(cells)
        if block is None:
            numbers = [self._number(line, cell) for line, cell in zip(lines, cells, strict=True)]
            block = Column(np.array(numbers, float), np.array([number is not None for number in numbers]))
        self._blocks.append(block)

    def column(self) -> Column:
        """Text among numbers is refused. A column of text alone gives nothing."""
        column = Column(*map(np.concatenate, zip(*self._blocks, strict=True)))
        if not self.fault:
            return column
        if np.isfinite(column.values).any():
            raise InputError(self.fault)
        return column._replace(is_given=np.zeros_like(column.is_given))

    def _number(self, line: int, cell: str) -> float | None:
        if self._grouped.fullmatch(cell):
            raise InputError(
                f"{self._path}, line {line}: {cell} can be read in two ways. Write no thousands separators."
            )
        try:
            return float({"true": 1, "false": 0}.get(cell.lower(), cell))
        except ValueError:
            pass
        try:
            return None if is_blank(cell) else as_number(self._name, cell)
        except InputError as error:
            self.fault = self.fault or f"{self._path}, line {line}: {error}"
            return None


def _plain_numbers(cells: Sequence[str]) -> Column | None:
    """The quick way, for cells that are empty or as programs write numbers."""
    is_given, values = np.fromiter(map(bool, cells), bool, len(cells)), np.full(len(cells), math.nan)
    try:
        values[is_given] = np.fromiter(map(float, filter(None, cells)), float)
    except ValueError:
        return None
    return Column(values, is_given)
