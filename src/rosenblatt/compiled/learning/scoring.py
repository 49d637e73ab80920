"""Scores and predictions of a finished model, for many rows."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.contests import lead_with
from rosenblatt.compiled.learning.layout import Rows
from rosenblatt.compiled.learning.operations import block_rows, rows_ahead, score_block
from rosenblatt.compiled.learning.simd import LANES, add, fma, item, load, outside, put, store


@helper
def _finish(
    products: np.ndarray, pitch: int, bias: np.ndarray, start: int, stop: int, scores: np.ndarray, classes: np.ndarray
) -> bool:
    """Turn the products of rows `start` to `stop` into scores, or into classes if `scores` is empty."""
    count, wild = bias.size, 0
    for row in range(start, stop):
        at = (row - start) * pitch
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
            finite &= _finish(scratch, scratch.shape[1], bias[:1], start, stop, scores, classes)
        else:
            finite &= _finish(scratch, scratch.shape[1], bias, start, stop, scores, classes)
    return finite


@helper
def _add_four_columns(columns: np.ndarray, j: int, top: int, height: int, W: np.ndarray, sums: np.ndarray) -> None:
    """Add features j to j + 3 of some rows to each unit's sums. Past the last feature, it is repeated with weight 0."""
    (width, n_rows), last = columns.shape, columns.shape[0] - 1
    j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
    x0, x1, x2, x3 = j * n_rows + top, j1 * n_rows + top, j2 * n_rows + top, j3 * n_rows + top
    for unit in range(W.shape[0]):
        at, w = unit * sums.shape[1], unit * width
        w0, w1, w2, w3 = (
            item(W, w + j),
            item(W, w + j1) * (j < last),
            item(W, w + j2) * (j1 < last),
            item(W, w + j3) * (j2 < last),
        )
        for r in range(height):
            total = fma(item(columns, x1 + r), w1, fma(item(columns, x0 + r), w0, item(sums, at + r)))
            put(sums, at + r, fma(item(columns, x3 + r), w3, fma(item(columns, x2 + r), w2, total)))


@kernel
def score_columns(
    columns: np.ndarray,
    first: int,
    weights: np.ndarray,
    bias: np.ndarray,
    scratch: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
) -> bool:
    """As `score_rows`, for the rows from `first` on of a (features, rows) matrix. `scratch` is (2, units, any)."""
    count, size, finite = bias.size, scratch.shape[2], True
    sums, products = scratch[0], scratch[1]
    for start in range(0, classes.size, size):
        height = min(size, classes.size - start)
        for k in range(sums.size):
            put(sums, k, 0.0)
        for j in range(0, columns.shape[0], 4):
            _add_four_columns(columns, j, first + start, height, weights, sums)
        for r in range(height):
            for unit in range(count):
                put(products, r * count + unit, item(sums, unit * size + r))
        finite &= _finish(products, count, bias, start, start + height, scores, classes)
    return finite
