"""Real worker processes of one thread each on this machine, with the rows already on the workers, in 8 partitions.

A fit of 10 epochs is timed whole, with its checks and set-up, and divided by 10. dask-ml's `Incremental` around
scikit-learn's `Perceptron` makes 2 passes over the same blocks, each the same work.
The cost of a round is the difference between a long and a short fit on next to no rows. The figure for 100 workers
follows from it by [the formula](cluster.md#when-a-cluster-pays).
"""

import math
from contextlib import contextmanager

import dask.array as da
import numpy as np
from dask import delayed
from distributed import Client, LocalCluster, wait
from sklearn import linear_model

from benchmarks import datasets, peers
from benchmarks.harness import Figure, Ratio
from rosenblatt import Perceptron, distributed
from rosenblatt.distributed.cluster import FAN_IN

PARTITIONS, EPOCHS, PEER_EPOCHS = 8, 10, 2
_UNEVEN = [0, 0.01, 0.05, 0.05, 0.3, 0.35, 0.9]


@contextmanager
def _workers(count):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=count, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        yield client


def _spread(client, *arrays, shares=None):
    """Each array as a Dask array in the workers' memory, cut at these shares of its rows."""
    shares = np.linspace(0, 1, PARTITIONS + 1) if shares is None else np.array([0, *shares, 1])
    cuts, workers = (shares * arrays[0].shape[0]).astype(int), sorted(client.nthreads())

    def block(array, i):
        part = array[cuts[i] : cuts[i + 1]]
        (sent,) = client.scatter([part], [workers[i % len(workers)]], hash=False)
        # Copied there, since an array that has just arrived is often unaligned, which slows both sides.
        return da.from_delayed(delayed(sent).copy(), part.shape, meta=array[:0])

    spread = client.persist([da.concatenate([block(array, i) for i in range(len(cuts) - 1)]) for array in arrays])
    wait(spread)
    return spread


def _fit(X, y, epochs, **options):
    return lambda: distributed.fit(Perceptron(max_iter=epochs, tol=None, **options), X, y)


def _per_epoch(bench, client, name, X, y):
    job, classes = f"an epoch, {name}, workers: {len(client.nthreads())}", np.unique(y)
    X, y = _spread(client, X, y)
    ours = _fit(X, y, EPOCHS, average=False)
    epochs = ours().n_iter_
    if not (wrappers := peers.optional("dask_ml.wrappers")):
        return Figure(job, bench.seconds(ours) / epochs * 1e3, "ms")

    def theirs():
        model = wrappers.Incremental(linear_model.Perceptron())
        for _ in range(PEER_EPOCHS):
            model.partial_fit(X, y, classes=classes)

    seconds = bench.times({"": ours, "dask-ml": theirs})
    return Ratio(job, seconds[""] / epochs, "dask-ml", seconds["dask-ml"] / PEER_EPOCHS, 4)


def _round_seconds(bench, client, n_features, rounds):
    """Few rows that no hyperplane separates, so that the passes cost nothing and the fit never ends early."""
    X, y = _spread(client, *datasets.sparse_rows(50 * PARTITIONS, n_features, 1, seed=bench.random))
    seconds = bench.times({count: _fit(X, y, count, average=True) for count in (1, 1 + rounds)})
    return max(seconds[1 + rounds] - seconds[1], 0) / rounds


def _cost_of_a_round(bench, client):
    n_features = bench.size(1_000_000)
    fixed = _round_seconds(bench, client, 10, 2 if bench.toy else 30)
    per_megabyte = max(_round_seconds(bench, client, n_features, 3) - fixed, 0) / (8 * n_features / 1e6)
    where = f"{PARTITIONS} partitions on 2 workers"
    yield Figure("fixed cost of a round", fixed * 1e3, "ms", note=where)
    yield Figure("cost of a round for each megabyte of weights", per_megabyte * 1e3, "ms", note=f"{where}, averaged")
    levels = math.ceil(math.log(100, FAN_IN))
    seconds = fixed * 100 / PARTITIONS + levels * per_megabyte
    yield Figure("a round on 100 workers with 1 MB of weights", seconds * 1e3, "ms", note="worked out, not measured")


def _accuracy(client, name, X, y, X_test, y_test):
    alone = 100 * Perceptron().fit(X, y).score(X_test, y_test)
    layouts = {
        "even": (slice(None), None),
        "uneven and empty": (slice(None), _UNEVEN),
        "sorted by class": (np.argsort(y, kind="stable"), None),
    }
    for layout, (order, shares) in layouts.items():
        model = distributed.fit(Perceptron(), *_spread(client, X[order], y[order], shares=shares))
        accuracy, note = 100 * model.score(X_test, y_test), f"one machine: {alone:.2f}%"
        yield Figure(f"accuracy on {name}, partitions {layout}", accuracy, "%", at_least=alone - 1, note=note)


def run(bench):
    jobs = {
        "dense 800k x 100": datasets.dense(bench.size(800_000), 100, dtype=np.float32, seed=bench.random),
        "dense 50k x 500, 10 classes": datasets.dense(bench.size(50_000), 500, 10, np.float32, bench.random),
        "sparse 400k x 50k": datasets.sparse_rows(bench.size(400_000), 50_000, 50, seed=bench.random),
    }
    for count in (1, 2):
        with _workers(count) as client:
            for name, (X, y) in jobs.items():
                yield _per_epoch(bench, client, name, X, y)
            if count == 2:
                yield from _cost_of_a_round(bench, client)
                for public in bench.public("MNIST", "a9a"):
                    yield from _accuracy(client, *public)
