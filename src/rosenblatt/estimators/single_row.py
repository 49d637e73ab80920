"""One row in any of the forms that `learn_one` and `predict_one` take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.training.rows import Rows, SparseRows, unmasked
from rosenblatt.training.settings import LARGEST_STEP
from rosenblatt.training.sparse_formats import to_csr

FLOAT64 = np.dtype(np.float64)
_FLOATS = (FLOAT64, np.dtype(np.float32))
_INDICES = (np.dtype(np.int32), np.dtype(np.int64))
_CSR = (sparse.csr_array, sparse.csr_matrix)

# A dict becomes a dense row up to this many features, where that is no slower.
_MOST_DENSE_FEATURES = 1024


def only_row(X: Any) -> Rows | None:
    """The row of a one-row array or CSR matrix as the single-row kernels take it, or None for other input."""
    if type(X) is np.ndarray:
        is_row = X.ndim == 2 and len(X) == 1 and X.dtype.kind in "fiub"
        return np.ascontiguousarray(X[0], FLOAT64) if is_row else None
    if type(X) not in _CSR or len(X.indptr) != 2 or (shape := X.shape)[:-1] != (1,):
        return None
    data, indices, indptr = X.data.ravel(), X.indices.ravel(), X.indptr.ravel()
    if data.dtype.kind not in "fiub" or indices.dtype not in _INDICES or indptr.dtype not in _INDICES:
        return None
    return SparseRows(data if data.dtype in _FLOATS else data.astype(FLOAT64), indices, indptr, shape[1])


def only_item(values: Any) -> Any:
    """The item of a list or vector of one item, else None."""
    if type(values) is np.ndarray:
        return values.item() if values.shape == (1,) else None
    return values[0] if type(values) in (list, tuple) and len(values) == 1 else None


def is_usable_weight(weight: Any) -> bool:
    return isinstance(weight, float | int) and 0 < weight <= LARGEST_STEP


def as_one_row_matrix(x: Any, columns: Mapping[str, int], n_features: int | None) -> Any:
    """A dense or CSR matrix of one row. `columns` numbers the feature names, and `n_features` is None if unfitted."""
    if columns:
        x = by_name(x)
    if is_keyed(x):
        return _from_mapping(x, columns, n_features)
    X: Any = x if sparse.issparse(x) else unmasked(x)
    if X.ndim != 1 and (X.ndim != 2 or X.shape[0] != 1):
        raise ValueError(f"x must be a single row, but its shape is {X.shape}.")
    return X.reshape(1, -1) if isinstance(X, np.ndarray) else to_csr(X)


def is_keyed(x: Any) -> bool:
    """SciPy's DOK matrices are dicts too, but they have a shape, and their keys are not columns."""
    return type(x) is dict or (isinstance(x, Mapping) and not sparse.issparse(x))


def by_name(x: Any) -> Any:
    """A pandas Series or a one-row DataFrame as a dict, so that its order does not matter. Anything else as it is."""
    if not hasattr(x, "to_dict"):
        return x
    if hasattr(type(x), "columns"):
        return dict(zip(x.columns, np.asarray(x)[0], strict=True)) if len(x) == 1 else x
    return x.to_dict()


def _from_mapping(x: Mapping[Any, Any], columns: Mapping[str, int], n_features: int | None) -> Any:
    indices = [columns.get(key, key) for key in x] if columns else list(x)
    limit = np.iinfo(np.int32).max if n_features is None else n_features
    for index in indices:
        if not (isinstance(index, int | np.integer) and 0 <= index < limit):
            raise ValueError(
                f"x has the key {index!r}, which is neither a fitted feature name nor a column number below {limit}. "
                "The first row that a model learns must have all of its columns."
            )
    try:
        values = np.fromiter(x.values(), FLOAT64, len(indices))
    except (TypeError, ValueError) as error:
        raise ValueError(f"The values of x must be numbers: {error}.") from None
    width = n_features or max(indices, default=-1) + 1
    if width > _MOST_DENSE_FEATURES:
        return sparse.csr_array((values, indices, [0, len(indices)]), shape=(1, width))
    X = np.zeros((1, width))
    X[0][indices] = values
    return X
