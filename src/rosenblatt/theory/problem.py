"""A two-class data set as the mathematics sees it: real rows x_i, and signs y_i of -1 or +1."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rosenblatt.training.examples import check_lengths
from rosenblatt.training.labels import as_labels, encode_labels
from rosenblatt.training.rows import as_float_matrix, as_rows, check_values, stored_values

_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True, eq=False)
class Problem:
    """`X` is a float64 array or a canonical CSR array. `rounded` says that making it so changed a number."""

    X: Any
    signs: np.ndarray
    classes: np.ndarray
    rounded: bool = False


def as_problem(X: Any, y: Any) -> Problem:
    """Check data with one or two classes. The class that sorts last is the positive one."""
    matrix = as_matrix(X)
    classes, numbers = number_classes(y, matrix.shape[0])
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:5].tolist())) + (", ..." if len(classes) > 5 else "")
        raise ValueError(
            f"A hyperplane splits two classes, but y has {len(classes):,}: {shown}. "
            "Keep two of them, or set one against the rest with y == label."
        )
    signs = 2.0 * numbers - 1
    if len(classes) == 1 and not (isinstance(label := classes.tolist()[0], Real) and label <= 0):
        signs = -signs
    return Problem(matrix, signs, classes, any(map(_is_rounded, _parts_as_given(X))))


def as_matrix(X: Any) -> Any:
    """Check that X holds finite numbers, and return it as a float64 array or a canonical CSR array."""
    rows = as_rows(X)
    if 0 in rows.shape:
        raise ValueError(f"X needs at least one row and one feature, but its shape is {rows.shape}.")
    if not np.isfinite(stored_values(rows)).all():
        check_values(rows)
    return as_float_matrix(rows)


def column_names(X: Any) -> list[str] | None:
    """Return the column names of a pandas, Polars or Arrow table, if they are all text."""
    names = list(getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", []))
    return names if names and all(isinstance(name, str) for name in names) else None


def check_columns(X: Any, expected: list[str] | None) -> None:
    """Refuse a table with other columns than a trace's, since weights meet columns by position."""
    names = column_names(X)
    if names and expected and names != expected:
        raise ValueError(f"X has the columns {names}, but the trace was made on {expected}.")


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def number_classes(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each row's position among them."""
    labels = as_labels(np.asarray(y)[:, 0] if np.shape(y)[1:] == (1,) else y)
    check_lengths(n_rows, len(labels))
    # An estimator takes fractions for a quantity, but here 0.5 and 1.5 are two labels like any others.
    if labels.dtype.kind == "f" and np.isfinite(labels).all():
        return np.unique(labels, return_inverse=True)
    return encode_labels(labels)


def _parts_as_given(X: Any) -> Iterable[Any]:
    """Split X into arrays that keep its numbers. One array of integers and floats would round the integers."""
    kind = type(X)
    if hasattr(kind, "tocsr"):
        return [X.tocsr().data]
    if hasattr(kind, "iloc"):
        return (column for _, column in X.items())
    if hasattr(kind, "iter_columns"):
        return X.iter_columns()
    if hasattr(kind, "column_names"):
        return X.columns
    return [np.array(X, object) if isinstance(X, list | tuple) else X]


def _is_rounded(part: Any) -> bool:
    given = np.asarray(part)
    if given.dtype.kind in "iu" and given.dtype.itemsize == 8:
        given = given[(given > _LARGEST_EXACT_INTEGER) | (given < -_LARGEST_EXACT_INTEGER)].astype(object)
    elif given.dtype.kind != "O" and given.dtype.itemsize <= 8:
        return False
    return bool((given != given.astype(np.float64).astype(given.dtype)).any())
