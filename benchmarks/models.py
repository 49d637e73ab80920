"""`TableClassifier` beside a scikit-learn pipeline (5 epochs each), and saving, loading and exporting a model."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rosenblatt
from benchmarks import datasets
from benchmarks.harness import Figure
from benchmarks.large_fits import EPOCHS, FIVE_EPOCHS


def _table(bench, n_rows):
    X, y = datasets.dense(n_rows, 16, 3, seed=bench.random)
    table = pd.DataFrame(X, columns=[f"x{j}" for j in range(16)])
    for name in table.columns[10:]:
        table[name] = pd.Series(np.round(3 * table[name]).astype(int)).map("kind {}".format)
    return table, y


def run(bench):
    for n_rows in (bench.draw(300, 1000), bench.size(bench.draw(200_000, 400_000))):
        table, y = _table(bench, n_rows)
        encoder = make_column_transformer((StandardScaler(), slice(0, 10)), remainder=OneHotEncoder())
        ours = rosenblatt.TableClassifier(epochs=EPOCHS)
        theirs = make_pipeline(encoder, linear_model.Perceptron(**FIVE_EPOCHS, n_jobs=2 if n_rows > 5000 else 1))
        for method, arguments, target in (("fit", (table, y), 2), ("predict", (table,), 1)):
            own, peer = (partial(getattr(model, method), *arguments) for model in (ours, theirs))
            job = f"TableClassifier.{method}, {n_rows:,} rows of 10 numbers and 6 categories"
            yield bench.race(job, own, {"scikit-learn": peer}, target)

    X, y = datasets.sparse_rows(bench.size(20_000), bench.size(100_000), 100, 20, bench.random)
    model, path = rosenblatt.Perceptron(**FIVE_EPOCHS).fit(X, y), bench.scratch / "saved.model"
    calls = {"save": lambda: rosenblatt.save(model, path), "load": lambda: rosenblatt.load(path)}
    for name, seconds in bench.times(calls | {"to_onnx": lambda: rosenblatt.to_onnx(model)}).items():
        yield Figure(f"{name}, 20 classes x {X.shape[1]:,} features", seconds, "s")
