"""Check one row and learn from it, or classify it, in a single call: here the call itself is most of the cost.

The row is a vector or one CSR row. Each kernel returns REFUSED for a row that fails a check, having changed
nothing, and leaves it to the batch code to say what is wrong.
"""

from typing import Any

import numpy as np

from rosenblatt.compiled.jit import by_type, helper, kernel
from rosenblatt.compiled.learning import dense, sparse
from rosenblatt.compiled.learning.checks import indices_fit, values_are_tame
from rosenblatt.compiled.learning.contests import lead_with
from rosenblatt.compiled.learning.epoch import epoch
from rosenblatt.compiled.learning.layout import (
    BIAS,
    BIAS_LAG,
    EARLIER_VISITS,
    MASS,
    SCALE,
    UPDATES,
    VISITS,
    Rows,
)
from rosenblatt.compiled.learning.operations import is_sparse
from rosenblatt.compiled.learning.simd import item, put

REFUSED = -1


@by_type
def _is_sound(row: Any, n_features: Any) -> Any:
    def sound_sparse(row: Any, n_features: Any) -> bool:
        if row.indptr.size != 2 or row.n_features != n_features:
            return False
        start, stop = sparse.span(row, 0)
        in_range = start == 0 <= stop <= min(row.data.size, row.indices.size)
        return in_range and indices_fit(row, 0, stop) and values_are_tame(row.data, 0, stop)

    def sound_dense(row: Any, n_features: Any) -> bool:
        return row.size == n_features and values_are_tame(row, 0, row.size)

    return sound_sparse if is_sparse(row) else sound_dense


@by_type
def _dot(row: Any, W: Any, unit: Any) -> Any:
    """The row times `W[unit]`, for a matrix in either memory order."""

    def dot_sparse(row: Any, W: Any, unit: Any) -> float:
        return sparse.dot(row, 0, W, unit * W.strides[0] // W.itemsize, W.strides[1] // W.itemsize, 0, 0)

    def dot_dense(row: Any, W: Any, unit: Any) -> float:
        return dense.dot(row, 0, W, unit * W.shape[1], 0, 0)

    def dot_across(row: Any, W: Any, unit: Any) -> float:
        product = 0.0
        for j in range(row.size):
            product += item(row, j) * item(W, unit + j * W.shape[0])
        return product

    return dot_sparse if is_sparse(row) else dot_dense if W.layout == "C" else dot_across


@helper
def _challenge(winner: int, best: float, unit: int, score: float, count: int) -> tuple[int, float]:
    """The class and score that lead once this unit's score is known."""
    if winner == REFUSED or not abs(score) < np.inf:
        return REFUSED, best
    if count == 1:
        return int(score > 0), score
    return lead_with(winner, best, unit, score)


@kernel
def classify_by_model(row: Rows, coef: np.ndarray, intercept: np.ndarray) -> int:
    """The class that contiguous (units, features) coefficients give the row."""
    if intercept.size != coef.shape[0] or not _is_sound(row, coef.shape[1]):
        return REFUSED
    winner, best = 0, -np.inf
    for unit in range(intercept.size):
        winner, best = _challenge(winner, best, unit, _dot(row, coef, unit) + intercept[unit], intercept.size)
    return winner


@kernel
def classify_by_state(
    row: Rows, n_features: int, weights: np.ndarray, lag: np.ndarray, units: np.ndarray, clock: np.ndarray
) -> int:
    """The class that a state with no L1 penalty gives the row. `weights` and `lag` have a row a unit."""
    if not _is_sound(row, n_features):
        return REFUSED
    winner, best, count = 0, -np.inf, units.shape[1]
    for unit in range(count):
        product, bias = _dot(row, weights, unit), item(units, BIAS * count + unit)
        score = item(clock, SCALE) * product + bias
        visits = item(units, EARLIER_VISITS * count + unit) + item(clock, VISITS)
        if lag.size and visits:
            bias_sum = item(clock, VISITS) * bias - item(units, BIAS_LAG * count + unit)
            score = (item(clock, MASS) * product - _dot(row, lag, unit) + bias_sum) / visits
        winner, best = _challenge(winner, best, unit, score, count)
    return winner


@kernel
def learn_row(
    row: Rows,
    n_features: int,
    label: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    lag: np.ndarray,
    paid: np.ndarray | None,
    units: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    rule: np.ndarray,
    tally: np.ndarray,
) -> int:
    """An epoch of one row, into a cleared `tally`. Return the number of updates."""
    if not _is_sound(row, n_features):
        return REFUSED
    for k in range(tally.size):
        put(tally, k, 0.0)
    reached, _ = epoch(row, label, steps, order, 0, 1, weights, lag, paid, units, clock, scores, rule, tally, None)
    updates = 0.0
    for unit in range(units.shape[1]):
        updates += item(tally, UPDATES * units.shape[1] + unit)
    return int(updates) if reached == 1 else REFUSED
