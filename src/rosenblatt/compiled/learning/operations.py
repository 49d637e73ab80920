"""What the loops do with rows, for every kind of row and layout of weights.

Each function here is given the types of its arguments and picks the code to compile.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from rosenblatt.compiled.jit import by_type, helper
from rosenblatt.compiled.learning import dense, sparse
from rosenblatt.compiled.learning.layout import BLOCK_ROWS, GramRows, SparseRows
from rosenblatt.compiled.learning.simd import item, prefetch, put

# Rows are fetched this far ahead: enough to cover the memory's latency, and little enough to stay in L1.
_BYTES_AHEAD = 6144
_NONZEROS_AHEAD = 512
_MOST_ROWS_AHEAD = 24
_LEAST_SPARSE_ROWS_AHEAD = 8


def is_sparse(rows: Any) -> bool:
    return getattr(rows, "instance_class", None) is SparseRows


def _is_gram(rows: Any) -> bool:
    return getattr(rows, "instance_class", None) is GramRows


@helper
def row_at(order: np.ndarray, position: int) -> int:
    """The row visited at a position, or the last one when looking ahead past the end."""
    return np.int64(item(order, min(position, order.size - 1)))  # type: ignore[return-value]


@helper
def _four_rows_at(order: np.ndarray, first: int) -> dense.FourRows:
    return row_at(order, first), row_at(order, first + 1), row_at(order, first + 2), row_at(order, first + 3)


@intrinsic
def matrix_of(typing_context: Any, rows: Any) -> Any:
    """The array behind dense or Gram rows. Without reference counts, a helper may not return a tuple's array."""
    if _is_gram(rows):
        return rows[0](rows), lambda context, builder, signature, args: builder.extract_value(args[0], 0)
    return rows(rows), lambda context, builder, signature, args: args[0]


@by_type
def block_rows(rows: Any, weights: Any) -> Any:
    """How many rows `score_block` scores."""
    count = 1 if is_sparse(rows) or weights.ndim == 1 else BLOCK_ROWS
    return lambda rows, weights: count


@by_type
def rows_ahead(rows: Any) -> Any:
    """How many visits ahead to prefetch."""

    def sparse_ahead(rows: Any) -> int:
        count = _NONZEROS_AHEAD * rows.indptr.size // (1 + rows.data.size)
        return max(min(count, _MOST_ROWS_AHEAD), _LEAST_SPARSE_ROWS_AHEAD)

    def dense_ahead(rows: Any) -> int:
        return min(1 + _BYTES_AHEAD // (1 + matrix_of(rows).strides[0]), _MOST_ROWS_AHEAD)

    return sparse_ahead if is_sparse(rows) else dense_ahead


@by_type
def score_block(rows: Any, order: Any, first: Any, ahead: Any, weights: Any, scores: Any) -> Any:
    """Set `scores[r, unit]` to the product of the unit's weights and row `order[first + r]`."""

    def dense_one(rows: Any, order: Any, first: Any, ahead: Any, weights: Any, scores: Any) -> None:
        soon, later = row_at(order, first + (ahead + 1) // 2), row_at(order, first + ahead)
        put(scores, 0, dense.dot(matrix_of(rows), item(order, first), weights, 0, soon, later))

    def dense_many(rows: Any, order: Any, first: Any, ahead: Any, weights: Any, scores: Any) -> None:
        upcoming = _four_rows_at(order, first + max(ahead, BLOCK_ROWS))
        dense.score_four(matrix_of(rows), _four_rows_at(order, first), weights, scores, upcoming)

    def sparse_any(rows: Any, order: Any, first: Any, ahead: Any, weights: Any, scores: Any) -> None:
        prefetch(rows.indptr, row_at(order, first + 2 * ahead))
        i, soon, later = row_at(order, first), row_at(order, first + ahead // 2), row_at(order, first + ahead)
        if weights.ndim == 1:
            put(scores, 0, sparse.dot(rows, i, weights, 0, 1, soon, later))
        else:
            sparse.score_all(rows, i, weights, scores, later)

    return sparse_any if is_sparse(rows) else dense_one if weights.ndim == 1 else dense_many


@by_type
def rescore_block(rows: Any, order: Any, first: Any, weights: Any, scores: Any, unit: Any) -> Any:
    """Bring one unit's scores for the later rows of a block up to date."""
    if is_sparse(rows) or weights.ndim == 1:
        return lambda rows, order, first, weights, scores, unit: None
    return lambda rows, order, first, weights, scores, unit: dense.rescore_four(
        matrix_of(rows), _four_rows_at(order, first), weights, scores, unit
    )


@by_type
def add_to(rows: Any, i: Any, weights: Any, unit: Any, step: Any) -> Any:
    """Add `step` times row i to one unit's weights."""
    many = weights.ndim == 2

    def add_sparse(rows: Any, i: Any, weights: Any, unit: Any, step: Any) -> None:
        sparse.add_to(rows, i, weights, unit, weights.shape[-1] if many else 1, step)

    def add_dense(rows: Any, i: Any, weights: Any, unit: Any, step: Any) -> None:
        dense.add_to(rows, i, weights, unit * weights.shape[-1], step)

    def add_gram(rows: Any, i: Any, weights: Any, unit: Any, step: Any) -> None:
        place = unit * weights.shape[-1] + i
        put(weights, place, item(weights, place) + step)

    return add_sparse if is_sparse(rows) else add_gram if _is_gram(rows) else add_dense
