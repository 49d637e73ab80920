"""A file's rows as the numbers that it holds, with no scaling or encoding."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.files.batches import Batch, InputError
from rosenblatt.files.wording import counted, excerpt, listed
from rosenblatt.tables.labels import Classes
from rosenblatt.tables.notes import Note
from rosenblatt.tables.parsed import Parsed
from rosenblatt.tables.parser import AnyBatch, Parser, survey
from rosenblatt.tables.schema import Role, Schema, TableOptions, find_column
from rosenblatt.tables.statistics import Statistics

_MOST_DENSE_CELLS = 1 << 22


class Points(NamedTuple):
    """`X` is an array, or a CSR array for large svmlight. `codes` are positions in `classes`."""

    X: Any
    codes: np.ndarray
    classes: Classes
    names: list[str]
    notes: list[Note]

    @property
    def y(self) -> np.ndarray:
        return self.classes.values()[self.codes]

    def against_the_rest(self, label: str) -> Points:
        """The same points in the classes 1, for this label, and -1."""
        (code,) = self.classes.codes_of([label])
        if code < 0:
            raise InputError(f"there is no label {excerpt(label)}, only {listed(self.classes.names)}")
        told = Note("positive class", f"Class 1 is {excerpt(self.classes.names[code])}, and class -1 is the rest.")
        codes, classes = (self.codes == code).astype(np.int64), Classes(["-1", "1"], verbatim=False)
        return self._replace(codes=codes, classes=classes, notes=[*self.notes, told])


def require_numbers(statistics: Statistics, batch: AnyBatch, parsed: Parsed, advice: str) -> None:
    """Refuse the first cell of a number column that holds no number. The `statistics` are the parser's."""
    schema, gaps = statistics.schema, np.isnan(parsed.numbers)
    if gaps.any():
        row, number = np.argwhere(gaps.T)[0].tolist()
        column, place = schema.having(Role.NUMBER)[number], batch.place(row)
        unread = statistics.remarks.get(("unreadable cells", column))
        cell = f"{excerpt(unread.value)}, which is " if unread and unread.place == place else ""
        raise InputError(f"{place}: the column {excerpt(schema.names[column])} holds {cell}no number. {advice}")


def sparse_matrix(parsed: Parsed, columns: np.ndarray, width: int) -> Any:
    """svmlight rows as a float64 matrix, with each value in its one of `columns`."""
    # The shortest decimal that gives a float32 is what the file said: 0.1, and not 0.10000000149.
    distinct, which = np.unique(parsed.values, return_inverse=True)
    values = distinct.astype(str).astype(np.float64)[which]
    if parsed.n_rows * width > _MOST_DENSE_CELLS:
        from scipy import sparse

        return sparse.csr_array((values, columns, parsed.indptr), (parsed.n_rows, width))
    matrix = np.zeros((parsed.n_rows, width))
    np.add.at(matrix, (np.repeat(np.arange(parsed.n_rows), np.diff(parsed.indptr)), columns), values)
    return matrix


def read_points(batches: Iterable[AnyBatch], options: TableOptions, *, lenient: bool = False) -> Points:
    """Read all rows that have a label.

    A cell that is no number is refused, since a proof about part of the data would mislead. With `lenient`,
    columns of other things and rows with gaps are left out.
    """
    guessed, batches = survey(batches, options)
    schema = _as_numbers(guessed, options, lenient)
    if not (schema.is_sparse or schema.having(Role.NUMBER)):
        advice = ". To draw other columns, train a model and give --model" if lenient else ""
        raise InputError(f"there is no column of numbers beside the target {schema.target!r}{advice}")
    parser, parts = Parser(schema, "evaluate", replace(options, target=None)), []
    for batch in batches:
        parts.append(parser.parse(batch))
        if isinstance(batch, Batch) and not lenient:
            advice = "Put a number there, or leave the column out with --role COLUMN=ignored."
            require_numbers(parser.statistics, batch, parts[-1], advice)
    parsed, labels = Parsed.concatenate(parts), parser.statistics.labels
    complete = ~np.isnan(parsed.numbers).any(axis=0)
    parsed = parsed.take(np.flatnonzero(complete & (parsed.labels != 0)))
    if not parsed.n_rows:
        raise InputError("there is no row with a label and all of its numbers")
    if not options.force_classes:
        labels.check("the target" if schema.is_sparse else f"the target {schema.target!r}")

    notes = [note for note in parser.statistics.notes() if note.kind != "unreadable cells"]
    if unused := [schema.names[i] for i in schema.having(Role.IGNORED)]:
        notes.append(Note("ignored", f"Left out, as no measurements: {listed(unused)}."))
    if not complete.all():
        notes.append(Note("gaps", f"Left out {counted(int((~complete).sum()), 'row')} with a missing number."))
    if schema.is_sparse:
        indices, columns = np.unique(parsed.keys, return_inverse=True)
        X, names = sparse_matrix(parsed, columns, len(indices)), [f"feature {index}" for index in indices.tolist()]
    else:
        X, names = np.ascontiguousarray(parsed.numbers.T), [schema.names[i] for i in schema.having(Role.NUMBER)]
    classes = Classes(list(labels.counts()), verbatim=False)
    return Points(X, classes.codes(parsed.labels), classes, names, notes)


def _as_numbers(schema: Schema, options: TableOptions, lenient: bool) -> Schema:
    """Every column is a number but the target and those that plainly are no measurements."""
    if schema.is_sparse:
        return schema
    from rosenblatt.tables.roles import is_named_like_id  # It loads pyarrow.

    chosen = {find_column(column, schema.names) for column in options.roles}

    def role_of(i: int) -> Role:
        name, role = schema.names[i], schema.columns[i].role
        if role in (Role.TARGET, Role.NUMBER):
            return role
        # A feature that happens to count 1, 2, 3 is still a feature here.
        is_row_name = is_named_like_id(name) or (schema.has_header and name == f"column {i + 1}")
        left_out = i in chosen or role == Role.IGNORED or (is_row_name if role == Role.ID else lenient)
        return Role.IGNORED if left_out else Role.NUMBER

    return replace(schema, columns=tuple(replace(column, role=role_of(i)) for i, column in enumerate(schema.columns)))
