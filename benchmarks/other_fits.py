"""Other fits: small data, penalties, other layouts and the defaults. 5 epochs and `n_jobs=2` unless named."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris

from benchmarks import datasets, peers
from benchmarks.harness import Figure
from benchmarks.large_fits import EPOCHS, FIVE_EPOCHS, describe, large_dense, large_sparse
from rosenblatt import Perceptron

PENALTIES = ("l2", "l1", "elasticnet")


def _race(bench, job, X, y, target, shared, own=None, more_peers=None):
    ours = Perceptron(**shared, **({"average": False, "n_jobs": 2} if own is None else own))
    fits = peers.scikit_learn_fits(X, y, **shared)[1] | (more_peers or {})
    return bench.race(f"{job}: {describe(X, y)}", lambda: ours.fit(X, y), fits, target)


def _small_sets(bench):
    for name, X, y, _, _ in bench.public("a9a", "letter", "spambase", "sms_spam"):
        yield name, X, y
    yield "digits", *load_digits(return_X_y=True)
    yield "small", *datasets.dense(bench.draw(1000, 3000), bench.draw(5, 50), bench.draw(3, 8), seed=bench.random)
    yield "small", *datasets.dense(bench.size(bench.draw(10_000, 30_000)), bench.draw(5, 50), seed=bench.random)
    yield "small", *datasets.sparse_rows(bench.size(20_000), bench.draw(500, 5000), bench.draw(8, 30), 2, bench.random)


def run(bench):
    for name, X, y in _small_sets(bench):
        yield _race(bench, name, X, y, 2, FIVE_EPOCHS, more_peers=peers.mlpack_fit(X, y, EPOCHS))
    iris = load_iris(return_X_y=True)
    yield _race(bench, "iris, 5 epochs", *iris, 2, FIVE_EPOCHS, more_peers=peers.mlpack_fit(*iris, EPOCHS))
    yield _race(bench, "iris, defaults but n_iter_no_change=5", *iris, 2, {}, {"n_iter_no_change": 5})
    yield _race(bench, "iris, defaults", *iris, 0.5, {}, {})

    X, y = large_dense(bench, bench.draw(50, 300))
    for penalty in PENALTIES:
        yield _race(bench, penalty, X, y, 4, FIVE_EPOCHS | {"penalty": penalty})
    yield _race(bench, "early stopping", X, y, 3, {"max_iter": EPOCHS, "early_stopping": True})
    yield _race(bench, "Fortran order", np.asfortranarray(X), y, 3, FIVE_EPOCHS)
    yield _race(bench, "DataFrame", pd.DataFrame(X), y, 3, FIVE_EPOCHS)
    yield _race(bench, "bytes", np.clip(X * 30 + 128, 0, 255).astype(np.uint8), y, 3, FIVE_EPOCHS)
    yield _race(bench, "defaults", X, y, 4, {}, {})
    yield _cost_of_averaging(bench, X, y)

    X, y = large_sparse(bench)
    for penalty in PENALTIES:
        yield _race(bench, penalty, X, y, 3, FIVE_EPOCHS | {"penalty": penalty, "alpha": 1e-6})
    yield _race(bench, "defaults", X[: len(y) // 3], y[: len(y) // 3], 4, {}, {})
    yield _cost_of_averaging(bench, X, y)
    for _, X, y, _, _ in bench.public("MNIST", "20 newsgroups"):
        yield _cost_of_averaging(bench, X, y)


def _cost_of_averaging(bench, X, y):
    models = {average: Perceptron(**FIVE_EPOCHS, average=average) for average in (True, False)}
    seconds = bench.times({name: lambda model=model: model.fit(X, y) for name, model in models.items()})
    job = f"time with averaging over time without, one thread: {describe(X, y)}"
    return Figure(job, seconds[True] / seconds[False], "times", at_most=1.25)
