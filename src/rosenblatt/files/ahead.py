"""Parse blocks on several threads while the caller works on earlier ones."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_MAX_THREADS = 8  # One thread reads for all of them, and memory grows with their number.


def run_ahead(jobs: Iterator[Callable[[], T]]) -> Iterator[T]:
    """Yield each job's result, in order, with a bounded number of jobs under way.

    The first job runs alone: a small file starts no thread, and what the caller learns from the first batch
    can shape the other jobs.
    """
    for job in islice(jobs, 1):
        yield job()
    if (second := next(jobs, None)) is None:
        return

    from concurrent.futures import ThreadPoolExecutor

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(cores, _MAX_THREADS)
    pool = ThreadPoolExecutor(threads, thread_name_prefix="rosenblatt-read")
    try:
        under_way = deque([pool.submit(second)])
        for job in jobs:
            under_way.append(pool.submit(job))
            if len(under_way) > threads + 1:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
