"""Scores and predictions of a finished model, for many rows."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.contests import lead_with
from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.compiled.learning.operations import block_rows, rows_ahead, score_block
from rosenblatt.compiled.learning.simd import LANES, add, item, load, outside, put, store


@helper
def _finish(
    products: np.ndarray, bias: np.ndarray, start: int, stop: int, scores: np.ndarray, classes: np.ndarray
) -> bool:
    """Turn the products of rows `start` to `stop` into scores, or into classes if `scores` is empty."""
    count, wild = bias.size, 0
    for row in range(start, stop):
        at = (row - start) * products.shape[1]
        winner, best, unit = 0, -np.inf, 0
        while scores.size and unit + LANES <= count:
            four = add(load(products, at + unit), load(bias, unit))
            store(scores, row * count + unit, four)
            wild |= outside(four, -np.inf, np.inf)
            unit += LANES
        while unit < count:
            score = item(products, at + unit) + item(bias, unit)
            wild |= not abs(score) < np.inf
            if scores.size:
                put(scores, row * count + unit, score)
            else:
                winner, best = lead_with(winner, best, unit, score)
            unit += 1
        if not scores.size:
            put(classes, row, int(best > 0) if count == 1 else winner)
    return wild == 0


@kernel
def score_products(products: np.ndarray, bias: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> bool:
    """As `score_rows`, for rows that have been multiplied by the weights already."""
    return _finish(products, bias, 0, products.shape[0], scores, classes)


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
    block, ahead, finite = block_rows(rows, weights), rows_ahead(rows), True
    for start in range(0, order.size, scratch.shape[0]):
        stop = min(start + scratch.shape[0], order.size)
        for first in range(start, stop, block):
            score_block(rows, order, first, ahead, weights, scratch[first - start :])
        if weights.ndim == 1:
            finite &= _finish(scratch, bias[:1], start, stop, scores, classes)
        else:
            finite &= _finish(scratch, bias, start, stop, scores, classes)
    return finite
