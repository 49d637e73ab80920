"""Turning input into rows that the compiled loops can trust."""

import itertools
import threading
from typing import Any, NoReturn

import numpy as np

from rosenblatt.compiled.learning.checks import all_tame
from rosenblatt.compiled.learning.layout import LARGEST_VALUE, GramRows, Rows, SparseRows
from rosenblatt.training.sparse_formats import check_compressed, to_csr
from rosenblatt.training.threads import run_together, shares

MOST_ROWS = 2**32 - 1
_NATIVE_DTYPES = frozenset(map(np.dtype, [np.float64, np.float32, np.uint8]))
_VALUES_PER_SCAN = 1 << 22
_VALUES_PER_TILE = 1 << 17
_COLUMNS_PER_TILE = 128


def as_rows(X: Any, threads: int = 1, any_order: bool = False) -> Rows:
    """Rows from an array-like or a SciPy sparse matrix, uncopied if C-ordered or CSR float32 or float64.

    The values are not scanned here: scoring a row reveals NaN and infinity, and `check_values` finds them.
    With `any_order`, a Fortran-ordered array of those is left so too, which only `LinearModel` can score.
    """
    if isinstance(X, SparseRows | GramRows):
        return X
    if hasattr(X, "tocsr"):
        _check_shape(X.shape)
        X = to_csr(X)
        return sparse_rows(X.data, X.indices, X.indptr, X.shape[1], X.shape[0])
    given, X = X, unmasked(X)
    if X.dtype == object and hasattr(type(given), "isna"):  # pandas' NA refuses to become a float.
        X = np.where(given.isna(), np.nan, X)
    _check_shape(X.shape)
    dtype = _value_dtype(X.dtype)
    if any_order and X.flags.fnc and X.dtype == dtype:
        return _read_only(X.T, dtype).T
    if X.size > _VALUES_PER_TILE and not (X.flags.c_contiguous and X.dtype == dtype):
        X = _copy_in_tiles(X, dtype, threads)
    return _read_only(X, dtype)


def unmasked(X: Any) -> np.ndarray:
    """A plain array. A masked cell is missing, so it becomes NaN, where `np.asarray` would show what it hides."""
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        return np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    return np.asarray(X)


