"""A hash table from keys to their positions in a list.

`slots` has a power-of-two length and holds positions in `known`, or -1. It is never more than half full.
"""

import numpy as np

from rosenblatt.compiled.features.cells import GOLDEN
from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.simd import item, prefetch, put

_AHEAD = 16
_CACHED_SLOTS = 1 << 18


@helper
def home_slot(key: np.uint64, n_slots: int) -> np.uint64:
    """The top bits of a golden-ratio product, which spread consecutive keys evenly."""
    return ((key * GOLDEN) >> np.uint64(32)) * np.uint64(n_slots) >> np.uint64(32)


@helper
def next_slot(slot: np.uint64, n_slots: int) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(n_slots - 1)


@helper
def find_slot(slots: np.ndarray, known: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the free one where it belongs."""
    slot = home_slot(key, len(slots))
    while item(slots, slot) >= 0 and item(known, item(slots, slot)) != key:
        slot = next_slot(slot, len(slots))
    return slot


@helper
def _prefetch_after(slots: np.ndarray, known: np.ndarray, keys: np.ndarray, i: int) -> None:
    """In a large table, start loading one later key's slot, and what a nearer key's slot points to."""
    if len(slots) > _CACHED_SLOTS and i + 2 * _AHEAD < len(keys):
        prefetch(slots, home_slot(np.uint64(item(keys, i + 2 * _AHEAD)), len(slots)))
        prefetch(known, item(slots, home_slot(np.uint64(item(keys, i + _AHEAD)), len(slots))))


@kernel
def find_keys(slots: np.ndarray, known: np.ndarray, keys: np.ndarray, positions: np.ndarray) -> None:
    for i in range(len(keys)):
        _prefetch_after(slots, known, keys, i)
        put(positions, i, item(slots, find_slot(slots, known, np.uint64(keys[i]))))


@kernel
def add_keys(
    slots: np.ndarray, known: np.ndarray, size: int, keys: np.ndarray, positions: np.ndarray
) -> tuple[int, int]:
    """Find the keys, appending new ones until `known` is full. Return the new size and the keys done."""
    for i in range(len(keys)):
        _prefetch_after(slots, known, keys, i)
        key = np.uint64(keys[i])
        slot = find_slot(slots, known, key)
        if slots[slot] < 0:
            if size == len(known):
                return size, i
            slots[slot], known[size] = size, key
            size += 1
        positions[i] = slots[slot]
    return size, len(keys)
