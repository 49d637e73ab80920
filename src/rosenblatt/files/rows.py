"""Make batches of a text table's or a sheet's cells, leaving out and counting the rows that are no data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.files.arrays import string_array
from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.layout import Layout
from rosenblatt.files.names import name_key
from rosenblatt.files.records import Record, is_numeral
from rosenblatt.files.wording import counted, excerpt

_TOTALS = {
    "total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtergebnis", "totale", "totaal", "total général",
    "合计", "总计",
}  # fmt: skip
FOOTER_LINES = 10
_REMARK = re.compile(r"[^\W\d][\s:：]")


class Rows(NamedTuple):
    """Cells in columns, and a function that gives a row's line."""

    columns: list[pa.Array]
    line_of: Callable[[int], int]
    is_last: bool
    empty_rows: int = 0
    """How many were left out already."""


def is_filled(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column.is_valid()
    return pc.binary_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_())


def _true_in_any(masks: Iterable[pa.Array]) -> pa.Array:
    """The rows where any mask is true. The first mask or two nearly always settle it."""
    found = None
    for mask in masks:
        found = mask if found is None else pc.or_(found, mask)
        if found.false_count == 0:
            break
    return found


class BatchMaker:
    def __init__(self, layout: Layout, notes: list[str]) -> None:
        self._layout = layout
        self._notes = notes
        self.names = layout.names
        header = layout.header or []
        # A row of data could equal a header of numbers, or of one word.
        can_repeat = len(header) > 1 and not all(is_numeral(cell) or not cell for cell in header)
        self._header = string_array(header) if can_repeat else None
        self._header_has_words = any(len(cell.strip()) > 1 for cell in header)  # Below "A,B", "a,b" is data.

    def gather(self, records: Iterable[Record], is_last: bool) -> Rows:
        """Turn rows of any width into columns. A row may be empty, or differ only in its empty margins."""
        start, stop = self._layout.columns.start, self._layout.columns.stop
        rows, lines = [], []
        empty_rows = 0
        for record in self._without_footer(list(records)) if is_last and stop - start > 1 else records:
            line, cells, _ = record
            if not any(map(str.strip, cells)):
                if stop - start > 1:
                    empty_rows += 1
                    continue
                cells = [""] * stop
            elif len(cells) < stop or any(map(str.strip, cells[:start] + cells[stop:])):
                raise self._ragged(record)
            rows.append(cells[start:stop])
            lines.append(line)
        columns = list(zip(*rows, strict=True)) or [()] * (stop - start)
        return Rows(list(map(string_array, columns)), np.array(lines, np.int64).item, is_last, empty_rows)

    def _without_footer(self, records: list[Record]) -> list[Record]:
        """Drop last rows of one cell each, such as "Source: census", that an empty row sets apart."""
        start = None
        for index in range(len(records) - 1, max(len(records) - FOOTER_LINES, 0), -1):
            if len(filled := records[index].filled) > 1 or (filled and not _REMARK.search(filled[0])):
                break
            if filled and not records[index - 1].filled:
                start = index
        if start is None:
            return records
        layout, first = self._layout, records[start]
        self._notes.append(
            f"{layout.name}, {layout.unit} {first.line}: skipped the notes below the table, "
            f"from {excerpt(first.filled[0])}."
        )
        return records[:start]

    def _ragged(self, record: Record) -> InputError:
        layout = self._layout
        place = f"{layout.name}, {layout.unit} {record.line}"
        model = f"{'the header on ' if layout.header else ''}{layout.unit} {layout.first_line}"
        if layout.unit == "row" or len(record.cells) == layout.usual_width:
            outside = Record(0, record.cells[: layout.columns.start] + record.cells[layout.columns.stop :])
            return InputError(f"{place}: the cell {excerpt(outside.filled[0])} is outside the columns of {model}.")
        advice = ""
        if len(record.cells) > layout.columns.stop:
            quotes = "double quotes, not single ones," if any(cell[0] == "'" for cell in record.filled) else "quotes"
            advice = f" Put {quotes} around a cell that holds the delimiter."
        return InputError(
            f"{place}: the row has {counted(len(record.cells), 'cell')}, but {model} has {layout.columns.stop:,}. "
            f"It begins {excerpt(record.filled[0])}.{advice}"
        )

    def batches(self, parts: Iterable[Rows]) -> Iterator[Batch]:
        skipped: Counter[str] = Counter()
        for rows in parts:
            skipped["empty row"] += rows.empty_rows
            # In a table of one column an empty line is the only way to write a missing cell.
            if len(self.names) > 1:
                rows = self._keep(rows, map(is_filled, rows.columns), skipped, "empty row")
            if self._header is not None and all(column.type == pa.string() for column in rows.columns):
                rows = self._keep(rows, self._unlike_header(rows.columns), skipped, "repeated header")
            if rows.is_last:
                rows = self._without_totals(rows)
            if len(rows.columns[0]):
                yield self._batch(rows)
        for what, count in (+skipped).items():
            self._notes.append(f"{self._layout.name}: skipped {counted(count, what)}.")

    def _unlike_header(self, columns: list[pa.Array]) -> Iterator[pa.Array]:
        """Masks of the rows that do not repeat the header. Lengths come first, which spares most blocks the rest."""
        for form in (pc.binary_length, pc.utf8_lower if self._header_has_words else lambda cells: cells):
            for column, name in zip(columns, form(self._header), strict=True):
                yield pc.not_equal(form(column), name)

    @staticmethod
    def _keep(rows: Rows, masks: Iterable[pa.Array], skipped: Counter[str], what: str) -> Rows:
        keep = _true_in_any(masks)
        if keep.false_count == 0:
            return rows
        skipped[what] += keep.false_count
        kept, line_of = pc.indices_nonzero(keep), rows.line_of
        return Rows(
            [column.take(kept) for column in rows.columns], lambda row: line_of(kept[row].as_py()), rows.is_last
        )

    def _without_totals(self, rows: Rows) -> Rows:
        """Drop a last row that says "Total" and otherwise holds only numbers and empty cells."""
        last = len(rows.columns[0]) - 1
        if last < 1 or len(rows.columns) < 2:
            return rows
        cells = [str(column[last].as_py() or "").strip() for column in rows.columns]
        words = [index for index, cell in enumerate(cells) if cell and not is_numeral(cell)]
        if len(words) != 1 or name_key(cells[words[0]]).rstrip(":") not in _TOTALS:
            return rows
        column = rows.columns[words[0]]
        if pc.equal(column, column[last]).true_count > 1:  # It is a category.
            return rows
        layout = self._layout
        self._notes.append(f"{layout.name}, {layout.unit} {rows.line_of(last)}: skipped a row of totals.")
        return rows._replace(columns=[column.slice(0, last) for column in rows.columns])

    def _batch(self, rows: Rows) -> Batch:
        unit, line_of = self._layout.unit, rows.line_of
        return Batch(
            pa.RecordBatch.from_arrays(rows.columns, self.names),
            origin=self._layout.name,
            has_header=self._layout.header is not None,
            locate=lambda row: f"{unit} {line_of(int(row))}",
        )
