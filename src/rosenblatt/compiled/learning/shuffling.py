"""The visiting order's own random stream, which is the same on every machine and thread."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.simd import item, put

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@helper
def shuffle(order: np.ndarray, stream: np.ndarray, top: int, bottom: int) -> None:
    """The steps of Fisher-Yates that settle `order[bottom:top]`. `stream` holds the state of a SplitMix64."""
    state = item(stream, 0)
    for size in range(top, bottom, -1):
        state += _GOLDEN
        bits = (state ^ (state >> np.uint64(30))) * _MIX_1
        bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
        pick = ((bits >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)
        picked = item(order, pick)
        put(order, pick, item(order, size - 1))
        put(order, size - 1, picked)
    put(stream, 0, state)


@kernel
def shuffle_span(order: np.ndarray, stream: np.ndarray, top: int, bottom: int) -> None:
    shuffle(order, stream, top, bottom)
