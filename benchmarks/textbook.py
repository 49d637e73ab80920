"""Traces, proofs and pictures. No peer does these jobs, so the targets are times."""

import io
import tracemalloc

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Picture
from sklearn.datasets import load_breast_cancer, load_digits, load_iris

from benchmarks import datasets
from benchmarks.harness import Figure
from rosenblatt import Perceptron, check_separable, mistake_bound, plot, textbook


def _read(bench, name):
    table = pd.read_csv(bench.data / name, header=None)
    return table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()


def _timed(bench, job, call, at_most=None):
    return Figure(job, bench.seconds(call), "s", at_most=at_most)


def _sonar_traces(bench, X, y):
    for order, limit in (("cyclic", 1.5), ("restart", 3)):

        def trace(order=order):
            return textbook.primal(X, y, order=order, max_updates=bench.size(10**7))

        yield _timed(bench, f"primal, sonar, {order} order: {trace().n_updates:,} updates", trace, limit)
    tracemalloc.start()
    str(trace())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Figure("memory to make and print that trace", peak / 1e6, "MB", at_most=100)


def _draw(kind, *arguments):
    kind(*arguments, ax=Picture().subplots()).figure.savefig(io.BytesIO(), format="png")


def run(bench):
    digits, labels = load_digits(return_X_y=True)
    proofs = {"breast cancer": [load_breast_cancer(return_X_y=True)]}
    proofs["the slowest digit against the rest"] = [(digits, labels == d) for d in range(1 if bench.toy else 10)]
    if bench.data:
        proofs["sonar"] = [_read(bench, "sonar/sonar.csv")]
        proofs["banknote"] = [_read(bench, "banknote/banknote_authentication.csv")]
        yield from _sonar_traces(bench, *proofs["sonar"][0])
    for name, sets in proofs.items():
        slowest = max(bench.seconds(lambda data=data: check_separable(*data)) for data in sets)
        yield Figure(f"check_separable, {name}", slowest, "s", at_most=2)
    yield _timed(bench, "mistake_bound, breast cancer", lambda: mistake_bound(*proofs["breast cancer"][0]))

    flowers, kinds = load_iris(return_X_y=True)
    two_kinds = flowers[:100, :2], kinds[:100]
    for algorithm in (textbook.primal, textbook.dual, textbook.pocket):
        yield _timed(bench, f"{algorithm.__name__}, iris, printed", lambda call=algorithm: str(call(*two_kinds)))
    animation = plot.animate(textbook.primal(*two_kinds), max_frames=3 if bench.toy else 20)
    yield _timed(bench, "animate, saved as a GIF of 20 frames", lambda: animation.save(bench.scratch / "steps.gif"))
    X, y = datasets.dense(bench.size(10**6), bench.draw(2, 10), seed=bench.random)
    model = Perceptron().fit(X, y.astype(np.int8))
    yield _timed(bench, f"boundary, {len(X):,} points, saved", lambda: _draw(plot.boundary, model, X, y), 3)
    yield _timed(bench, "history, saved", lambda: _draw(plot.history, model))
