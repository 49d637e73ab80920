"""Operations on dense rows: a C-ordered matrix, or a vector as its one row. Scoring prefetches the next rows."""

import numpy as np

from rosenblatt.compiled.jit import helper
from rosenblatt.compiled.learning.simd import (
    LANES,
    add,
    fma,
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
def dot(X: np.ndarray, i: int, w: np.ndarray, at: int, upcoming: int) -> float:
    """Row i times the weights that start at `at`. Four sums run at once, to hide each one's latency."""
    width = X.shape[-1]
    x, ahead = i * width, upcoming * width
    a = b = c = d = splat(0.0)
    j = 0
    while j + 4 * LANES <= width:
        prefetch(X, ahead + j)
        if X.itemsize == 8:
            prefetch(X, ahead + j + 2 * LANES)
        a = fma(load(X, x + j), load(w, at + j), a)
        b = fma(load(X, x + j + LANES), load(w, at + j + LANES), b)
        c = fma(load(X, x + j + 2 * LANES), load(w, at + j + 2 * LANES), c)
        d = fma(load(X, x + j + 3 * LANES), load(w, at + j + 3 * LANES), d)
        j += 4 * LANES
    prefetch(X, ahead + width - 1)
    while j < width:
        prefetch(X, ahead + j)
        a, b, c, d = b, c, d, fma(load_first(X, x + j, width - j), load_first(w, at + j, width - j), a)
        j += LANES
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
def _load_four(X: np.ndarray, rows: FourRows, j: int) -> tuple:
    width = X.shape[-1]
    a, b, c, d = rows
    return load(X, a * width + j), load(X, b * width + j), load(X, c * width + j), load(X, d * width + j)


@helper
def _load_four_ends(X: np.ndarray, rows: FourRows, j: int) -> tuple:
    width = X.shape[-1]
    a, b, c, d = rows
    return (
        load_first(X, a * width + j, width - j),
        load_first(X, b * width + j, width - j),
        load_first(X, c * width + j, width - j),
        load_first(X, d * width + j, width - j),
    )


@helper
def _accumulate(x: tuple, w: object, sums: tuple) -> tuple:
    return fma(x[0], w, sums[0]), fma(x[1], w, sums[1]), fma(x[2], w, sums[2]), fma(x[3], w, sums[3])


@helper
def score_four(X: np.ndarray, rows: FourRows, W: np.ndarray, scores: np.ndarray, upcoming: FourRows) -> None:
    """Four rows against all units, three units at a time: seven loads feed twelve sums."""
    width, last, stride, pitch = X.shape[-1], W.shape[0] - 1, W.shape[1], scores.shape[1]
    zero = splat(0.0)
    for unit in range(0, last + 1, 3):
        at_a, at_b, at_c = unit * stride, min(unit + 1, last) * stride, min(unit + 2, last) * stride
        ahead, further = (upcoming[2], upcoming[3]) if unit & 1 else (upcoming[0], upcoming[1])
        a = b = c = (zero, zero, zero, zero)
        j = 0
        while j + LANES <= width:
            prefetch(X, (further if j & LANES else ahead) * width + j)
            x = _load_four(X, rows, j)
            a = _accumulate(x, load(W, at_a + j), a)
            b = _accumulate(x, load(W, at_b + j), b)
            c = _accumulate(x, load(W, at_c + j), c)
            j += LANES
        prefetch(X, (ahead + 1) * width - 1)
        prefetch(X, (further + 1) * width - 1)
        if j < width:
            x = _load_four_ends(X, rows, j)
            a = _accumulate(x, load_first(W, at_a + j, width - j), a)
            b = _accumulate(x, load_first(W, at_b + j, width - j), b)
            c = _accumulate(x, load_first(W, at_c + j, width - j), c)
        # Each store spills one lane into the next units' place, or into the padding.
        store(scores, unit, totals(a[0], b[0], c[0], zero))
        store(scores, unit + pitch, totals(a[1], b[1], c[1], zero))
        store(scores, unit + 2 * pitch, totals(a[2], b[2], c[2], zero))
        store(scores, unit + 3 * pitch, totals(a[3], b[3], c[3], zero))


@helper
def rescore_four(X: np.ndarray, rows: FourRows, W: np.ndarray, scores: np.ndarray, unit: int) -> None:
    """Four rows against one unit, summed in the order of `score_four`."""
    width, at, pitch = X.shape[-1], unit * W.shape[1], scores.shape[1]
    zero = splat(0.0)
    sums = (zero, zero, zero, zero)
    j = 0
    while j + LANES <= width:
        sums = _accumulate(_load_four(X, rows, j), load(W, at + j), sums)
        j += LANES
    if j < width:
        sums = _accumulate(_load_four_ends(X, rows, j), load(W, at + j), sums)
    put(scores, unit + pitch, total(sums[1]))
    put(scores, unit + 2 * pitch, total(sums[2]))
    put(scores, unit + 3 * pitch, total(sums[3]))
