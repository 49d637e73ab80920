"""Rows as lists of strings: the form in which guesses are made, and untidy blocks and sheets are read."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from rosenblatt.files.limits import MAX_LINE_BYTES

# The csv module's own limit, 128 kB a cell, is below real documents. It can only be set for the whole process.
csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))

_NUMERAL = re.compile(r"[-+−(]?[$€£¥]?[.,]?\d(?:[\d.,:/\sT+-]*\d)?\.?(?:[eE][-+]?\d+)?\s?[%)Z€]?")


class Record(NamedTuple):
    line: int
    cells: list[str]
    n_lines: int = 1

    @property
    def filled(self) -> list[str]:
        return [stripped for cell in self.cells if (stripped := cell.strip())]


def is_numeral(cell: str) -> bool:
    """Whether a trimmed cell is a number, amount, date or time in digits, in any country's way of writing."""
    return len(cell) < 64 and _NUMERAL.fullmatch(cell) is not None


def split_records(
    data: bytes, first_line: int, delimiter: str, quoting: bool, skip_spaces: bool = False
) -> Iterator[Record]:
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=skip_spaces,
    )
    line = first_line
    for cells in reader:
        next_line = first_line + reader.line_num
        yield Record(line, cells, next_line - line)
        line = next_line
