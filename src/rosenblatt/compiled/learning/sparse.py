"""Operations on CSR rows. Indices may be unsorted or repeated, and have been checked to be in range."""

from typing import Any

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.layout import SparseRows
from rosenblatt.compiled.learning.simd import (
    LANES,
    add,
    fma,
    item,
    load_first,
    prefetch,
    put,
    splat,
    store,
    total,
    vector_of,
)

# The weights of a larger model are prefetched too, this many nonzeros ahead.
_MOST_CACHED_WEIGHTS = 1 << 19
_WEIGHTS_AHEAD = 24


@helper
def span(rows: SparseRows, i: int) -> tuple[int, int]:
    return np.int64(item(rows.indptr, i)), np.int64(item(rows.indptr, i + 1))  # type: ignore[return-value]


@helper
def _prefetch_value(rows: SparseRows, k: int) -> None:
    prefetch(rows.data, k)
    prefetch(rows.indices, k)


@helper
def _offset_to(rows: SparseRows, i: int, k: int) -> int:
    """How far row i starts from position k. Its end, which a shorter row's loop will not reach, is prefetched."""
    start, end = span(rows, i)
    _prefetch_value(rows, end - 1)
    prefetch(rows.data, end + 2 * LANES - 2)  # The last lane of a padded step.
    _prefetch_value(rows, max(end - 9, start))
    return start - k


@helper
def _add_four(rows: SparseRows, k: int, end: int, w: np.ndarray, at: int, stride: int, sums: Any) -> Any:
    """Add the products of four nonzeros from k on. Lanes past `end` hold zero times the last one's weight."""
    columns, last = rows.indices, end - 1
    weights = vector_of(
        item(w, at + stride * item(columns, min(k, last))),
        item(w, at + stride * item(columns, min(k + 1, last))),
        item(w, at + stride * item(columns, min(k + 2, last))),
        item(w, at + stride * item(columns, min(k + 3, last))),
    )
    return fma(load_first(rows.data, k, end - k), weights, sums)


@helper
def dot(rows: SparseRows, i: int, w: np.ndarray, at: int, stride: int, soon: int, later: int) -> float:
    """Row i times the weights that start at `at` and lie `stride` apart."""
    k, end = span(rows, i)
    near, far = span(rows, soon)[0] - k, _offset_to(rows, later, k)
    a = b = splat(0.0)
    while k + 2 * LANES < end:
        _prefetch_value(rows, k + near)
        _prefetch_value(rows, k + far)
        a = _add_four(rows, k, k + LANES, w, at, stride, a)
        b = _add_four(rows, k + LANES, k + 2 * LANES, w, at, stride, b)
        k += 2 * LANES
    if k < end:  # One padded step: a loop over the last few would often end in a wrong guess.
        _prefetch_value(rows, k + near)
        _prefetch_value(rows, k + far)
        a = _add_four(rows, k, end, w, at, stride, a)
        b = _add_four(rows, k + LANES, end, w, at, stride, b)
    return total(add(a, b))


@helper
def add_to(rows: SparseRows, i: int, w: np.ndarray, at: int, stride: int, step: float) -> None:
    """Add `step` times row i to the weights that start at `at` and lie `stride` apart."""
    k, end = span(rows, i)
    while k < end:
        place = at + stride * item(rows.indices, k)
        put(w, place, fma(item(rows.data, k), step, item(w, place)))
        k += 1


@helper
def _add_one(rows: SparseRows, k: int, W: np.ndarray, unit: int, count: int, sums: tuple) -> tuple:
    """Add nonzero k times its weights. `count` is a constant, so the tests on it compile away."""
    stride, (a, b, c, d, e) = W.shape[1], sums
    left = stride - unit
    x, at = splat(item(rows.data, k)), unit + stride * item(rows.indices, k)
    a = fma(x, load_first(W, at, left), a)
    if count > 1:
        b = fma(x, load_first(W, at + LANES, left - LANES), b)
    if count > 2:
        c = fma(x, load_first(W, at + 2 * LANES, left - 2 * LANES), c)
    if count > 3:
        d = fma(x, load_first(W, at + 3 * LANES, left - 3 * LANES), d)
        e = fma(x, load_first(W, at + 4 * LANES, left - 4 * LANES), e)
    return a, b, c, d, e


@helper
def _prefetch_weights(rows: SparseRows, k: int, W: np.ndarray, unit: int, count: int) -> None:
    at = unit + W.shape[1] * item(rows.indices, k)
    prefetch(W, at)
    prefetch(W, at + count // 2 * LANES)
    prefetch(W, at + count * LANES - 1)


@helper
def _score_some(rows: SparseRows, i: int, W: np.ndarray, scores: np.ndarray, unit: int, count: int, far: int) -> None:
    """Row i against `count` vectors of units. Two sets of sums run at once, to hide each one's latency."""
    zero = splat(0.0)
    sums = others = (zero, zero, zero, zero, zero)
    k, end = span(rows, i)
    while k + 1 < end:
        _prefetch_value(rows, k + far)
        if W.size > _MOST_CACHED_WEIGHTS:
            _prefetch_weights(rows, min(k + _WEIGHTS_AHEAD, end - 1), W, unit, count)
            _prefetch_weights(rows, min(k + _WEIGHTS_AHEAD + 1, end - 1), W, unit, count)
        sums = _add_one(rows, k, W, unit, count, sums)
        others = _add_one(rows, k + 1, W, unit, count, others)
        k += 2
    if k < end:
        sums = _add_one(rows, k, W, unit, count, sums)
    store(scores, unit, add(sums[0], others[0]))
    store(scores, unit + LANES, add(sums[1], others[1]))
    store(scores, unit + 2 * LANES, add(sums[2], others[2]))
    store(scores, unit + 3 * LANES, add(sums[3], others[3]))
    store(scores, unit + 4 * LANES, add(sums[4], others[4]))


@helper
def score_all(rows: SparseRows, i: int, W: np.ndarray, scores: np.ndarray, later: int) -> None:
    """Row i against all units, up to twenty at a time."""
    far = _offset_to(rows, later, span(rows, i)[0])
    for unit in range(0, W.shape[1], 5 * LANES):
        if W.shape[1] - unit <= LANES:
            _score_some(rows, i, W, scores, unit, 1, far)
        elif W.shape[1] - unit <= 2 * LANES:
            _score_some(rows, i, W, scores, unit, 2, far)
        elif W.shape[1] - unit <= 3 * LANES:
            _score_some(rows, i, W, scores, unit, 3, far)
        else:
            _score_some(rows, i, W, scores, unit, 5, far)
