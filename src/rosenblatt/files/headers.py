"""Decide whether a row names the columns, by comparing it with the rows below it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rosenblatt.files.missing import is_missing_mark
from rosenblatt.files.names import name_key
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.records import is_numeral

Row = Sequence[str]

_TARGET_NAMES = {"label", "target", "class"}
_DASHES = "-–—"
_SAMPLE_COLUMNS = 100
_SAMPLE_CELLS = 4_000


def names_known_columns(row: Row, options: ReadOptions) -> bool:
    """Whether the row holds the names that the caller expects."""
    cells = {name_key(cell) for cell in row} - {""}
    known = set(map(name_key, options.known_columns))
    shared = cells & known
    if all(map(is_numeral, shared)):  # Data holds 0 and 1 too, so such names must all be there.
        return len(shared) == sum(bool(cell.strip()) for cell in row) >= max(len(known) - 1, 2)
    return 2 * len(shared) > min(len(cells), len(known)) or (len(shared) == 1 and len(known) == 2 == len(cells))


class Comparison:
    """A row's cells, sorted by how they compare with the column below each."""

    def __init__(self, row: Row, below: Sequence[Row]) -> None:
        width = len(row)
        sampled = [i for i in range(width) if min(i, width - 1 - i) < _SAMPLE_COLUMNS // 2]
        rows = below[: _SAMPLE_CELLS // len(sampled)]
        if width > 1 and 4 * rows.count(row) <= len(rows):  # Joined files repeat their header.
            rows = [other for other in rows if other != row]
        self.words: list[str] = []
        """Words above numbers."""
        self.numbers: list[tuple[str, list[str]]] = []
        """Numbers, each with the cells below it."""
        self.repeated: list[str] = []
        """Words that come again below."""
        self.unlike: list[str] = []
        """Words that stand above a few categories, or above codes, and are none of them."""
        self.sentences: list[str] = []
        self.others: list[str] = []
        self.dashes: list[list[str]] = []
        """The cells below each dash."""
        for index in sampled:
            column = [other[index].strip() if index < len(other) else "" for other in rows]
            self._sort(row[index].strip(), column)

    def _sort(self, cell: str, column: list[str]) -> None:
        if is_numeral(cell):
            self.numbers.append((cell, column))
            return
        if cell and not cell.strip(_DASHES):
            self.dashes.append(column)
            return
        if is_missing_mark(cell):
            return
        values = [value for value in column if not is_missing_mark(value)]
        if cell in values:
            self.repeated.append(cell)
        elif values and sum(map(is_numeral, values)) >= 0.8 * len(values):
            self.words.append(cell)
        elif values and (2 * len(set(values)) <= len(values) or _only_below_has_digits(cell, values)):
            self.unlike.append(cell)
        elif len(cell.split()) > 4 or len(cell) > 50 or re.search("[，。！？]", cell):
            self.sentences.append(cell)
        else:
            self.others.append(cell)

    def holds_target(self, options: ReadOptions) -> bool:
        names = _TARGET_NAMES | {name_key(options.target or "")}
        return not names.isdisjoint(map(name_key, [*self.words, *self.unlike, *self.sentences, *self.others]))

    def is_header(self, options: ReadOptions) -> bool | None:
        """`None` where the cells do not tell."""
        if self.holds_target(options):
            return True
        if self.numbers:
            more_words = len(self.words) + len(self.unlike) / 2 >= len(self.numbers) + len(self.repeated)
            return (bool(self.words) and more_words) or self._numbers_are_names()
        if self.words:
            return len(self.words) + len(self.unlike) >= len(self.repeated)
        if self.repeated or self.unlike or self.sentences:
            return len(self.unlike) > len(self.repeated) + len(self.sentences)
        return None if self.others else False

    def is_units(self) -> bool:
        """Whether the row, which follows a header, gives the units of the number columns."""
        if self.numbers or self.repeated or self.sentences:
            return False
        if not self.words:
            # In a table of plus and minus signs, a row of dashes is data.
            recur = [any(cell and not cell.strip(_DASHES) for cell in column) for column in self.dashes]
            return len(recur) > 1 and not (self.unlike or self.others) and 2 * sum(recur) < len(recur) + 1
        in_brackets = all(word[0] in "([（" for word in self.words)
        return in_brackets or len(set(self.words)) > 1 or not (self.unlike or self.others)

    def _numbers_are_names(self) -> bool:
        """Numbers such as 0, 1, 2 or years: they rise along the row, as the rows below do not, and stand out."""
        numbers = self.numbers
        if len(numbers) > 3 and numbers[-1][0] == numbers[0][0] == "0":
            numbers = numbers[:-1]  # pandas starts again from 0 for a column that was joined on.
        if self.repeated or not all(_is_whole(cell) for cell, _ in numbers):
            return False
        cells = [cell for cell, _ in numbers]
        rows_below = list(zip(*(column for _, column in numbers), strict=True))
        if len(cells) < 2 or not _rises(cells) or 10 * sum(map(_rises, rows_below)) >= len(rows_below):
            return False
        counts_columns = len(cells) >= 4 and cells[:4] in (["0", "1", "2", "3"], ["1", "2", "3", "4"])
        outliers = sum(_stands_out(cell, column) for cell, column in numbers)
        is_series = len({int(b) - int(a) for a, b in pairwise(cells[: _SAMPLE_COLUMNS // 2])}) == 1
        if not is_series:
            return outliers == len(cells) > 2 and bool(self.words or self.unlike)
        return bool(self.words or self.unlike) or counts_columns or outliers >= max(len(cells) / 2, 2)


def _only_below_has_digits(cell: str, values: list[str]) -> bool:
    return not re.search(r"\d", cell) and len(values) > 2 and all(re.search(r"\d", value) for value in values)


def _is_whole(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 20


def _rises(cells: Row) -> bool:
    return all(map(_is_whole, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))


def _stands_out(cell: str, column: list[str]) -> bool:
    """Whether a whole number stands above fractions or words, or far from the whole numbers below it."""
    values = list(filter(None, column))
    wholes = [int(value) for value in values if _is_whole(value.removeprefix("-"))]
    if 2 * len(wholes) <= len(values):
        return bool(values)
    spread = max(wholes) - min(wholes)
    return len(wholes) > 2 and not min(wholes) - 2 * spread - 2 <= int(cell) <= max(wholes) + 2 * spread + 2
