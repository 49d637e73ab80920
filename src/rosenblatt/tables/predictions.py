"""Predictions as CSV or TSV text, a column at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.files.arrays import number_array, string_array
from rosenblatt.files.names import column_names
from rosenblatt.tables.cells import as_text
from rosenblatt.tables.scoring import Predictor, Scored

_FORMULA = r"^[\s\pZ]*[-+=@]"
# A signed number or word, such as -1, +1e-3, -ve or +/-, can neither calculate nor call anything.
_HARMLESS = r"^ *([-+][\pL\pN_.,%]*([eE][-+]\d+)?[-+/]*|[=@]+) *$"
_NEEDS_QUOTES = r'[",;\t\r\n]'
_CONTROLS = r"[\x00-\x09\x0b-\x1f\x7f-\x{9f}]"
_NOTHING, _QUOTE, _APOSTROPHE, _LINE_BREAK = string_array(["", '"', "'", "\n"]).cast(pa.large_string())


def _bytes(cells: pa.Array) -> bytes:
    _, offsets, data = cells.buffers()
    start, stop = np.frombuffer(offsets, np.int64, cells.offset + len(cells) + 1)[[cells.offset, -1]]
    return bytes(data[start:stop]) if data else b""


def _holds_any(cells: pa.Array, characters: bytes) -> bool:
    """A test that is many times faster than a pattern, and spares most columns one."""
    return any(map(_bytes(cells).__contains__, characters))


def _lines(columns: Sequence[pa.Array], delimiter: pa.Scalar) -> bytes:
    rows = pc.binary_join_element_wise(*columns, delimiter) if len(columns) > 1 else columns[0]
    return _bytes(pc.binary_join_element_wise(rows, _NOTHING, _LINE_BREAK))


class PredictionWriter:
    """Writes id columns, `prediction`, and on request a probability for each class.

    With `guard_formulas`, a cell that a spreadsheet would run gets an apostrophe in front, and `guarded` has an
    example of one. With `for_terminal`, control characters are replaced.
    """

    def __init__(
        self, model: Predictor, delimiter: str, *, probabilities: bool, guard_formulas: bool, for_terminal: bool
    ) -> None:
        self._model, self._probabilities = model, probabilities
        (self._delimiter,) = string_array([delimiter]).cast(pa.large_string())
        self._guard_formulas, self._for_terminal = guard_formulas, for_terminal
        self.guarded: str | None = None

    def chunks(self, parts: Iterable[Scored]) -> Iterator[bytes]:
        """The header and all rows, in UTF-8."""
        names = self._model.classes.names
        # An empty label is quoted, lest its row be taken for an empty line.
        labels = pc.replace_substring_regex(self._cells(string_array(names)), "^$", '""')
        own = ["prediction", *(f"probability_{name}" for name in names if self._probabilities)]
        started = False
        for part in parts:
            ids = self._model.id_columns(part.batch)
            columns = [self._cells(column[part.rows]) for column in ids.values()]
            columns.append(labels.take(number_array(self._model.predict(part.scores))))
            if self._probabilities:
                cells = as_text(number_array(self._model.probabilities(part.scores).T.astype(np.float32)))
                n_rows = len(part.scores)
                columns += [cells.slice(start, n_rows) for start in range(0, len(cells), n_rows)]
            if not started:
                started = True
                yield self._header([*column_names([*own, *ids])[len(own) :], *own])
            yield _lines(columns, self._delimiter)
        if not started:
            yield self._header(own)

    def _header(self, names: list[str]) -> bytes:
        cells = self._cells(string_array(names))
        return _lines([cells.slice(i, 1) for i in range(len(names))], self._delimiter)

    def _cells(self, column: pa.Array) -> pa.Array:
        cells = pc.coalesce(as_text(column).cast(pa.large_string()), _NOTHING)
        if self._guard_formulas and _holds_any(cells, b"-+=@"):
            risky = pc.match_substring_regex(cells, _FORMULA)
            if risky.true_count:
                risky = pc.and_not(risky, pc.match_substring_regex(cells, _HARMLESS))
            if risky.true_count:
                self.guarded = self.guarded or cells.filter(risky)[0].as_py()
                cells = pc.if_else(risky, pc.binary_join_element_wise(_APOSTROPHE, cells, _NOTHING), cells)
        if self._for_terminal:
            cells = pc.replace_substring_regex(cells, _CONTROLS, "\N{REPLACEMENT CHARACTER}")
        # Some spreadsheets split at semicolons and tabs too, and would run a formula that follows one.
        if _holds_any(cells, b'",;\t\r\n'):
            quoted = pc.binary_join_element_wise(_QUOTE, pc.replace_substring(cells, '"', '""'), _QUOTE, _NOTHING)
            cells = pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells)
        return cells
