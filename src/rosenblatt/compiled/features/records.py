"""Parsed rows as records, which lie one after another in 64-bit words.

A record is a row's token count, its label and its numbers, then its keys and values in 32-bit halves, padded to
a whole word. Every argument is a view as unsigned integers, and `halves` is the same memory as `words`.
"""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel

HEAD_WORDS = 2


@helper
def _copy(source: np.ndarray, start: int, target: np.ndarray, at: int, count: int) -> None:
    for i in range(count):
        target[np.uint64(at + i)] = source[np.uint64(start + i)]


@kernel
def pack_records(
    numbers: np.ndarray,
    indptr: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    key_halves: int,
    starts: np.ndarray,
    words: np.ndarray,
    halves: np.ndarray,
) -> None:
    """Write row i's record from word `starts[i]` on."""
    for row in range(len(labels)):
        at, first, count = starts[row], indptr[row], indptr[row + 1] - indptr[row]
        words[at], words[at + 1] = count, labels[row]
        for j in range(len(numbers)):
            words[np.uint64(at + HEAD_WORDS + j)] = numbers[j, row]
        half = 2 * (at + HEAD_WORDS + len(numbers))
        _copy(keys, key_halves * first, halves, half, key_halves * count)
        _copy(values, first, halves, half + key_halves * count, count)
        if (key_halves + 1) * count % 2:
            halves[half + (key_halves + 1) * count] = 0


@kernel
def unpack_records(
    words: np.ndarray,
    halves: np.ndarray,
    key_halves: int,
    numbers: np.ndarray,
    indptr: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
) -> None:
    at = indptr[0] = 0
    for row in range(len(labels)):
        first, count = indptr[row], int(np.int64(words[at]))
        indptr[row + 1], labels[row] = first + count, words[at + 1]
        for j in range(len(numbers)):
            numbers[j, row] = words[np.uint64(at + HEAD_WORDS + j)]
        at += HEAD_WORDS + len(numbers)
        _copy(halves, 2 * at, keys, key_halves * first, key_halves * count)
        _copy(halves, 2 * at + key_halves * count, values, first, count)
        at += ((key_halves + 1) * count + 1) // 2
