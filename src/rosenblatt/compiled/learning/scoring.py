"""Scores and predictions of a finished model, for many rows."""

import numpy as np

from rosenblatt.compiled.jit import kernel
from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.compiled.learning.operations import block_rows, rows_ahead, score_block
from rosenblatt.compiled.learning.simd import item, put


@kernel
def score_rows(
    rows: Rows,
    order: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    scratch: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
) -> bool:
    """Write the class, and the scores unless `scores` is empty, of each row in `order`. Say if all are finite."""
    count = 1 if weights.ndim == 1 else bias.size
    block, ahead = block_rows(rows, weights), rows_ahead(rows)
    finite = True
    for first in range(0, order.size, block):
        score_block(rows, order, first, ahead, weights, scratch)
        for position in range(first, min(first + block, order.size)):
            winner, best = 0, -np.inf
            for unit in range(count):
                score = item(scratch, (position - first) * scratch.shape[1] + unit) + item(bias, unit)
                finite &= abs(score) < np.inf
                if scores.size:
                    put(scores, position * count + unit, score)
                if score > best:
                    winner, best = unit, score
            put(classes, position, int(best > 0) if count == 1 else winner)
    return finite
