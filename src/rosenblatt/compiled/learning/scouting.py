"""A second thread's share of a sequential epoch: reading rows into the shared cache before they are visited.

One core can wait on only so many loads at once, and that is what bounds an epoch over large data. The scout
changes nothing and is never waited for, so it can only change the speed.
"""

from typing import Any

import numpy as np

from rosenblatt.compiled.jit import by_type, helper, kernel
from rosenblatt.compiled.learning import sparse
from rosenblatt.compiled.learning.layout import POSITION, STRIDE, WANTED, Rows
from rosenblatt.compiled.learning.operations import is_sparse, matrix_of, row_at
from rosenblatt.compiled.learning.simd import item, items_per_line, prefetch, shared_item

# The scout stays this many of the learner's strides ahead. When it falls behind, it skips rows.
_LEAST_LEAD, _MOST_LEAD = 4, 12
_MOST_IDLE_LOOKS = 100_000


@helper
def _read(array: np.ndarray, start: int, stop: int, upcoming: int) -> int:
    """Load each cache line of a span. The count that it returns keeps the loads from being optimised away."""
    nonzero, k = 0, start
    while k < stop + items_per_line(array) - 1 and start < stop:
        prefetch(array, upcoming + k - start)
        nonzero += item(array, min(k, stop - 1)) != 0
        k += items_per_line(array)
    return nonzero


@by_type
def _read_row(rows: Any, order: Any, position: Any) -> Any:
    def read_sparse(rows: Any, order: Any, position: Any) -> int:
        prefetch(rows.indptr, row_at(order, position + 12))
        start, stop = sparse.span(rows, row_at(order, position))
        upcoming = sparse.span(rows, row_at(order, position + 4))[0]
        return _read(rows.data, start, stop, upcoming) + _read(rows.indices, start, stop, upcoming)

    def read_dense(rows: Any, order: Any, position: Any) -> int:
        X = matrix_of(rows)
        start = row_at(order, position) * X.shape[1]
        return _read(X, start, start + X.shape[1], row_at(order, position + 4) * X.shape[1])

    return read_sparse if is_sparse(rows) else read_dense


@kernel
def scout(rows: Rows, order: np.ndarray, beacon: np.ndarray) -> int:
    """Read ahead of the position in `beacon`, until that has stood still for a while or the scout is not wanted."""
    stride = item(beacon, STRIDE)
    position = seen = idle = nonzero = 0
    while idle < _MOST_IDLE_LOOKS and shared_item(beacon, WANTED):
        learner = shared_item(beacon, POSITION)
        position = max(position if learner >= seen else 0, learner + _LEAST_LEAD * stride)
        idle, seen = idle + 1 if learner == seen else 0, learner
        if position < min(learner + _MOST_LEAD * stride, order.size):
            for ahead in range(position, position + stride):
                nonzero += _read_row(rows, order, ahead)
            position += stride
    return nonzero
