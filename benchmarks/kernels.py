"""`KernelPerceptron` with a polynomial kernel of degree 4 and 3 averaged epochs, beside `SVC` with the same kernel."""

import sys
import time
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from benchmarks.harness import Figure, Ratio, peak_megabytes
from rosenblatt import KernelPerceptron

KERNEL = {"kernel": "poly", "degree": 4}
EPOCHS = {"max_iter": 3, "tol": None, "average": True}
WHOLE_SET = f"""import sys, time
from benchmarks import datasets
from rosenblatt import KernelPerceptron
X, y, X_test, y_test = datasets.public("MNIST", sys.argv[1])
started = time.perf_counter()
model = KernelPerceptron(**{KERNEL | EPOCHS}).fit(X, y)
print(time.perf_counter() - started, model.score(X_test, y_test))"""


def run(bench):
    X, y = load_digits(return_X_y=True)
    ours, svm = KernelPerceptron(**KERNEL, **EPOCHS), SVC(**KERNEL)
    yield bench.race("fit, digits", lambda: ours.fit(X, y), {"SVC": lambda: svm.fit(X, y)}, 1)
    yield bench.race("predict, digits", lambda: ours.predict(X), {"SVC": lambda: svm.predict(X)}, 1)
    for _, X, y, X_test, y_test in bench.public("MNIST"):
        chosen = np.arange(bench.size(15_000))
        for coef0 in (0, 1):
            ours.set_params(coef0=coef0)
            own = bench.seconds(partial(ours.fit, X[chosen], y[chosen]))
            started = time.perf_counter()
            svm.set_params(coef0=coef0, cache_size=2000).fit(X[chosen], y[chosen])
            yield Ratio(f"fit, {len(chosen):,} rows of MNIST, {coef0=}", own, "SVC", time.perf_counter() - started, 4)
            scores = [100 * model.score(X_test, y_test) for model in (ours, svm)]
            yield Figure(f"test accuracy, {coef0=}, with SVC's as the target", scores[0], "%", at_least=scores[1])
        peak, printed = peak_megabytes(sys.executable, "-c", WHOLE_SET, bench.data)
        seconds, score = map(float, printed.split())
        yield Figure("test accuracy on all of MNIST", 100 * score, "%", at_least=98, note=f"fitted in {seconds:.1f} s")
        yield Figure("peak memory of that process", peak, "MB", at_most=1500)
