"""L2 decay and the cumulative L1 penalty (Tsuruoka, Tsujii and Ananiadou, 2009).

Both are applied late, so that a sparse row costs only its nonzeros. Each weight owes L1_TOTAL less what it
has paid, and pays just before it is next read, stopping at zero.
"""

from typing import Any

import numpy as np

from rosenblatt.compiled.jit import by_type, helper, kernel
from rosenblatt.compiled.learning import sparse
from rosenblatt.compiled.learning.operations import is_sparse
from rosenblatt.compiled.learning.simd import item, put

# Below this scale, `MASS * weights - lag` would lose too many digits.
SMALLEST_SCALE = 1e-7

# The clock's SCALE, MASS and L1_TOTAL, and the rule's L1_STEP.
Moment = tuple[float, float, float, float]


@helper
def fold_scale(weights: np.ndarray, lag: np.ndarray, scale: float, mass: float) -> None:
    """Rewrite the arrays for a clock with SCALE 1 and MASS 0."""
    for k in range(lag.size):
        put(lag, k, item(lag, k) - mass * item(weights, k))
    for k in range(weights.size):
        put(weights, k, item(weights, k) * scale)


@helper
def _pay(
    weights: np.ndarray, lag: np.ndarray, paid: np.ndarray, start: int, count: int, now: Moment, late: bool
) -> None:
    """Shrink a run of weights by what they owe, which built up over many rows if `late`, else at the last."""
    scale, mass, due, step = now
    inverse, per_step = 1.0 / scale, 1.0 / step
    for k in range(start, start + count):
        v, balance = item(weights, k), item(paid, k)
        up, down = (balance - due) * inverse, (balance + due) * inverse
        cut = v if v < down else down
        cut = cut if cut > up else up
        put(weights, k, v - cut)
        put(paid, k, balance - cut * scale)
        if lag.size:
            # The sum of past weights lacks the cut as it grew, by `step` a row, and then whole.
            lack = size = abs(cut) * scale
            if late:
                rows_owed = (down if v > 0 else -up) * scale * per_step
                rows_paying = np.floor(size * per_step)
                lack = 0.5 * rows_paying * (rows_paying + 1) * step + (rows_owed - rows_paying) * size
            put(lag, k, item(lag, k) - mass * cut + (lack if v > 0 else -lack))


@by_type
def pay_for_row(rows: Any, i: Any, weights: Any, lag: Any, paid: Any, now: Any, late: Any) -> Any:
    """Settle the L1 penalty of the weights that row i reads."""
    many = weights.ndim == 2

    def pay_nonzeros(rows: Any, i: Any, weights: Any, lag: Any, paid: Any, now: Any, late: Any) -> None:
        count = weights.shape[-1] if many else 1
        k, end = sparse.span(rows, i)
        while k < end:
            _pay(weights, lag, paid, count * item(rows.indices, k), count, now, late)
            k += 1

    def pay_all(rows: Any, i: Any, weights: Any, lag: Any, paid: Any, now: Any, late: Any) -> None:
        _pay(weights, lag, paid, 0, weights.size, now, late)

    return pay_nonzeros if is_sparse(rows) else pay_all


@kernel
def pay_everything(weights: np.ndarray, lag: np.ndarray, paid: np.ndarray, now: Moment) -> None:
    _pay(weights, lag, paid, 0, weights.size, now, True)
