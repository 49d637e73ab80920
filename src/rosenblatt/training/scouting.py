"""Putting a spare thread to use on an epoch that cannot be split."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from rosenblatt.compiled.learning.layout import BLOCK_ROWS, STRIDE, WANTED, SparseRows
from rosenblatt.compiled.learning.scouting import scout
from rosenblatt.training.examples import Examples
from rosenblatt.training.rows import stored_values

# Smaller data stays in the cache by itself, and shorter rows are bound by the work on them.
_LEAST_BYTES, _LEAST_ROW_BYTES = 24 << 20, 512
_STRIDE_BYTES = 24 << 10
_PAUSE_SECONDS = 2e-4
_TRIAL_CALLS, _CALLS_PER_CHOICE = 4, 48
THREAD_NAME = "rosenblatt scout"


class Pace:
    """Times calls with the scout and without by turns, and then keeps the faster way for a while.

    A scout pays where the two cores share a cache, and costs where they do not. Nothing else tells which.
    """

    def __init__(self, n_visits: int) -> None:
        self.beacon, self.has_scout = np.array([0, n_visits, 1], np.int64), False
        self._calls, self._epochs, self._since = 0, 0.0, time.perf_counter()
        self._fastest = [np.inf, np.inf]

    def note(self, epochs: float) -> None:
        """Take the epochs done so far, after each call."""
        if not self.has_scout:
            return
        now, wanted = time.perf_counter(), int(self.beacon[WANTED])
        self._fastest[wanted] = min(self._fastest[wanted], (now - self._since) / (epochs - self._epochs))
        self._calls, self._epochs, self._since = (self._calls + 1) % _CALLS_PER_CHOICE, epochs, now
        if self._calls == 0:
            self._fastest = [np.inf, np.inf]
        self.beacon[WANTED] = not wanted if self._calls < _TRIAL_CALLS else self._fastest[1] < self._fastest[0]


def scouted(examples: Examples, has_spare_thread: bool) -> AbstractContextManager[Pace]:
    """A scout follows the pace's beacon if there is a thread for it and the rows are many."""
    rows, pace = examples.rows, Pace(len(examples.order))
    size = stored_values(rows).nbytes + (rows.indices.nbytes if isinstance(rows, SparseRows) else 0)
    row_bytes = size / rows.shape[0]
    if not has_spare_thread or row_bytes < _LEAST_ROW_BYTES or row_bytes * len(examples.order) < _LEAST_BYTES:
        return nullcontext(pace)
    pace.beacon[STRIDE] = BLOCK_ROWS * max(round(_STRIDE_BYTES / row_bytes / BLOCK_ROWS), 1)
    return _with_scout(examples, pace)


@contextmanager
def _with_scout(examples: Examples, pace: Pace) -> Iterator[Pace]:
    pace.has_scout, finished = True, threading.Event()

    def follow() -> None:
        while not finished.wait(_PAUSE_SECONDS):
            scout(examples.rows, examples.order, pace.beacon)

    thread = threading.Thread(target=follow, name=THREAD_NAME, daemon=True)
    try:
        thread.start()
        yield pace
    finally:
        finished.set()
        if thread.is_alive():  # Ctrl-C may have come while it was starting.
            thread.join()