def _copy_in_tiles(X: np.ndarray, dtype: Any, threads: int) -> np.ndarray:
    """A C-ordered copy. NumPy's own walks whole rows, which for columns in memory misses the cache every time."""
    copy = np.empty(X.shape, dtype)
    width = min(X.shape[1], _COLUMNS_PER_TILE) if X.strides[0] < X.strides[1] else X.shape[1]
    height = max(_VALUES_PER_TILE // width, 1)

    def copy_share(share: range, cancelled: threading.Event) -> None:
        for top, left in itertools.product(share[::height], range(0, X.shape[1], width)):
            if not cancelled.is_set():
                tile = slice(top, min(top + height, share.stop)), slice(left, left + width)
                copy[tile] = X[tile]

    run_together(copy_share, shares(len(X), X.shape[1], threads))
    return copy


def sparse_rows(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, n_features: int, n_rows: int | None = None
) -> SparseRows:
    """CSR rows, after checking that every index is in range."""
    check_compressed(indices, indptr, data.size, (indptr.size - 1 if n_rows is None else n_rows, n_features))
    stored = int(indptr[-1])
    return SparseRows(
        _read_only(data.ravel()[:stored], np.float32 if data.dtype == np.float32 else _float64_for(data.dtype)),
        _read_only(indices.ravel()[:stored], np.int32 if indices.dtype == np.int32 else np.int64),
        _read_only(indptr, np.int32 if indptr.dtype == np.int32 else np.int64),
        int(n_features),
    )


def as_float_matrix(rows: Rows, sparse_type: str = "csr_array") -> Any:
    """Rows as a float64 array, or as a SciPy matrix of their own with no repeated indices."""
    if not isinstance(rows, SparseRows):
        return np.asarray(rows, np.float64)
    from scipy import sparse  # Slow to import, and dense rows never need it.

    matrix = getattr(sparse, sparse_type)(rows[:3], rows.shape, np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix


def check_values(rows: Rows) -> None:
    """Raise a ValueError with the row and column of the first NaN, infinity or too large value."""
    values = stored_values(rows).reshape(-1)
    for start in range(0, len(values), _VALUES_PER_SCAN):
        part = values[start : start + _VALUES_PER_SCAN]
        if all_tame(part):
            continue
        position = int(np.argmin(np.abs(part, dtype=np.float64) <= LARGEST_VALUE))
        value = part[position]
        place = "at row {}, column {}".format(*_place(rows, start + position))
        if np.isnan(value):
            raise ValueError(f"Input X contains NaN {place}. Fill in or drop the missing values.")
        if np.isinf(value):
            raise ValueError(f"Input X contains infinity {place}.")
        raise ValueError(
            f"Input X contains {value:g} {place}, and scores overflow with values past {LARGEST_VALUE:g}. "
            "Scale the data, for example with StandardScaler or MaxAbsScaler."
        )


def explain_overflow(rows: Rows) -> NoReturn:
    """Raise the ValueError for a score or weight that is not finite."""
    check_values(rows)
    raise ValueError("The scores overflowed. Scale the data, or use a smaller eta0 or smaller weights.")


def stored_values(rows: Rows) -> np.ndarray:
    if isinstance(rows, SparseRows):
        return rows.data
    return rows.matrix if isinstance(rows, GramRows) else rows


def mean_squared_norm(rows: Rows, chosen: np.ndarray) -> float:
    """The mean squared length of the chosen rows."""
    if isinstance(rows, GramRows):
        return float(rows.matrix[chosen, chosen].mean())
    if isinstance(rows, SparseRows):
        starts = rows.indptr[chosen].astype(np.int64)
        lengths = rows.indptr[chosen + 1] - starts
        owners = np.repeat(np.arange(len(chosen)), lengths)
        stored = np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]
        cells, values = owners * rows.n_features + rows.indices[stored], rows.data[stored]
        if (cells[1:] <= cells[:-1]).any():  # Repeated indices add up before they are squared.
            values = np.bincount(np.unique(cells, return_inverse=True)[1], values)
        return _sum_of_squares(values) / len(chosen)
    size = max(_VALUES_PER_TILE // max(rows.shape[1], 1), 1)  # Wide rows are not all copied at once.
    parts = (rows[chosen[start : start + size]].reshape(-1) for start in range(0, len(chosen), size))
    return sum(map(_sum_of_squares, parts)) / len(chosen)


def _sum_of_squares(values: np.ndarray) -> float:
    return float(np.einsum("i,i->", values, values, dtype=np.float64))


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have two dimensions, rows and features, but its shape is {shape}. Reshape your data "
            "with X.reshape(-1, 1) for a single feature or X.reshape(1, -1) for a single row."
        )
    if shape[0] > MOST_ROWS:
        raise ValueError(f"X has {shape[0]:,} rows, and one array may have {MOST_ROWS:,}. Use partial_fit.")


def _float64_for(dtype: np.dtype) -> type:
    if dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, but its dtype is {dtype}.")
    return np.float64


def _value_dtype(dtype: np.dtype) -> Any:
    """The narrowest dtype that the loops read and that holds the values exactly."""
    if dtype in _NATIVE_DTYPES:
        return dtype
    if dtype.kind == "b":
        return np.uint8
    return np.float32 if dtype.kind in "iuf" and np.can_cast(dtype, np.float32) else _float64_for(dtype)


def _read_only(array: np.ndarray, dtype: Any) -> np.ndarray:
    """Numba compiles anew for writable arrays, so all input is passed as a read-only, C-ordered view."""
    view = np.asarray(array, dtype=dtype, order="C").view()
    if not view.flags.aligned:
        view = view.copy()
    view.flags.writeable = False
    return view


def _place(rows: Rows, position: int) -> tuple[int, int]:
    """The row and column of a stored value."""
    if isinstance(rows, SparseRows):
        return int(np.searchsorted(rows.indptr, position, side="right")) - 1, int(rows.indices[position])
    return divmod(position, rows.shape[1])
