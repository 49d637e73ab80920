"""Scores and predictions of a finished model, for many rows."""

import numpy as np

from rosenblatt.compiled.jit import kernel
from rosenblatt.compiled.learning.contests import lead_with
from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.compiled.learning.operations import block_rows, rows_ahead, score_block
from rosenblatt.compiled.learning.simd import LANES, add, item, load, outside, put, store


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
    """Write the scores of each row in `order`, or its class if `scores` is empty. Say if all scores are finite."""
    count = 1 if weights.ndim == 1 else bias.size
    block, ahead = block_rows(rows, weights), rows_ahead(rows, False)
    wild = 0
    for first in range(0, order.size, block):
        score_block(rows, order, first, ahead, weights, scratch)
        for position in range(first, min(first + block, order.size)):
            at = (position - first) * scratch.shape[1]
            winner, best, unit = 0, -np.inf, 0
            while scores.size and unit + LANES <= count:
                four = add(load(scratch, at + unit), load(bias, unit))
                store(scores, position * count + unit, four)
                wild |= outside(four, -np.inf, np.inf)
                unit += LANES
            while unit < count:
                score = item(scratch, at + unit) + item(bias, unit)
                wild |= not abs(score) < np.inf
                if scores.size:
                    put(scores, position * count + unit, score)
                winner, best = lead_with(winner, best, unit, score)
                unit += 1
            put(classes, position, int(best > 0) if count == 1 else winner)
    return wild == 0
