"""Numbering labels in one pass, where sorting them would cost as much as an epoch."""

import numpy as np

from rosenblatt.compiled.jit import kernel
from rosenblatt.compiled.learning.simd import item, put

_MIX = np.uint64(0x9E3779B97F4A7C15)


@kernel
def number_labels(words: np.ndarray, slots: np.ndarray, firsts: np.ndarray, numbers: np.ndarray) -> int:
    """Number the distinct rows of `words` as they first appear, and note in `firsts` where that is.

    `slots` is a zeroed hash table, a power of two larger than `firsts`. Return the count, or -1 if it does not fit.
    """
    count, width, mask = 0, words.shape[1], slots.size - 1
    for i in range(words.shape[0]):
        mixed = np.uint64(0)
        for j in range(width):
            mixed = (mixed ^ item(words, i * width + j)) * _MIX
            mixed ^= mixed >> np.uint64(32)
        slot = np.int64((mixed * _MIX) >> np.uint64(40)) & mask
        while item(slots, slot):
            first, j = item(firsts, item(slots, slot) - 1), 0
            while j < width and item(words, first * width + j) == item(words, i * width + j):
                j += 1
            if j == width:
                break
            slot = (slot + 1) & mask
        if not item(slots, slot):
            if count == firsts.size:
                return -1
            put(firsts, count, i)
            count += 1
            put(slots, slot, count)
        put(numbers, i, item(slots, slot) - 1)
    return count
