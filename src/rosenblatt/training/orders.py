"""Shuffling a visiting order that is too long to shuffle within one compiled call."""

import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rosenblatt.compiled.learning.shuffling import shuffle_span

# A shorter order stays in the cache, where a shuffle takes less time than starting a thread would save.
LONG_ORDER = 1 << 18
_ROWS_PER_CALL = 1 << 20


def reshuffle(order: np.ndarray, stream: np.ndarray, cancelled: threading.Event | None = None) -> None:
    """Shuffle in place, in steps between which Ctrl-C is heard."""
    for top in range(len(order), 1, -_ROWS_PER_CALL):
        if not (cancelled and cancelled.is_set()):
            shuffle_span(order, stream, top, max(top - _ROWS_PER_CALL, 1))


def reshuffles(order: np.ndarray, stream: np.ndarray, count: int, ahead: bool) -> Generator[None, None, None]:
    """Reshuffle up to `count` times, yielding after each. With `ahead`, a thread prepares the next meanwhile."""
    if not ahead or count == 1:
        for _ in range(count):
            reshuffle(order, stream)
            yield
        return
    reshuffle(order, stream)
    # The thread works on copies, so an order that is prepared but never asked for changes nothing.
    coming, cancelled = (order.copy(), stream.copy()), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            for _ in range(count - 1):
                prepared = pool.submit(reshuffle, *coming, cancelled)
                yield
                prepared.result()
                order[:], stream[:] = coming
        finally:
            cancelled.set()
    yield
