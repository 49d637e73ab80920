"""Operations on CSR rows. Indices may be unsorted or repeated, and have been checked to be in range."""

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.layout import SparseRows
from rosenblatt.compiled.learning.simd import LANES, fma, item, load_first, prefetch, put, splat, store

_LONG_ROW = 20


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
    _prefetch_value(rows, max(end - 9, start))
    return start - k


@helper
def dot(rows: SparseRows, i: int, w: np.ndarray, at: int, stride: int, soon: int, later: int) -> float:
    """Row i times the weights that start at `at` and lie `stride` apart. Prefetch unless `later` is i."""
    x, columns = rows.data, rows.indices
    k, end = span(rows, i)
    near, far = (span(rows, soon)[0] - k, _offset_to(rows, later, k)) if later != i else (0, 0)
    a = b = c = d = 0.0
    # A short row takes the plain loop alone, because the end of each loop is a branch that is often guessed wrong.
    unrolled_end = end if end - k >= _LONG_ROW else k
    while k + 4 <= unrolled_end:
        if far:
            _prefetch_value(rows, k + near)
            _prefetch_value(rows, k + far)
        a = fma(item(x, k), item(w, at + stride * item(columns, k)), a)
        b = fma(item(x, k + 1), item(w, at + stride * item(columns, k + 1)), b)
        c = fma(item(x, k + 2), item(w, at + stride * item(columns, k + 2)), c)
        d = fma(item(x, k + 3), item(w, at + stride * item(columns, k + 3)), d)
        k += 4
    while k < end:
        if far:
            _prefetch_value(rows, k + far)
        a = fma(item(x, k), item(w, at + stride * item(columns, k)), a)
        k += 1
    return (a + b) + (c + d)


@helper
def add_to(rows: SparseRows, i: int, w: np.ndarray, at: int, stride: int, step: float) -> None:
    """Add `step` times row i to the weights that start at `at` and lie `stride` apart."""
    k, end = span(rows, i)
    while k < end:
        place = at + stride * item(rows.indices, k)
        put(w, place, fma(item(rows.data, k), step, item(w, place)))
        k += 1


@helper
def _score_some(rows: SparseRows, i: int, W: np.ndarray, scores: np.ndarray, unit: int, count: int, far: int) -> None:
    """Row i against `count` vectors of units. `count` is a constant, so the tests on it compile away."""
    stride = W.shape[1]
    left = stride - unit
    a = b = c = d = e = splat(0.0)
    k, end = span(rows, i)
    while k < end:
        _prefetch_value(rows, k + far)
        x, at = splat(item(rows.data, k)), unit + stride * item(rows.indices, k)
        a = fma(x, load_first(W, at, left), a)
        b = fma(x, load_first(W, at + LANES, left - LANES), b)
        if count > 2:
            c = fma(x, load_first(W, at + 2 * LANES, left - 2 * LANES), c)
        if count > 3:
            d = fma(x, load_first(W, at + 3 * LANES, left - 3 * LANES), d)
            e = fma(x, load_first(W, at + 4 * LANES, left - 4 * LANES), e)
        k += 1
    store(scores, unit, a)
    store(scores, unit + LANES, b)
    store(scores, unit + 2 * LANES, c)
    store(scores, unit + 3 * LANES, d)
    store(scores, unit + 4 * LANES, e)


@helper
def score_all(rows: SparseRows, i: int, W: np.ndarray, scores: np.ndarray, later: int) -> None:
    """Row i against all units, up to twenty at a time."""
    far = _offset_to(rows, later, span(rows, i)[0])
    for unit in range(0, W.shape[1], 5 * LANES):
        if W.shape[1] - unit <= 2 * LANES:
            _score_some(rows, i, W, scores, unit, 2, far)
        elif W.shape[1] - unit <= 3 * LANES:
            _score_some(rows, i, W, scores, unit, 3, far)
        else:
            _score_some(rows, i, W, scores, unit, 5, far)
