"""Batches from tables in memory: pandas, Polars, Arrow, NumPy, lists and SciPy's sparse matrices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.files.batches import Batch, SparseBatch
from rosenblatt.training.examples import check_lengths
from rosenblatt.training.rows import as_rows, check_values

_BATCH_BYTES, _FEWEST_ROWS = 8 << 20, 500


@dataclass
class Frame:
    """A table in memory. One without names for its columns is matched by position."""

    table: pa.Table
    has_header: bool

    @classmethod
    def of(cls, X: Any, expected: Sequence[str] = ()) -> "Frame":
        """`expected` are a model's column names, which help to tell a row from a column."""
        if hasattr(X, "tocsr"):
            raise TypeError("X is a sparse matrix, which is already encoded. Use Perceptron for sparse input.")
        if hasattr(type(X), "collect"):
            raise TypeError(f"X is a {type(X).__name__}, whose rows are not computed yet. Pass X.collect().")
        if _is_pandas_row(X, expected):
            raise ValueError(
                "X is a Series that looks like one row of a table. Pass the row as a table, such as df.iloc[[0]], "
                "or as X.to_dict(). If it is a column, pass X.to_frame()."
            )
        if hasattr(X, "to_frame"):
            X = X.to_frame()
        if isinstance(X, dict):
            if X and all(isinstance(each, dict) for each in X.values()):  # Their keys would be read as the cells.
                raise TypeError('X is a dict of dicts. Pass pd.DataFrame(X), or df.to_dict("list") for df.to_dict().')
            # A dict may be one row, and Arrow would take a text for a column of its letters.
            columns = [[each] if isinstance(each, str) or not np.iterable(each) else each for each in X.values()]
            return cls._of_columns(columns, list(X))
        if hasattr(X, "iloc"):  # Arrow's own conversion refuses mixed cells and repeated names.
            return cls._of_columns([column for _, column in X.items()], list(X.columns))
        if isinstance(X, pa.ChunkedArray):  # It has the stream of a column, which is no table's.
            return cls(pa.table([X], ["column 1"]), has_header=False)
        if hasattr(X, "__arrow_c_stream__"):
            return cls(_streamed_table(X), has_header=True)
        if isinstance(X, list | tuple) and X and all(isinstance(row, dict) for row in X):
            names = list(dict.fromkeys(name for row in X for name in row))
            return cls._of_columns([[row.get(name) for row in X] for name in names], names)
        cells = X if np.ma.isMaskedArray(X) else np.asarray(X, object if isinstance(X, list | tuple) else None)
        if cells.ndim == 1 and any(isinstance(cell, str) for cell in cells):
            cells = cells[:, None]
        if cells.ndim != 2:
            raise ValueError(
                f"X must be a table or a list of texts, but its shape is {cells.shape}. Reshape your data with "
                "X.reshape(-1, 1) for a single feature or X.reshape(1, -1) for a single row."
            )
        if not cells.shape[1]:
            raise ValueError(f"X has 0 feature(s) (shape={cells.shape}) while a minimum of 1 is required.")
        return cls._of_columns(list(cells.T), range(cells.shape[1]))

    @classmethod
    def _of_columns(cls, columns: Sequence[Any], names: Sequence[Any]) -> "Frame":
        has_header = list(names) != list(range(len(names)))
        names = [str(name) if has_header else f"column {name + 1}" for name in names]
        return cls(pa.table(list(map(_as_array, columns)), names), has_header)

    def with_labels(self, name: str, spellings: Sequence[str], codes: np.ndarray, position: int) -> "Frame":
        labels = pa.DictionaryArray.from_arrays(codes.astype(np.int32), pa.array(spellings, pa.string()))
        return Frame(self.table.add_column(position, name, labels), self.has_header)

    def batches(self) -> Iterator[Batch]:
        table = self.table
        size = max(_BATCH_BYTES * len(table) // max(table.get_total_buffer_size(), 1), _FEWEST_ROWS)
        for first in range(0, len(table), size):
            start = first
            for columns in table.slice(first, size).combine_chunks().to_batches():  # Several, past 2 GB of text.
                yield Batch(columns, "X", self.has_header, lambda row, start=start: f"row {start + row}")  # type: ignore[misc]
                start += len(columns)


def _is_pandas_row(X: Any, expected: Sequence[str]) -> bool:
    """A row has column names for its index, and often its own number or date for a name."""
    if not (hasattr(type(X), "iloc") and X.ndim == 1 and X.index.inferred_type == "string"):
        return False
    return not isinstance(X.name, str | None) or (X.name not in expected and X.index.isin(expected).any())


def _streamed_table(X: Any) -> pa.Table:
    try:
        return pa.table(X)
    except pa.ArrowInvalid:
        if not hasattr(X, "get_columns"):
            raise
    # Arrow has no type for the 128-bit integers of Polars.
    arrays = [_as_array(each.to_list()) if "Int128" in str(each.dtype) else each.to_arrow() for each in X.get_columns()]
    return pa.table(arrays, X.columns)


def _dtype_kind(column: Any) -> str | None:
    return getattr(getattr(column, "dtype", None), "kind", None)


def _as_array(column: Any) -> pa.Array:
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    if _dtype_kind(column) == "c":
        raise ValueError("Complex data not supported.")
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError):
        array = pa.array(column, from_pandas=True)
        if _is_faithful(array, column):
            return array
    # Mixed cells, periods, intervals and NumPy's rarer types are read as a file's cells would be.
    return pa.array(["" if cell is None else str(cell).encode(errors="replace") for cell in column], pa.large_string())


def _is_faithful(array: pa.Array, column: Any) -> bool:
    """Among dates, Arrow makes 7 a day in 1970 and drops a time of day. One cell of bytes makes all text binary."""
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if isinstance(kind, pa.BaseExtensionType):
        return False
    has_objects = isinstance(column, list | tuple) or _dtype_kind(column) == "O"
    if not (has_objects and (pa.types.is_temporal(kind) or pa.types.is_binary(kind))):
        return True
    return len(set(map(type, compress(column, np.asarray(array.is_valid()))))) <= 1


def sparse_batch(X: Any, labels: np.ndarray | None = None) -> SparseBatch:
    """A matrix as svmlight rows: column j is index j."""
    rows = as_rows(X)
    check_values(rows)
    if isinstance(rows, np.ndarray):
        n_rows, width = rows.shape
        parts = np.arange(n_rows + 1) * width, np.tile(np.arange(width), n_rows), rows.ravel()
    else:
        X = X.tocsr()
        parts = X.indptr, X.indices, X.data
    indptr, indices, values = map(np.array, parts, (np.int64, np.int32, np.float32))
    labels = np.full(rows.shape[0], np.nan) if labels is None else labels.astype(np.float64)
    check_lengths(rows.shape[0], len(labels))
    return SparseBatch(labels, indptr, indices, values, rows.shape[1], "X")
