"""Large fits: the whole `fit` call, 5 shuffled epochs, `tol=None`, `average=False`, `n_jobs=2`.

"Reading" is five one-thread passes in a shuffled order that multiply each row by one vector, and learn nothing.
"""

import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks import datasets, peers
from benchmarks.harness import Figure, Ratio
from rosenblatt import Perceptron
from rosenblatt.training.model import LinearModel
from rosenblatt.training.rows import as_rows

EPOCHS = 5
FIVE_EPOCHS = {"max_iter": EPOCHS, "tol": None}
BYTES = 320e6


def describe(X, y):
    kind = f"sparse, {X.nnz // X.shape[0]} a row" if sparse.issparse(X) else str(np.asarray(X).dtype)
    return f"{X.shape[0]:,} x {X.shape[1]:,} {kind}, {len(np.unique(y))} classes"


def large_dense(bench, n_features, n_classes=2, dtype=np.float64):
    n_rows = bench.size(BYTES / n_features / np.dtype(dtype).itemsize)
    return datasets.dense(n_rows, n_features, n_classes, dtype, bench.random)


def large_sparse(bench, n_classes=2):
    per_row = bench.draw(40, 120)
    n_rows = bench.size(BYTES / 12 / per_row)
    return datasets.sparse_rows(n_rows, bench.draw(20_000, 100_000), per_row, n_classes, bench.random)


def _jobs(bench):
    """Each line of the table, as its name, its target, and the data sets that stand for it."""
    widths = [bench.draw(20, 40), bench.draw(40, 100), bench.draw(100, 200)]
    yield "dense", 5, (large_dense(bench, width) for width in widths)
    yield "dense", 8, (large_dense(bench, width, dtype=np.float32) for width in widths)
    yield "wide", 3.5, [large_dense(bench, bench.draw(1000, 4000))]
    yield "MNIST", 10, (data[1:3] for data in bench.public("MNIST"))
    news = [data[1:3] for data in bench.public("20 newsgroups")]
    yield "sparse", 4, [large_sparse(bench), large_sparse(bench, bench.draw(4, 12)), *news]


def _bandwidth(bench):
    """GB/s at which two threads read a large array once."""
    halves = np.ones((2, bench.size(BYTES / 8)), np.int64)
    with ThreadPoolExecutor(2) as pool:
        return halves.nbytes / bench.seconds(lambda: list(pool.map(np.max, halves))) / 1e9


def _shuffled_read(X):
    one_unit, order = (
        LinearModel(np.ones((1, X.shape[1])), np.zeros(1)),
        np.random.default_rng(0).permutation(X.shape[0]),
    )
    return partial(one_unit.predict, as_rows(X), chosen=order.astype(np.uint32))


def run(bench):
    yield Figure("the machine's bandwidth: a sequential read on two threads", _bandwidth(bench), "GB/s")
    lines = []
    for name, target, sets in _jobs(bench):
        ratios = []
        for X, y in sets:
            ours = Perceptron(**FIVE_EPOCHS, average=False, n_jobs=2)
            models, fits = peers.scikit_learn_fits(X, y, **FIVE_EPOCHS)
            calls = {"": partial(ours.fit, X, y), **fits, **peers.mlpack_fit(X, y, EPOCHS)}
            seconds, reading = bench.times(calls), EPOCHS * bench.seconds(_shuffled_read(X))
            own, best = seconds.pop(""), min(fits, key=seconds.get)
            size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
            note = f"{EPOCHS * size / own / 1e9:.0f} GB/s; reading alone takes {reading / own:.0%} of our time"
            note += f"; training accuracy {ours.score(X, y):.1%} against {models[best].score(X, y):.1%}"
            if "mlpack" in seconds:
                note += f"; {seconds['mlpack'] / own:.1f} times mlpack, which does not shuffle"
            yield Ratio(f"{name}: {describe(X, y)}", own, best, seconds[best], target, note)
            ratios.append((seconds[best] / own, min(seconds.values()) / own))
        if ratios:
            lines.append([statistics.geometric_mean(column) for column in zip(*ratios, strict=True)])
    for peer, column in zip(("scikit-learn", "the fastest peer"), zip(*lines, strict=True), strict=True):
        job = f"geometric mean of the {len(lines)} kinds of data, against {peer}"
        yield Figure(job, statistics.geometric_mean(column), "times", at_least=10)
