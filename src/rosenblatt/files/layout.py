"""Find the table among the first rows of a text file or a sheet: titles, header, margins."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rosenblatt.files.batches import InputError
from rosenblatt.files.headers import Comparison, names_known_columns
from rosenblatt.files.limits import check_columns
from rosenblatt.files.names import column_names
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.records import Record, is_numeral
from rosenblatt.files.wording import counted, excerpt

_MAX_TITLES = 100
_SAMPLE_ROWS = 1_000
_SAMPLE_CELLS = 20_000
_MIN_SAMPLE_ROWS = 30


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


def _take_sample(records: Iterable[Record], name: str, unit: str) -> tuple[list[Record], list[int]]:
    """The first rows that are not empty, and the line after each."""
    sample: list[Record] = []
    next_lines: list[int] = []
    cells = 0
    for record in records:
        if len(next_lines) < len(sample):
            next_lines.append(record.line)
        if len(sample) >= _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and len(sample) >= _MIN_SAMPLE_ROWS):
            break
        if any(map(str.strip, record.cells)):
            check_columns(len(record.cells), f"{name}, {unit} {record.line}")
            sample.append(record)
            cells += len(record.cells)
    if not sample:
        raise InputError(f"{name}: there are only empty cells.")
    if len(next_lines) < len(sample):
        next_lines.append(sample[-1].line + 1 + len(re.findall(r"\r\n?|\n", ",".join(sample[-1].cells))))
    return sample, next_lines


def _compare(sample: list[Record], index: int) -> Comparison:
    return Comparison(sample[index].cells, [record.cells for record in sample[index + 1 :]])


def _count_titles(sample: list[Record], next_lines: list[int], options: ReadOptions) -> int:
    """How many rows stand above the table."""
    ((width, _),) = Counter(len(record.cells) for record in reversed(sample)).most_common(1)
    if width == 1 and all(len(record.cells) == 1 for record in sample):
        return 0
    top = sample[: min(_MAX_TITLES + 1, len(sample) - 1)]
    filled = [record.filled for record in sample[: len(top) + 1]]
    most_filled = max(map(len, filled))

    def is_set_apart(index: int) -> bool:
        return next_lines[index] < sample[index + 1].line

    def holds_data(index: int) -> bool:
        cells = filled[index]
        return len(sample[index].cells) == width and 2 * sum(map(is_numeral, cells)) > len(cells)

    # Whatever stands above a clear header is a title, if it is narrower than the header or set apart from it.
    widest_above = 0
    for index, record in enumerate(top):
        if names_known_columns(record.cells, options):
            return index
        cells = filled[index]
        is_wide = len(cells) >= max(most_filled - 1, 2) or len(cells) > max(widest_above, most_filled / 2)
        if is_wide and abs(len(record.cells) - width) <= 1:
            follows_titles = len(set(cells)) > widest_above or (index > 0 and is_set_apart(index - 1))
            comparison = _compare(sample, index)
            if follows_titles and comparison.is_header(options) is not False:
                if index + 1 == len(top) or not _is_above_header(sample, index, is_set_apart(index), options):
                    return index
            elif holds_data(index) or comparison.repeated:
                break
        widest_above = max(widest_above, len(set(cells)))

    # Without a header below it, a row must be plainly no data.
    for index, record in enumerate(top):
        cells = filled[index]
        if len(record.cells) == width:
            is_title = len(cells) == 1 < most_filled and bool(_compare(sample, index).words)
        else:
            is_remark = len(cells) == 1 or cells[0].startswith("#") or is_set_apart(index)
            is_title = len(record.cells) < width and is_remark and not is_numeral(cells[0])
        if not is_title:
            return index
    return len(top) if len(sample[len(top)].cells) == width and len(top) <= _MAX_TITLES else 0


def _is_above_header(sample: list[Record], index: int, set_apart: bool, options: ReadOptions) -> bool:
    """Whether a row that could be the header is export details or group names, with a better header below."""
    cells = set(sample[index].filled)
    for below in range(index + 1, min(index + 10, len(sample) - 1)):
        comparison = _compare(sample, below) if len(set(sample[below].filled)) >= len(cells) else None
        if comparison is None:
            continue
        is_named = comparison.is_header(options) and not (comparison.numbers or comparison.repeated)
        gap = set_apart or sample[below].line > sample[below - 1].line + 1
        if is_named and (comparison.words or comparison.holds_target(options)):
            return gap or len(set(sample[below].filled)) > len(cells)
        if comparison.repeated or len(comparison.numbers) > 1:
            break
    return False


def _is_units_row(sample: list[Record], index: int) -> bool:
    if index + 2 >= len(sample):
        return False
    row = _compare(sample, index)
    if row.numbers or row.repeated or row.sentences or not row.words:
        return False
    in_brackets = all(word[0] in "([（" for word in row.words)
    return in_brackets or len(set(row.words)) > 1 or not (row.unlike or row.others)


def _columns_in_use(table: list[Record], has_header: bool, options: ReadOptions) -> range:
    """The first row's cells, less those at either side that are empty in every row."""
    start, stop = 0, len(table[0].cells)
    if not has_header and len(options.known_columns) - stop in (0, 1):
        return range(stop)  # Columns go by position then, so an empty one still counts.

    def is_empty(column: int) -> bool:
        return not any(column < len(cells) and cells[column].strip() for _, cells in table)

    while is_empty(stop - 1):
        stop -= 1
    while is_empty(start):
        start += 1
    return range(start, stop)


def find_layout(records: Iterable[Record], options: ReadOptions, name: str, unit: str) -> Layout:
    sample, next_lines = _take_sample(records, name, unit)
    first = 0 if options.skip_rows is not None else _count_titles(sample, next_lines, options)
    table = sample[first:]
    has_header = options.header
    if has_header is None:
        has_header = names_known_columns(table[0].cells, options) or _compare(table, 0).is_header(options)
    if has_header is None:
        has_header = not options.known_columns

    columns = _columns_in_use(table, has_header, options)
    ((width, _),) = Counter(len(record.cells) for record in table).most_common(1)
    layout = Layout(name, unit, table[0].line, table[0].line, columns, max(width, columns.stop), header=None)
    if first:
        layout.notes.append(
            f"{name}: skipped {counted(first, unit)} above the table, from {excerpt(' '.join(sample[0].filled))}."
        )
    if has_header:
        layout.header = table[0].cells[columns.start : columns.stop]
        layout.header[0] = layout.header[0].removeprefix("# ")  # As numpy.savetxt writes it.
        layout.data_line = next_lines[first]
        if options.skip_rows is None and len(columns) > 1 and _is_units_row(table, 1):
            layout.data_line = next_lines[first + 1]
            units = excerpt(" ".join(table[1].filled))
            layout.notes.append(f"{name}, {unit} {table[1].line}: skipped {units} as a row of units.")
    return layout
