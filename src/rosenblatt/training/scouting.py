"""Putting a spare thread to use on an epoch that cannot be split."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from rosenblatt.compiled.learning.layout import BLOCK_ROWS, STRIDE, SparseRows
from rosenblatt.compiled.learning.scouting import scout
from rosenblatt.training.examples import Examples
from rosenblatt.training.rows import stored_values

# Smaller data stays in the cache by itself, and shorter rows are bound by the work on them.
_LEAST_BYTES, _LEAST_ROW_BYTES = 24 << 20, 256
_STRIDE_BYTES = 24 << 10
_PAUSE_SECONDS = 1e-4
THREAD_NAME = "rosenblatt scout"


@contextmanager
def scouted(examples: Examples, has_spare_thread: bool) -> Iterator[np.ndarray]:
    """The beacon for `run_epochs`, which a scout follows if there is a thread for it and the rows are many."""
    rows, beacon = examples.rows, np.array([0, len(examples.order)], np.int64)
    size = stored_values(rows).nbytes + (rows.indices.nbytes if isinstance(rows, SparseRows) else 0)
    row_bytes = size / rows.shape[0]
    if not has_spare_thread or row_bytes < _LEAST_ROW_BYTES or row_bytes * len(examples.order) < _LEAST_BYTES:
        yield beacon
        return
    beacon[STRIDE] = BLOCK_ROWS * max(round(_STRIDE_BYTES / row_bytes / BLOCK_ROWS), 1)
    finished = threading.Event()

    def follow() -> None:
        while not finished.wait(_PAUSE_SECONDS):
            scout(rows, examples.order, beacon)

    thread = threading.Thread(target=follow, name=THREAD_NAME, daemon=True)
    try:
        thread.start()
        yield beacon
    finally:
        finished.set()
        if thread.is_alive():  # Ctrl-C may have come while it was starting.
            thread.join()
