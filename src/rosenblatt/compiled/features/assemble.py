"""From parsed numbers and keys to the rows that the learner sees."""

import math

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.simd import item, put

_BLOCK = 64  # Rows transposed at a time, so that the lines being written stay in cache.
LARGEST = 1e6  # No feature exceeds this, so a wild value cannot overflow float32.


@kernel
def scale_columns(
    columns: np.ndarray, centres: np.ndarray, factors: np.ndarray, bounds: np.ndarray, rows: np.ndarray
) -> None:
    """Write `(clip(x) - centre) * factor`, or 0 for NaN, into the first features of `rows`."""
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        for j in range(len(columns)):
            column = columns[j, first : first + _BLOCK]
            centre, factor, low, high = centres[j], factors[j], bounds[0, j], bounds[1, j]
            for i in range(len(block)):
                value = column[i]
                # In halves, so that the distance between two huge values cannot overflow.
                half = 0.5 * min(max(value, low), high) - 0.5 * centre
                block[i, j] = half * (2 * factor) if value == value else 0.0


@helper
def _normalise(data: np.ndarray, start: int, end: int) -> None:
    squares = 0.0
    for i in range(start, end):
        squares += item(data, i) * item(data, i)
    factor = 1 / math.sqrt(squares)
    for i in range(start, end):
        put(data, i, np.float32(item(data, i) * factor))


@kernel
def assemble_rows(
    dense: np.ndarray,
    token_indptr: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    factors: np.ndarray,
    texts: np.ndarray,
    first_token: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    """Write CSR rows from `indptr[0]` on: the dense features, then the known tokens times their factors.

    A token's feature is `first_token` plus its position, which is -1 if it is unknown; if that is a dense feature,
    it is added there. `texts` holds each token's text column, or -1, and is empty if there is no text. The tokens
    of one text are scaled to unit length.
    """
    size, width, largest = indptr[0], dense.shape[1], np.float32(LARGEST)
    for row in range(len(dense)):
        first = size
        for j in range(width):
            put(indices, size + j, np.int32(j))
            put(data, size + j, dense[row, j])
        size += width
        text, text_start = -1, size
        for token in range(token_indptr[row], token_indptr[row + 1]):
            position = item(positions, token)
            if position < 0:
                continue
            feature = first_token + position
            value = min(max(np.float32(item(values, token) * item(factors, position)), -largest), largest)
            if feature < width:
                put(data, first + feature, item(data, first + feature) + value)
                continue
            if len(texts) and item(texts, position) != text:
                if text >= 0:
                    _normalise(data, text_start, size)
                text, text_start = item(texts, position), size
            put(indices, size, np.int32(feature))
            put(data, size, value)
            size += 1
        if text >= 0:
            _normalise(data, text_start, size)
        indptr[row + 1] = size


@kernel
def copy_spans(source: np.ndarray, starts: np.ndarray, offsets: np.ndarray, target: np.ndarray) -> None:
    """Fill `target[offsets[i]:offsets[i + 1]]` from `source[starts[i]:]`."""
    for i in range(len(starts)):
        for step in range(offsets[i + 1] - offsets[i]):
            target[np.uint64(offsets[i] + step)] = source[np.uint64(starts[i] + step)]
