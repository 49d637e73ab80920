"""Read CSV, TSV and other delimited text."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rosenblatt.files.ahead import run_ahead
from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.content import Content
from rosenblatt.files.delimiters import (
    DELIMITER_NAMES,
    ONE_COLUMN,
    SPACES,
    WIDE_COMMA,
    guess_delimiter,
    has_wide_commas,
    squeeze_spaces,
)
from rosenblatt.files.layout import find_layout
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.quotes import RowCutter
from rosenblatt.files.reader import Reader
from rosenblatt.files.records import split_records
from rosenblatt.files.rows import FOOTER_LINES, BatchMaker, Rows, is_filled
from rosenblatt.files.text import Block, Text

_EXCEL_DELIMITER_LINE = re.compile(rb'"?sep=([^"\r\n\0\x80-\xff])"?[,;\t ]*[\r\n]', re.I)
_BLOCK_BYTES_PER_COLUMN = 2_000  # Each column of each batch has a fixed cost, so wide tables need large blocks.
_MAX_BLOCK_BYTES = 12 << 20
_MAX_PYARROW_COLUMNS = 5_000  # Its parser takes tens of kilobytes for each.
_MAX_CELLS_PER_BYTE = 2
_APART_FROM_NUMBERS = {*DELIMITER_NAMES, SPACES, ONE_COLUMN}


def _line_finder(block: Block, columns: list[pa.Array]) -> Callable[[int], int]:
    first_line = block.first_line
    if block.n_lines == len(columns[0]):
        return lambda row: first_line + row
    texts = [column for column in columns if column.type == pa.string()]

    def line_of(row: int) -> int:
        breaks = (pc.sum(pc.count_substring_regex(text.slice(0, row), r"\r\n?|\n")).as_py() for text in texts)
        return first_line + row + sum(filter(None, breaks))

    return line_of


class DelimitedReader(Reader):
    def __init__(self, content: Content, text: Text, options: ReadOptions) -> None:
        super().__init__(content)
        self._text = text
        self.notes = text.notes
        delimiter = options.delimiter
        if declared := _EXCEL_DELIMITER_LINE.match(text.head.data):
            delimiter = delimiter or declared[1].decode()
            text.head = text.head.from_line(text.head.first_line + 1)
        self._delimiter = delimiter or guess_delimiter(text.head.data, options)
        if self._delimiter == ONE_COLUMN and has_wide_commas(text.head.data, options):
            raise InputError(
                f"{self.name}: the lines have full-width commas ({WIDE_COMMA}), which do not separate cells. "
                "Put plain commas (,) or tabs between the cells."
            )

        lines = text.blocks()
        if self._delimiter == SPACES:
            lines = (block._replace(data=squeeze_spaces(block.data)) for block in lines)
        self._cutter = RowCutter(self.name, self._delimiter, options.quoting, self.notes)
        self._blocks = self._cutter.cut(lines)
        head, quoting = next(self._blocks, (text.head, False))
        records = split_records(head.data, head.first_line, self._delimiter, quoting)
        self._layout = find_layout(records, options, self.name, "line")
        self._blocks = chain([(head.from_line(self._layout.data_line), quoting)], self._blocks)
        wide_block_bytes = min(self._layout.usual_width * _BLOCK_BYTES_PER_COLUMN, _MAX_BLOCK_BYTES)
        text.block_bytes = max(text.block_bytes, wide_block_bytes)

        self.notes += self._layout.notes
        self._maker = BatchMaker(self._layout, self.notes)
        self.column_names = self._maker.names
        self.has_header = self._layout.header is not None

    def describe(self) -> str:
        marks = {**DELIMITER_NAMES, SPACES: "spaces"}.get(self._delimiter, repr(self._delimiter))
        return ", ".join(
            [
                "text in one column" if self._delimiter == ONE_COLUMN else f"text separated by {marks}",
                self._text.encoding,
                f"header on line {self._layout.first_line}" if self.has_header else "no header",
                *([] if self._cutter.quoting else ["quotes as plain characters"]),
            ]
        )

    def batches(self) -> Iterator[Batch]:
        jobs = (partial(self._parse, block, quoting, self.number_columns) for block, quoting in self._blocks)
        return self._maker.batches(run_ahead(jobs))

    def _parse(self, block: Block, quoting: bool, numbers: frozenset[int]) -> Rows:
        """Try the fast ways first. The last copes with uneven rows, and names the line of a ragged one."""
        if self._delimiter == ONE_COLUMN and block.is_last and (filled := block.data.rstrip(b"\r\n")):
            block = block._replace(data=filled + b"\n")  # Empty lines at the end are no missing cells.
        # The fast parsers make room for a full row on every line, which a flood of empty lines would blow up.
        is_dense = block.n_lines * self._layout.usual_width <= _MAX_CELLS_PER_BYTE * len(block.data)
        if is_dense and not self._may_have_footer(block):
            columns = self._parse_compiled(block, quoting, numbers) or self._parse_with_pyarrow(block, quoting)
            used = self._layout.columns
            margins = columns[: used.start] + columns[used.stop :]
            if columns and not any(is_filled(margin).true_count for margin in margins):
                return Rows(columns[used.start : used.stop], _line_finder(block, columns), block.is_last)
        records = split_records(block.data, block.first_line, self._delimiter, quoting)
        return self._maker.gather(records, block.is_last)

    def _may_have_footer(self, block: Block) -> bool:
        """Whether one of the file's last lines is an empty row, with more below it."""
        if not block.is_last:
            return False
        blanks = self._delimiter.encode() + b" \r\n"
        lines = [line.strip(blanks) for line in block.data[-4096:].rstrip(blanks).splitlines()[-FOOTER_LINES:]]
        return not all(lines) and lines[-1].count(b'"') % 2 == 0  # Else they are lines of one cell.

    def _parse_compiled(self, block: Block, quoting: bool, numbers: frozenset[int]) -> list[pa.Array] | None:
        is_wide = self._layout.usual_width > _MAX_PYARROW_COLUMNS
        if not (numbers or is_wide) or self._delimiter not in _APART_FROM_NUMBERS:
            return None
        from rosenblatt.files.numeric import parse_with_numbers

        is_number = np.zeros(self._layout.usual_width, bool)
        is_number[[self._layout.columns[index] for index in numbers]] = True
        return parse_with_numbers(block, self._delimiter, quoting, is_number)

    def _parse_with_pyarrow(self, block: Block, quoting: bool) -> list[pa.Array]:
        """The columns; none if the rows are uneven."""
        types = dict.fromkeys(map(str, range(self._layout.usual_width)), pa.string())
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.data),
                pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(block.data) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    quote_char='"' if quoting else False,
                    newlines_in_values=quoting,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
            )
        except pa.ArrowInvalid:
            return []
        return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
