"""Operations on CSR rows. Indices may be unsorted or repeated, and have been checked to be in range."""

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.layout import SparseRows
from rosenblatt.compiled.learning.simd import LANES, fma, item, load_first, prefetch, put, splat, store

# The processor's own prefetcher takes over within a row longer than this.
_PREFETCHED_NONZEROS = 256


@helper
def span(rows: SparseRows, i: int) -> tuple[int, int]:
    return np.int64(item(rows.indptr, i)), np.int64(item(rows.indptr, i + 1))  # type: ignore[return-value]


@helper
def prefetch_row(rows: SparseRows, i: int) -> None:
    k, end = span(rows, i)
    end = min(end, k + _PREFETCHED_NONZEROS)
    while k < end:
        prefetch(rows.data, k)
        prefetch(rows.indices, k)
        k += 64 // max(rows.data.itemsize, rows.indices.itemsize)
    prefetch(rows.data, end - 1)
    prefetch(rows.indices, end - 1)


@helper
def dot(rows: SparseRows, i: int, w: np.ndarray, at: int, stride: int) -> float:
    """Row i times the weights that start at `at` and lie `stride` apart."""
    x, columns = rows.data, rows.indices
    k, end = span(rows, i)
    a = b = c = d = 0.0
    while k + 4 <= end:
        a = fma(item(x, k), item(w, at + stride * item(columns, k)), a)
        b = fma(item(x, k + 1), item(w, at + stride * item(columns, k + 1)), b)
        c = fma(item(x, k + 2), item(w, at + stride * item(columns, k + 2)), c)
        d = fma(item(x, k + 3), item(w, at + stride * item(columns, k + 3)), d)
        k += 4
    while k < end:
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
def score_all(rows: SparseRows, i: int, W: np.ndarray, scores: np.ndarray) -> None:
    """Row i against all units, sixteen at a time."""
    stride = W.shape[1]
    for unit in range(0, stride, 4 * LANES):
        left = stride - unit
        a = b = c = d = splat(0.0)
        k, end = span(rows, i)
        while k < end:
            x, at = splat(item(rows.data, k)), unit + stride * item(rows.indices, k)
            a = fma(x, load_first(W, at, left), a)
            b = fma(x, load_first(W, at + LANES, left - LANES), b)
            c = fma(x, load_first(W, at + 2 * LANES, left - 2 * LANES), c)
            d = fma(x, load_first(W, at + 3 * LANES, left - 3 * LANES), d)
            k += 1
        store(scores, unit, a)
        store(scores, unit + LANES, b)
        store(scores, unit + 2 * LANES, c)
        store(scores, unit + 3 * LANES, d)
