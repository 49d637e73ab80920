"""Running compiled loops side by side. Threads last for one call, so nothing is left to break after a fork."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Below this many multiplications, starting a thread costs more than it saves.
WORK_PER_THREAD = 2_000_000


def available_threads() -> int:
    """The cores that this process may use. joblib's and Dask's workers get their share in OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores


def shares(n_items: int, work_per_item: int, threads: int) -> list[range]:
    """Cut a range into one part for each thread that there is enough work for."""
    count = max(min(threads, n_items * work_per_item // WORK_PER_THREAD), 1)
    return [range(n_items * share // count, n_items * (share + 1) // count) for share in range(count)]


def run_together(task: Callable[[T, threading.Event], R], parts: Sequence[T]) -> list[R]:
    """Run `task` on each part at once. Its event is set when it should give up, after an error or Ctrl-C."""
    cancelled = threading.Event()
    if len(parts) == 1:
        return [task(parts[0], cancelled)]
    with ThreadPoolExecutor(len(parts) - 1) as pool:
        try:
            others = [pool.submit(task, part, cancelled) for part in parts[1:]]
            return [task(parts[0], cancelled), *(other.result() for other in others)]
        finally:
            cancelled.set()
