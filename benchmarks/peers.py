"""The other libraries' perceptrons. Those of the `bench` extra are left out of a run where they are missing."""

import importlib
import importlib.util

import numpy as np
from scipy import sparse
from sklearn import linear_model


def optional(module):
    return importlib.import_module(module) if importlib.util.find_spec(module.partition(".")[0]) else None


def scikit_learn_fits(X, y, **options):
    """A fit for each thread count that could be its best. With two classes it uses one thread whatever it is told."""
    jobs = (1, 2) if len(np.unique(y)) > 2 else (1,)
    models = {f"scikit-learn, n_jobs={n}": linear_model.Perceptron(n_jobs=n, **options) for n in jobs}
    return models, {name: lambda model=model: model.fit(X, y) for name, model in models.items()}


def mlpack_fit(X, y, epochs):
    """mlpack visits the rows in order, and takes only dense float64 rows and numbered classes, made here untimed."""
    mlpack = optional("mlpack")
    if mlpack is None or sparse.issparse(X):
        return {}
    X, y = np.array(X, np.float64), np.unique(y, return_inverse=True)[1]
    return {"mlpack": lambda: mlpack.perceptron(training=X, labels=y, max_iterations=epochs)}
