"""Count the rows above a table: titles, comments, export details, names of column groups."""

import re

from rosenblatt.files.headers import names_known_columns
from rosenblatt.files.missing import is_missing_mark
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.records import is_numeral
from rosenblatt.files.sample import Sample

_DATE = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d|\d[./]\d\d?[./]\d{4}")
_MAX_TITLES = 100
_MAX_ROWS_BETWEEN_HEADERS = 10


def count_titles(sample: Sample, options: ReadOptions) -> int:
    if all(len(row.cells) == 1 for row in sample.rows):
        return 0
    filled = [row.filled for row in sample.rows[: _MAX_TITLES + 1]]
    header = _find_header(sample, filled, options)
    if header is None:
        return _count_remarks(sample, filled, options)
    return _end_of_details(sample, filled, header, options) or header


def _end_of_details(sample: Sample, filled: list[list[str]], header: int, options: ReadOptions) -> int | None:
    """Pairs such as `Exported:,2024-01-05` can pass for the header of a table of two columns that has none."""
    if sample.width != 2 or names_known_columns(filled[header], options):
        return None
    end = None
    for index in range(header, min(header + _MAX_ROWS_BETWEEN_HEADERS, len(filled) - 2)):
        comparison, cells = sample.compare(index), filled[index]
        if is_numeral(cells[0]) or comparison.repeated or comparison.holds_target(options):
            break
        is_detail = cells[0].rstrip().endswith((":", "：")) and not cells[-1].rstrip().endswith((":", "："))
        if is_detail or (len(cells) == 2 and _DATE.search(cells[1]) and index == header):
            end = index + 1
        if sample.is_set_apart(index):
            block = (cell for row in filled[header : index + 1] for cell in row[1:])
            return index + 1 if end or (index > header and any(map(_DATE.search, block))) else None
    return end


def _find_header(sample: Sample, filled: list[list[str]], options: ReadOptions) -> int | None:
    """A header with no data above it, which is wider than all that is above it or set apart from it."""
    most_filled = max(map(len, filled))
    least_width = sample.width - (not sample.rows[-1].cells[-1].strip())  # Rows may end in a delimiter.
    widest_above = 0
    for index, cells in enumerate(filled[:-1]):
        row = sample.rows[index].cells
        if names_known_columns(row, options):
            return index
        spans_table = len(row) == sample.width or (len(row) >= least_width and not cells[0].startswith("#"))
        is_wide = len(cells) >= max(most_filled - 1, 2) or len(cells) > max(widest_above, most_filled / 2)
        if spans_table and is_wide:
            comparison = sample.compare(index)
            follows_titles = len(set(cells)) > widest_above or sample.is_set_apart(index - 1)
            if follows_titles and comparison.is_header(options) is not False:
                if not _has_better_header_below(sample, index, options):
                    return index
            elif comparison.repeated or 2 * len(comparison.numbers) > len(cells):
                return None
        widest_above = max(widest_above, len(set(cells)) * (len(row) <= sample.width))
    return None


def _has_better_header_below(sample: Sample, index: int, options: ReadOptions) -> bool:
    """Export details and group names can pass for the header of a narrow table."""
    if sample.compare(index).holds_target(options):
        return False
    n_names = len(set(sample.rows[index].filled))
    for below in range(index + 1, min(index + _MAX_ROWS_BETWEEN_HEADERS, len(sample.rows) - 1)):
        comparison = sample.compare(below)
        if comparison.repeated or len(comparison.numbers) > 1:
            return False
        gain = len(set(sample.rows[below].filled)) - n_names
        starts_section = sample.is_set_apart(below - 1) and not sample.is_set_apart(below)
        if gain >= 0 and not comparison.numbers and comparison.is_header(options):
            is_clear = bool(comparison.words) or comparison.holds_target(options)
            return (is_clear and gain > 0) or (starts_section and (is_clear or below > index + 1))
    return False


def _count_remarks(sample: Sample, filled: list[list[str]], options: ReadOptions) -> int:
    """Without a header below them, rows are titles only if they are plainly no data."""
    most_filled = max(map(len, filled))
    count = 0
    for index, cells in enumerate(filled[:-1]):
        row = sample.rows[index].cells
        is_comment = cells[0].startswith("#") and len(row) != sample.width
        if len(row) >= sample.width and not is_comment:  # Spreadsheets pad titles with empty cells.
            comparison = sample.compare(index)
            stands_out = comparison.words or comparison.unlike or most_filled > 2 or sample.is_set_apart(index)
            is_data = comparison.repeated or comparison.holds_target(options) or is_missing_mark(row[0])
            if 2 * len(cells) > most_filled or is_data or not stands_out:
                break
        if is_numeral(cells[0]):
            break
        if is_comment or sample.is_set_apart(index) or (len(cells) == 1 and count == index):
            count = index + 1
    return count if len(sample.rows[count].cells) >= sample.width - 1 else 0
