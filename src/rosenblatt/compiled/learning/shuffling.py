"""The visiting order's own random stream, which is the same on every machine and thread."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.simd import item, put

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@helper
def shuffle(order: np.ndarray, stream: np.ndarray) -> None:
    """Fisher-Yates, drawing from SplitMix64, whose state is the one uint64 in `stream`."""
    state = item(stream, 0)
    for size in range(order.size, 1, -1):
        state += _GOLDEN
        bits = (state ^ (state >> np.uint64(30))) * _MIX_1
        bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
        pick = ((bits >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)
        picked = item(order, pick)
        put(order, pick, item(order, size - 1))
        put(order, size - 1, picked)
    put(stream, 0, state)


@kernel
def reshuffle(order: np.ndarray, stream: np.ndarray) -> None:
    shuffle(order, stream)
