"""One row at a time, with every input check on. Times are per row; river is given dicts, made untimed."""

import numpy as np
from sklearn import linear_model

from benchmarks import datasets, peers
from benchmarks.harness import Figure
from rosenblatt import Perceptron

ROWS = 200


def _each(call, *columns):
    def call_on_each():
        for arguments in zip(*columns, strict=True):
            call(*arguments)

    return call_on_each


def _against_scikit_learn(bench, name, X, y):
    ours, theirs = (kind().partial_fit(X, y, classes=np.unique(y)) for kind in (Perceptron, linear_model.Perceptron))
    rows, labels = [X[i : i + 1] for i in range(ROWS)], [y[i : i + 1] for i in range(ROWS)]
    for method, columns in (("partial_fit", (rows, labels)), ("predict", (rows,))):
        own, peer = (_each(getattr(model, method), *columns) for model in (ours, theirs))
        yield bench.race(f"{method}, {name}", own, {"scikit-learn": peer}, 20, per=ROWS)


def _against_river(bench, river, n_features, target):
    X, y = datasets.dense(ROWS, n_features, seed=bench.random)
    arrays, dicts, labels = list(X), [dict(enumerate(x)) for x in X.tolist()], (y == 1).tolist()
    ours, theirs = Perceptron(), river.Perceptron()
    for method, more in (("learn_one", (labels,)), ("predict_one", ())):
        own, peer = _each(getattr(ours, method), arrays, *more), _each(getattr(theirs, method), dicts, *more)
        yield bench.race(f"{method}, {n_features} features", own, {"river": peer}, target, per=ROWS)


def _growth_with_the_model(bench, average):
    calls = {}
    for n_features in (2**18, 2**10):
        X, y = datasets.sparse_rows(ROWS, n_features, 50, 10, bench.random)
        model = Perceptron(average=average).partial_fit(X, y, classes=range(10))

        def use(row, label, model=model):
            model.learn_one(row, label).predict_one(row)

        calls[n_features] = _each(use, [X[i] for i in range(ROWS)], y.tolist())
    seconds = bench.times(calls)
    job = f"learn and predict a sparse row, 10 classes, average={average}: 2^18 features over 2^10"
    return Figure(
        job, seconds[2**18] / seconds[2**10], "times", at_most=2, note=f"{seconds[2**18] / ROWS * 1e6:.1f} µs"
    )


def run(bench):
    yield from _against_scikit_learn(bench, "20 features", *datasets.dense(ROWS, 20, seed=bench.random))
    yield from _against_scikit_learn(bench, "300 features, 10 classes", *datasets.dense(ROWS, 300, 10, seed=1))
    yield from _against_scikit_learn(bench, "sparse", *datasets.sparse_rows(ROWS, 10_000, 50, seed=bench.random))
    if river := peers.optional("river.linear_model"):
        yield from _against_river(bench, river, 20, 1)
        yield from _against_river(bench, river, 80, 2)
    for average in (False, True):
        yield _growth_with_the_model(bench, average)
