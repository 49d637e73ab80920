"""From batches to `Parsed` rows: the part that tables and svmlight share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from rosenblatt.files.batches import Batch, InputError, SparseBatch
from rosenblatt.tables.labels import spell_number
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.schema import Schema, TableOptions
from rosenblatt.tables.statistics import Statistics

if TYPE_CHECKING:
    from rosenblatt.tables.table_parser import TableParser

AnyBatch = Batch | SparseBatch
Find = Callable[[np.ndarray], np.ndarray]
Purpose = Literal["learn", "evaluate", "predict"]


def survey(batches: Iterable[AnyBatch], options: TableOptions) -> tuple[Schema, Iterator[AnyBatch]]:
    """Decide the schema from the first rows. Return it, and all the batches, the first ones included."""
    rest = filter(len, batches)
    first = next(rest, None)
    if first is None:
        raise InputError("there are no rows to learn from")
    if isinstance(first, SparseBatch):
        if options.target is not None or options.roles:
            raise InputError(f"{first.origin} is svmlight, which has no columns to choose as target or give roles")
        return Schema(), itertools.chain([first], rest)

    from rosenblatt.tables.roles import decide_roles  # It loads pyarrow.

    head, tables = [first], map(_as_table, rest)
    return decide_roles(head, tables, options), itertools.chain(iter(head), tables)


def _as_table(batch: AnyBatch) -> Batch:
    if isinstance(batch, SparseBatch):
        raise InputError(f"{batch.origin} is svmlight, but the model is for a table with columns")
    return batch


class Parser:
    """Parses the batches of one job, and gathers their `statistics`.

    To "learn", rows without a label are left out and all statistics are gathered. To "evaluate" or "predict",
    every row is kept and only notes are gathered. To "predict", labels are not read. Columns in `optional`
    may be absent. Of `options`, only the spelling of numbers and dates counts here. Given a model's `find`,
    the categories that it does not know are noted.
    """

    def __init__(
        self,
        schema: Schema,
        purpose: Purpose,
        options: TableOptions | None = None,
        optional: Collection[int] = (),
        find: Find | None = None,
    ) -> None:
        self.statistics = Statistics(schema)
        self._purpose = purpose
        self._table: TableParser | None = None
        if not schema.is_sparse:
            from rosenblatt.tables.table_parser import TableParser  # It loads pyarrow.

            self._table = TableParser(self.statistics, purpose, options or TableOptions(), optional, find)

    @property
    def turned(self) -> set[int]:
        """The columns whose numbers or dates proved to be spelt otherwise than the schema says."""
        if self._table is None:
            return set()
        european = self._table.european
        return {i for i, column in enumerate(self.statistics.schema.columns) if column.european != european[i]}

    def parse(self, batch: AnyBatch) -> Parsed:
        if self._table is None:
            parsed, names = self._parse_sparse(batch), None
        else:
            parsed, names = self._table.parse(_as_table(batch))
        if self._purpose == "learn":
            if not parsed.labels.all():
                if names is not None:
                    names = names._replace(spans=names.spans[np.repeat(parsed.labels != 0, np.diff(parsed.indptr))])
                parsed = parsed.take(np.flatnonzero(parsed.labels))
            self.statistics.add(parsed, names)
        return parsed

    def parse_all(self, batches: Iterable[AnyBatch], source: object = None) -> Iterator[Parsed]:
        """Parse each batch. If `source` is the reader behind them, it is told which columns are plain numbers."""
        for batch in filter(len, batches):
            yield self.parse(batch)
            if self._table is not None and hasattr(source, "expect_numbers"):
                source.expect_numbers(self._table.plain_numbers)

    def _parse_sparse(self, batch: AnyBatch) -> Parsed:
        if not isinstance(batch, SparseBatch):
            raise InputError(f"{batch.origin} is a table with columns, but the model is for svmlight rows")
        labels = np.zeros(len(batch), np.uint64)
        if self._purpose != "predict":
            values, choices = np.unique(batch.labels, return_inverse=True)
            spelt = [spell_number(value) if value == value else None for value in values.tolist()]
            labels = self.statistics.labels.add(spelt, choices)
        return Parsed(np.empty((0, len(batch))), batch.indptr, batch.indices, batch.values, labels)
