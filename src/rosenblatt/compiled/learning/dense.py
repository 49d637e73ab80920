"""Operations on dense rows: a C-ordered matrix, or a vector as its one row. Scoring prefetches the next rows."""

from typing import Any

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.simd import (
    LANES,
    add,
    fma,
    items_per_line,
    load,
    load_first,
    prefetch,
    put,
    splat,
    store,
    total,
    totals,
)

FourRows = tuple[int, int, int, int]


@helper
def _prefetch_twice(X: np.ndarray, near: int, far: int, j: int) -> None:
    """A busy processor drops prefetches, so each row is asked for once early and once late."""
    prefetch(X, near + j)
    prefetch(X, far + j)


@helper
def _last_lane(X: np.ndarray) -> int:
    """Where the last vector of a row ends, which may be in the next row."""
    return (X.shape[-1] - 1) | (LANES - 1)


@helper
def dot(X: np.ndarray, i: int, w: np.ndarray, at: int, soon: int, later: int) -> float:
    """Row i times the weights that start at `at`. Four sums run at once, to hide each one's latency."""
    width = X.shape[-1]
    x, near, far = i * width, soon * width, later * width
    a = b = c = d = splat(0.0)
    j = 0
    while j + 4 * LANES <= width:
        _prefetch_twice(X, near, far, j)
        a = fma(load(X, x + j), load(w, at + j), a)
        b = fma(load(X, x + j + LANES), load(w, at + j + LANES), b)
        if items_per_line(X) < 4 * LANES:
            _prefetch_twice(X, near, far, j + 2 * LANES)
        c = fma(load(X, x + j + 2 * LANES), load(w, at + j + 2 * LANES), c)
        d = fma(load(X, x + j + 3 * LANES), load(w, at + j + 3 * LANES), d)
        j += 4 * LANES
    if j < width:
        _prefetch_twice(X, near, far, j)
    if width & 2 * LANES:
        a = fma(load(X, x + j), load(w, at + j), a)
        b = fma(load(X, x + j + LANES), load(w, at + j + LANES), b)
        j += 2 * LANES
        if items_per_line(X) < 4 * LANES:
            _prefetch_twice(X, near, far, j - 1)
    if width & LANES:
        c = fma(load(X, x + j), load(w, at + j), c)
        j += LANES
    left = width & (LANES - 1)
    if left:
        d = fma(load_first(X, x + j, left), load_first(w, at + j, left), d)
    _prefetch_twice(X, near, far, _last_lane(X))
    return total(add(add(a, b), add(c, d)))


@helper
def add_to(X: np.ndarray, i: int, w: np.ndarray, at: int, step: float) -> None:
    """Add `step` times row i to the padded weights that start at `at`."""
    width = X.shape[-1]
    x, steps = i * width, splat(step)
    j = 0
    while j + LANES <= width:
        store(w, at + j, fma(load(X, x + j), steps, load(w, at + j)))
        j += LANES
    if j < width:
        store(w, at + j, fma(load_first(X, x + j, width - j), steps, load(w, at + j)))


@helper
def _accumulate(x: Any, w: tuple, sums: tuple) -> tuple:
    return fma(x, w[0], sums[0]), fma(x, w[1], sums[1]), fma(x, w[2], sums[2])


@helper
def _totals(sums: tuple, count: int) -> Any:
    zero = splat(0.0)
    return totals(sums[0], sums[1], sums[2] if count > 2 else zero, zero)


@helper
def _score_tile(
    X: np.ndarray, rows: FourRows, W: np.ndarray, scores: np.ndarray, unit: int, count: int, ahead: int, other: int
) -> None:
    """Four rows against two or three units. `count` is a constant, so unused sums compile away."""
    width, stride, pitch = X.shape[-1], W.shape[1], scores.shape[1]
    xa, xb, xc, xd = rows[0] * width, rows[1] * width, rows[2] * width, rows[3] * width
    w0, w1, w2 = unit * stride, (unit + 1) * stride, (unit + count - 1) * stride
    zero, left = splat(0.0), width & (LANES - 1)
    a = b = c = d = (zero, zero, zero)
    j = 0
    while j + LANES <= width:
        prefetch(X, ahead + j)
        ahead, other = other, ahead
        w = load(W, w0 + j), load(W, w1 + j), load(W, w2 + j)
        a = _accumulate(load(X, xa + j), w, a)
        b = _accumulate(load(X, xb + j), w, b)
        c = _accumulate(load(X, xc + j), w, c)
        d = _accumulate(load(X, xd + j), w, d)
        j += LANES
    _prefetch_twice(X, ahead, other, _last_lane(X))
    if left:
        w = load_first(W, w0 + j, left), load_first(W, w1 + j, left), load_first(W, w2 + j, left)
        a = _accumulate(load_first(X, xa + j, left), w, a)
        b = _accumulate(load_first(X, xb + j, left), w, b)
        c = _accumulate(load_first(X, xc + j, left), w, c)
        d = _accumulate(load_first(X, xd + j, left), w, d)
    # Each store spills into the next units' place, or into the padding.
    store(scores, unit, _totals(a, count))
    store(scores, unit + pitch, _totals(b, count))
    store(scores, unit + 2 * pitch, _totals(c, count))
    store(scores, unit + 3 * pitch, _totals(d, count))


@helper
def score_four(X: np.ndarray, rows: FourRows, W: np.ndarray, scores: np.ndarray, upcoming: FourRows) -> None:
    """Four rows against all units, of which there are two or more. With three a pass, seven loads feed twelve sums."""
    width, unit = X.shape[-1], 0
    ahead, other, third, fourth = upcoming[0] * width, upcoming[1] * width, upcoming[2] * width, upcoming[3] * width
    while unit < W.shape[0]:
        left = W.shape[0] - unit
        if left == 3 or left > 4:
            _score_tile(X, rows, W, scores, unit, 3, ahead, other)
            unit += 3
        else:
            _score_tile(X, rows, W, scores, unit, 2, ahead, other)
            unit += 2
        # Each pass prefetches two of the upcoming rows, by turns.
        ahead, other, third, fourth = third, fourth, ahead, other
    if unit <= 3:  # There was no second pass.
        for j in range(0, _last_lane(X) + items_per_line(X), items_per_line(X)):
            _prefetch_twice(X, ahead, other, min(j, _last_lane(X)))


@helper
def rescore_four(X: np.ndarray, rows: FourRows, W: np.ndarray, scores: np.ndarray, unit: int) -> None:
    """The last three of four rows against one unit's padded weights, summed in the order of `score_four`."""
    width, at, pitch = X.shape[-1], unit * W.shape[1], scores.shape[1]
    xb, xc, xd = rows[1] * width, rows[2] * width, rows[3] * width
    zero, left = splat(0.0), width & (LANES - 1)
    sums = (zero, zero, zero)
    j = 0
    while j + LANES <= width:
        sums = _accumulate(load(W, at + j), (load(X, xb + j), load(X, xc + j), load(X, xd + j)), sums)
        j += LANES
    if left:
        x = load_first(X, xb + j, left), load_first(X, xc + j, left), load_first(X, xd + j, left)
        sums = _accumulate(load(W, at + j), x, sums)
    put(scores, unit + pitch, total(sums[0]))
    put(scores, unit + 2 * pitch, total(sums[1]))
    put(scores, unit + 3 * pitch, total(sums[2]))
