"""The first rows of a table, from which its layout is guessed."""

from collections import Counter
from collections.abc import Iterable

from rosenblatt.files.batches import InputError
from rosenblatt.files.headers import Comparison
from rosenblatt.files.limits import check_columns
from rosenblatt.files.records import Record

_MAX_ROWS = 1_000
_MIN_ROWS = 30
_ENOUGH_CELLS = 20_000


class Sample:
    """`rows` leaves out the empty ones. `width` is their most common number of cells."""

    def __init__(self, records: Iterable[Record], name: str, unit: str) -> None:
        self.rows: list[Record] = []
        self._comparisons: dict[int, Comparison] = {}
        cells = 0
        for record in records:
            if any(map(str.strip, record.cells)):
                check_columns(len(record.cells), f"{name}, {unit} {record.line}")
                self.rows.append(record)
                cells += len(record.cells)
                if len(self.rows) >= (_MIN_ROWS if cells > _ENOUGH_CELLS else _MAX_ROWS):
                    break
        if not self.rows:
            raise InputError(f"{name}: there are only empty cells.")
        # Of widths that are equally common, the lower rows have the table's.
        ((self.width, _),) = Counter(len(row.cells) for row in reversed(self.rows)).most_common(1)

    def compare(self, index: int) -> Comparison:
        if index not in self._comparisons:
            row, *below = (record.cells for record in self.rows[index:])
            self._comparisons[index] = Comparison(row, below)
        return self._comparisons[index]

    def line_after(self, index: int) -> int:
        return self.rows[index].line + self.rows[index].n_lines

    def is_set_apart(self, index: int) -> bool:
        """Whether an empty row follows this one."""
        return self.line_after(index) < self.rows[index + 1].line
