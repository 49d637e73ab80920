"""The cold start, memory beyond the input, and the growth of time with size."""

import tracemalloc

from benchmarks import datasets
from benchmarks.harness import Figure, run_python
from benchmarks.large_fits import FIVE_EPOCHS, describe, large_dense, large_sparse
from rosenblatt import Perceptron

FIRST_FIT = """import time
from sklearn.datasets import load_digits
from rosenblatt import Perceptron
X, y = load_digits(return_X_y=True)
started = time.perf_counter()
Perceptron().fit(X, y)
print(time.perf_counter() - started)"""


def run(bench):
    cache = str(bench.scratch / "compiled")
    for job, limit in (("first fit ever, compiling", 5), ("first fit of a later process", 0.5)):
        yield Figure(job, float(run_python(FIRST_FIT, NUMBA_CACHE_DIR=cache)), "s", at_most=limit)

    model = Perceptron(**FIVE_EPOCHS, n_jobs=2)
    for X, y in (large_dense(bench, bench.draw(50, 300), 10), large_sparse(bench)):
        few = len(y) // 10
        calls = {"all": (X, y), "tenth": (X[:few], y[:few])}
        seconds = bench.times({name: lambda data=data: model.fit(*data) for name, data in calls.items()})
        growth = seconds["all"] / seconds["tenth"]
        yield Figure(f"fit time over that for a tenth of the rows: {describe(X, y)}", growth, "times")
        yield Figure(f"peak memory beyond the input: {describe(X, y)}", _extra_megabytes(model, X, y), "MB")

    n_rows = bench.size(20_000)
    widths = {width: datasets.dense(n_rows, width, seed=bench.random) for width in (2000, 200)}
    seconds = bench.times({width: lambda data=data: model.fit(*data) for width, data in widths.items()})
    yield Figure(f"fit time for 2,000 features over 200, {n_rows:,} rows", seconds[2000] / seconds[200], "times")


def _extra_megabytes(model, X, y):
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
