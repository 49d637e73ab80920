"""Test accuracy and fit time of `Perceptron(average=True, margin="auto", multiclass="joint")`, untuned.

The target is 1.5 points below `LinearSVC`, or a higher floor where one is set. Tables are standardised, text is
sublinear TF-IDF, and a set with no test file is split 80/20. Each fit is timed once, at its defaults.
"""

import time

from sklearn import linear_model, svm
from sklearn.datasets import load_digits

from benchmarks import datasets
from benchmarks.harness import Figure
from rosenblatt import Perceptron

FLOORS = {"MNIST": 92.8, "letter": 77, "20 newsgroups": 84.7}


def run(bench):
    X, y = load_digits(return_X_y=True)
    for name, *data in [("digits", X[::2], y[::2], X[1::2], y[1::2]), *bench.public(*datasets.PUBLIC)]:
        ours = Perceptron(average=True, margin="auto", multiclass="joint")
        ours.fit(data[0][:: 1 + len(data[1]) // 500], data[1][:: 1 + len(data[1]) // 500])  # Loads the compiled code.
        others = {
            "our defaults": Perceptron(),
            "scikit-learn's Perceptron": linear_model.Perceptron(),
            "LinearSVC": svm.LinearSVC(),
            "LogisticRegression": linear_model.LogisticRegression(),
        }
        (score, seconds), results = _measure(ours, *data), {k: _measure(model, *data) for k, model in others.items()}
        note = "; ".join(f"{other} {percent:.1f}% in {took:.2g} s" for other, (percent, took) in results.items())
        floor = max(results["LinearSVC"][0] - 1.5, FLOORS.get(name, 0))
        yield Figure(name, score, "%", at_least=floor, note=f"in {seconds:.2g} s; {note}")


def _measure(model, X, y, X_test, y_test):
    started = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - started
    return 100 * model.score(X_test, y_test), seconds
