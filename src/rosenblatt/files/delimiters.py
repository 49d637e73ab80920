"""Guess what separates the cells of a text table."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from rosenblatt.files.names import name_key
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.records import is_numeral, split_records

SPACES = " "
ONE_COLUMN = "\x1f"  # The parsers need some delimiter, and text does not hold this one.
WIDE_COMMA = "\N{FULLWIDTH COMMA}"
# The rarer a mark is within cells, the earlier it stands: of two that fit equally well, the first wins.
DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 2_000


class _Fit(NamedTuple):
    """How well a delimiter splits the sample. Larger is better."""

    agreement: float
    """The share of rows that have the most common width."""
    tidiness: float
    """The share of cells that are numerals, less the share left holding a quote."""


def squeeze_spaces(data: bytes) -> bytes:
    """Turn columns aligned with spaces and tabs into cells with one space between them."""
    return b"".join([b" ".join(line.split()) + b"\n" for line in data.splitlines()])


def _rows(head: bytes, delimiter: str, quoting: bool) -> list[list[str]]:
    records = split_records(head, 1, delimiter, quoting, skip_spaces=True)
    return list(islice((cells for _, cells, _ in records if any(map(str.strip, cells))), _SAMPLE_ROWS))


def _fit(rows: list[list[str]]) -> _Fit | None:
    split = [index for index, cells in enumerate(rows) if len(cells) > 1]
    if not split:
        return None
    # Titles may stand above a table, but a mark that only turns up here and there is part of the text.
    if split[0] > 0 and (len(split) < 2 or 2 * len(split) <= len(rows) - split[0]):
        return None
    ((width, count),) = Counter(len(rows[index]) for index in split).most_common(1)
    cells = [cell.strip() for cell in islice((c for row in rows if len(row) == width for c in row), _SAMPLE_CELLS)]
    return _Fit(count / len(rows), sum(is_numeral(cell) - ('"' in cell) for cell in cells) / len(cells))


def has_wide_commas(head: bytes, options: ReadOptions) -> bool:
    """Whether lines without a delimiter are rows typed with Chinese commas. To a model of one feature they are text."""
    found = {WIDE_COMMA.encode() in line for line in head.splitlines()[:_SAMPLE_ROWS] if line.strip()}
    return found == {True} and not 0 < len(options.known_columns) <= 2


def guess_delimiter(head: bytes, options: ReadOptions) -> str:
    known = set(map(name_key, options.known_columns))
    first_line = _rows(head[:1000].decode(errors="ignore").encode(), ONE_COLUMN, quoting=True)[:1]
    if first_line and name_key(first_line[0][0]) in known:
        return ONE_COLUMN

    fits = []
    for delimiter in DELIMITER_NAMES:
        if delimiter.encode() in head:
            either_way = options.quoting is None and delimiter == "\t" and b'"' in head
            for quoting in [True, False] if either_way else [options.quoting is not False]:
                rows = _rows(head, delimiter, quoting)
                if fit := _fit(rows):
                    fits.append((fit, delimiter, rows[0]))
    if fits:
        fit, delimiter, first_row = max(fits, key=lambda entry: entry[0])
        # For a model of one feature, lines of text with commas here and there are that feature.
        is_prose = 0 < len(known) <= 2 and fit.agreement < 0.9 and known.isdisjoint(map(name_key, first_row))
        return ONE_COLUMN if is_prose and delimiter != "\t" and fit.tidiness < 0.25 else delimiter

    # Any sentence has spaces, so they separate cells only in an even table with many numbers.
    lines = b"".join(head.splitlines(keepends=True)[:_SAMPLE_ROWS])
    aligned = _fit(_rows(squeeze_spaces(lines), SPACES, quoting=True))
    return SPACES if aligned and aligned.agreement > 0.7 and aligned.tidiness >= 0.4 else ONE_COLUMN
