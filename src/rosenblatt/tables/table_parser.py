"""From a batch of Arrow columns to `Parsed` rows."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from rosenblatt.compiled.features.tokens import CATEGORY, PRESENT_CATEGORY, WORDS
from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.missing import MISSING_NUMBER
from rosenblatt.files.wording import listed
from rosenblatt.tables import tokens
from rosenblatt.tables.calendar import date_parts
from rosenblatt.tables.cells import Cells, distinct_cells, holds_dates, holds_numbers, index_of, typed_numbers
from rosenblatt.tables.doubts import find_doubt
from rosenblatt.tables.keys import Names
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.readings import Readings, are_dotted
from rosenblatt.tables.schema import FEATURE_ROLES, Role, TableOptions, find_column
from rosenblatt.tables.statistics import Remark, Statistics
from rosenblatt.tables.units import without_unit

if TYPE_CHECKING:
    from rosenblatt.tables.parser import Find, Purpose

_SPELLING_FLAGS = {
    Role.NUMBER: "--decimal-comma or --decimal-point (in Python, decimal_comma)",
    Role.DATE: "--day-first or --month-first (in Python, day_first)",
}


class TableParser:
    def __init__(
        self,
        statistics: Statistics,
        purpose: Purpose,
        options: TableOptions,
        optional: Collection[int],
        find: Find | None,
    ) -> None:
        self._statistics, self._schema, self._purpose = statistics, statistics.schema, purpose
        self._columns = {role: np.array(self._schema.having(role), np.int64) for role in Role}
        self._given = {Role.NUMBER: options.decimal_comma, Role.DATE: options.day_first}
        needed = FEATURE_ROLES if purpose == "predict" else (*FEATURE_ROLES, Role.TARGET)
        self._needed = sorted(set(self._schema.having(*needed)).difference(optional))
        self._target, self._find = options.target, find
        # An id is written beside its prediction as it was spelt, so the reader must not make a number of it.
        self._as_written = np.isin(np.arange(len(self._schema.columns)), list(optional) if purpose == "predict" else [])
        self.european = np.array([column.european for column in self._schema.columns])
        self._guessed = np.array([column.guessed for column in self._schema.columns])
        self._layout: tuple[pa.Schema, bool] | None = None
        self.plain_numbers: list[str] = []
        """The last batch's number columns that a reader may convert itself."""

    def parse(self, batch: Batch) -> tuple[Parsed, Names]:
        is_first = self._layout is None
        self._match(batch)
        present, blank = batch.columns.columns, pa.nulls(len(batch))
        arrays = [blank if at is None else present[at] for at in self._positions]
        try:
            if is_first:
                self._remark_doubts(batch, arrays)
            numbers, strays = self._read(Role.NUMBER, batch, arrays)
            if len(self._columns[Role.DATE]):
                numbers = np.concatenate([numbers, date_parts(self._read(Role.DATE, batch, arrays)[0])])
            split = self._split(arrays, strays)
            if self._find and len(self._columns[Role.CATEGORY]):
                self._remark_unseen(batch, split, self._find)
            labels = np.zeros(len(batch), np.uint64)
            if self._purpose != "predict":
                labels = self._statistics.labels.add(*distinct_cells(arrays[self._columns[Role.TARGET][0]]))
        except pa.ArrowException as error:
            raise InputError(f"{batch.origin} has a column of a type that does not fit its role: {error}") from error
        return Parsed(numbers, split.indptr, split.keys, split.values, labels), split.names

    def _match(self, batch: Batch) -> None:
        layout = batch.columns.schema, batch.has_header
        if layout == self._layout:
            return
        names, types = layout[0].names, layout[0].types
        positions = self._find_columns(names, batch)
        if absent := [self._schema.columns[i].name for i in self._needed if positions[i] is None]:
            advice = ". If the target has another name here, give --target" if absent == [self._schema.target] else ""
            raise InputError(f"{batch.origin} lacks the column {listed(absent)}; it has {listed(list(names))}{advice}")
        self._layout, self._positions = layout, positions
        self._names = np.array([None if at is None else names[at] for at in positions], object)
        kinds = [pa.null() if at is None else types[at] for at in positions]
        self._typed = {
            Role.NUMBER: np.array([holds_numbers(kinds[i]) for i in self._columns[Role.NUMBER]], bool),
            Role.DATE: np.array([holds_dates(kinds[i]) for i in self._columns[Role.DATE]], bool),
        }

    def _find_columns(self, names: list[str], batch: Batch) -> list[int | None]:
        """A model's target may have another name or place in a later file, which `options.target` then gives."""
        (target,) = self._columns[Role.TARGET]
        positions = self._schema.match(names, batch.has_header, batch.origin)
        if self._target is None or (self._purpose == "learn" and positions[target] is not None):
            return positions
        chosen = find_column(self._target, names)
        others = self._schema.match(names[:chosen] + names[chosen + 1 :], batch.has_header, batch.origin)
        positions = [None if at is None else at + (at >= chosen) for at in others]
        positions[target] = chosen
        return positions

    def _read(self, role: Role, batch: Batch, arrays: list[pa.Array]) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """The values of the number or date columns, and for each column with stray words, their rows."""
        columns, typed = self._columns[role], self._typed[role]
        strays: dict[int, np.ndarray] = {}
        if not typed.any():
            values = np.empty((len(columns), len(batch)))
        else:
            values = typed_numbers([arrays[i] for i in columns[typed]])
            if (infinite := np.isinf(values)).any():
                self._remark("unreadable cells", columns[typed], infinite, batch, arrays)
                values[infinite] = np.nan
            if not typed.all():
                values, found = np.empty((len(columns), len(batch))), values
                values[typed] = found
        if not typed.all():
            written = columns[~typed]
            cells = Cells.of([without_unit(arrays[i], self._schema.columns[i].unit) for i in written])
            readings = Readings.of_numbers(cells) if role == Role.NUMBER else Readings.of_dates(cells)
            values[~typed] = readings.choose(self._spelling(role, written, cells, readings, batch, arrays))
            unreadable = readings.unreadable() & (cells.ends > cells.starts)
            self._remark("unreadable cells", written, unreadable, batch, arrays)
            unreadable[unreadable] = index_of(MISSING_NUMBER).find(cells.where(unreadable).keys()) < 0
            strays = {written[j]: unreadable[j] for j in np.flatnonzero(unreadable.any(axis=1))}
            if role == Role.NUMBER:
                plain = columns[~(self.european | self._as_written)[columns]]
                self.plain_numbers = [name for name in self._names[plain] if name]
        return values, strays

    def _spelling(
        self, role: Role, columns: np.ndarray, cells: Cells, readings: Readings, batch: Batch, arrays: list[pa.Array]
    ) -> np.ndarray:
        """Whether each column is European here. A file need not be spelt as the training table was."""
        if (given := self._given[role]) is not None:
            self.european[columns] = given
            return self.european[columns]
        kind, leaning = f"ambiguous {role}", readings.leaning()
        if role == Role.DATE:
            doubtful = readings.ambiguous() & (self._guessed & ~self.european)[columns, None]
            if doubtful.any():
                leaning = np.where(leaning, leaning, (doubtful & are_dotted(cells)).sum(axis=1))
        # In a file spelt otherwise, the columns that show it speak for those that do not.
        turned = (leaning != 0) & ((leaning > 0) != self.european[columns])
        if turned.any() and (leaning >= 0).all() != (leaning <= 0).all():
            leaning = np.full(len(columns), leaning.sum())
        for j in np.flatnonzero(leaning):
            column, european = int(columns[j]), leaning[j] > 0
            guess = self._statistics.remarks.pop((kind, column), None)
            if guess and european != self.european[column]:
                raise InputError(
                    f"{guess.place}: {guess.value!r} in column {self._schema.columns[column].name!r} can be read "
                    f"two ways, and rows from {batch.place(0)} on show that it was read wrongly. "
                    f"Give {_SPELLING_FLAGS[role]}"
                )
            self.european[column], self._guessed[column] = european, False
        self._remark(kind, columns, readings.ambiguous() & self._guessed[columns, None], batch, arrays)
        return self.european[columns]

    def _remark(self, kind: str, columns: np.ndarray, cells: np.ndarray, batch: Batch, arrays: list[pa.Array]) -> None:
        for j in np.flatnonzero(cells.any(axis=1)):
            column, row, count = int(columns[j]), int(cells[j].argmax()), int(cells[j].sum())
            if earlier := self._statistics.remarks.get((kind, column)):
                earlier.count += count
            else:
                value = Cells.of([arrays[column].slice(row, 1)]).text(0, 0)[:40]
                self._statistics.remark(kind, column, Remark(count, value, batch.place(row)))

    def _remark_doubts(self, batch: Batch, arrays: list[pa.Array]) -> None:
        unread = (Role.CATEGORY, Role.TEXT, Role.ID) if self._purpose == "learn" else ()
        for column in self._schema.having(Role.DATE, *unread):
            if doubt := find_doubt(arrays[column], self._schema.columns[column].role):
                kind, cell = doubt
                self._statistics.remark(kind, column, Remark(1, cell[:40], batch.origin))

    def _remark_unseen(self, batch: Batch, split: tokens.Tokens, find: Find) -> None:
        unseen = np.flatnonzero(find(split.keys) < 0)
        starts, ends, columns = split.names.spans[unseen].T
        chosen = (ends > starts) & np.isin(columns, self._columns[Role.CATEGORY])
        found, firsts, counts = np.unique(columns[chosen], return_index=True, return_counts=True)
        for column, token, count in zip(found.tolist(), unseen[chosen][firsts], counts.tolist(), strict=True):
            place = batch.place(int(np.searchsorted(split.indptr, token, "right")) - 1)
            self._statistics.remark("unseen categories", column, Remark(count, split.names.spelling(token)[:40], place))

    def _split(self, arrays: list[pa.Array], strays: dict[int, np.ndarray]) -> tokens.Tokens:
        """Stray words among numbers are kept as categories, in case the first rows misled about the column."""
        modes = dict.fromkeys(self._columns[Role.CATEGORY], CATEGORY) | dict.fromkeys(self._columns[Role.TEXT], WORDS)
        modes |= dict.fromkeys(strays, PRESENT_CATEGORY)
        if not modes:
            return tokens.Tokens.none(len(arrays[0]))
        cells = Cells.of([arrays[i] for i in modes], suffix=tokens.SHAPES)
        for j, rows in enumerate(strays.values(), start=len(modes) - len(strays)):
            np.copyto(cells.ends[j], cells.starts[j], where=~rows)
        return tokens.split(cells, np.array(list(modes), np.int64), np.array(list(modes.values()), np.int64))
