"""Find the table among the first rows of a text file or a sheet: titles, header, margins."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rosenblatt.files.headers import names_known_columns
from rosenblatt.files.missing import is_missing_mark
from rosenblatt.files.names import column_names
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.records import Record, is_numeral
from rosenblatt.files.sample import Sample
from rosenblatt.files.titles import count_titles
from rosenblatt.files.wording import counted, excerpt

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 20, 100


@dataclass
class Layout:
    name: str
    unit: str
    """What the file's rows are called in messages: "line" or "row"."""
    first_line: int
    """The line of the header, or of the first row if there is none."""
    data_line: int
    """Nothing above this line is data."""
    columns: range
    """Which of a row's cells belong to the table. The others are empty margins."""
    usual_width: int
    """How many cells most rows have, margins included."""
    header: list[str] | None
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return column_names(self.header or [""] * len(self.columns))


def _columns_in_use(table: list[Record], has_header: bool, options: ReadOptions) -> range:
    """The first row's cells, less those at either side that are empty in every row."""
    start, stop = 0, len(table[0].cells)
    if not has_header and len(options.known_columns) - stop in (0, 1):
        return range(stop)  # Columns go by position then, so an empty one still counts.

    def is_empty(column: int) -> bool:
        return not any(column < len(cells) and cells[column].strip() for _, cells, _ in table)

    while is_empty(stop - 1):
        stop -= 1
    while has_header and is_empty(start):  # Without names, dropping one would shift the others' positions.
        start += 1
    return range(start, stop)


def _has_row_names(table: list[Record]) -> bool:
    """R's `write.table` numbers the rows in a first column, which its header leaves out."""
    header, *rows = (record.cells for record in table)
    numbered = all(len(row) == len(header) + 1 and row[0] == str(i) for i, row in enumerate(rows, 1))
    return numbered and len(rows) > 2 and any(row[-1].strip() for row in rows)


def _single_quoted_cell(rows: list[Record]) -> str | None:
    """The first cell in single quotes, if all cells but bare numbers and missing marks are."""
    first = None
    for cell in (cell for row in rows for cell in row.filled[:_SAMPLED_COLUMNS]):
        if len(cell) > 1 and cell[0] == cell[-1] == "'":
            first = first or cell
        elif not (is_numeral(cell) or is_missing_mark(cell)):
            return None
    return first


def find_layout(records: Iterable[Record], options: ReadOptions, name: str, unit: str) -> Layout:
    sample = Sample(records, name, unit)
    first = 0 if options.skip_rows is not None else count_titles(sample, options)
    table = sample.rows[first:]
    has_header = options.header
    if has_header is None:
        has_header = names_known_columns(table[0].cells, options) or sample.compare(first).is_header(options)
    if has_header is None:
        has_header = not options.known_columns

    if has_header and _has_row_names(table):
        table[0] = table[0]._replace(cells=["row", *table[0].cells])

    columns = _columns_in_use(table, has_header, options)
    layout = Layout(name, unit, table[0].line, table[0].line, columns, max(sample.width, columns.stop), header=None)
    if first:
        start = excerpt(" ".join(sample.rows[0].filled))
        layout.notes.append(f"{name}: skipped {counted(first, unit)} above the table, from {start}.")
    if has_header:
        layout.header = table[0].cells[columns.start : columns.stop]
        layout.header[0] = layout.header[0].removeprefix("# ")  # As numpy.savetxt writes it.
        layout.data_line = sample.line_after(first)
        may_have_units = options.skip_rows is None and len(columns) > 1 and len(table) > 3
        if may_have_units and sample.compare(first + 1).is_units():
            layout.data_line = sample.line_after(first + 1)
            units = excerpt(" ".join(table[1].filled))
            layout.notes.append(f"{name}, {unit} {table[1].line}: skipped {units} as a row of units.")
    if cell := _single_quoted_cell(table[has_header:_SAMPLED_ROWS]):
        layout.notes.append(
            f"{name}: cells such as {excerpt(cell)} are in single quotes, which are kept as part of their text. "
            "Only double quotes enclose a cell."
        )
    return layout
