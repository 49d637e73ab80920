"""`predict` and `decision_function`, each side at its default threads."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.datasets import load_iris

from benchmarks.large_fits import describe, large_dense, large_sparse
from rosenblatt import Perceptron

_KINDS = Perceptron, linear_model.Perceptron
_FITTED_ROWS = 20_000


def _sets(bench):
    X, y = large_dense(bench, bench.draw(20, 300))
    yield "large", X, y, 2
    yield "large", X.astype(np.float32), y, 2
    yield "DataFrame", pd.DataFrame(X), y, 1
    yield "large", *large_dense(bench, bench.draw(20, 300), bench.draw(3, 30)), 2
    yield "large", *large_sparse(bench), 1
    yield "large", *large_dense(bench, bench.draw(100, 300), bench.draw(30, 100), np.float32), 2
    for name, X, y, _, _ in bench.public("MNIST", "20 newsgroups", "a9a", "letter"):
        yield name, X, y, 2 if name == "MNIST" else 1
    yield "iris", *load_iris(return_X_y=True), 1


def run(bench):
    for name, X, y, target in _sets(bench):
        ours, theirs = (kind(max_iter=1, tol=None).fit(X[:_FITTED_ROWS], y[:_FITTED_ROWS]) for kind in _KINDS)
        for method in ("predict", "decision_function"):
            own, peer = (partial(getattr(model, method), X) for model in (ours, theirs))
            yield bench.race(f"{method}, {name}: {describe(X, y)}", own, {"scikit-learn": peer}, target)
