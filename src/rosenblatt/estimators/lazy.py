"""Prediction on a collection that is computed later, such as Dask's, known only by its methods."""

import copy
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted


def is_lazy(X: Any) -> bool:
    # Asked of the type, since a DataFrame answers for its columns' names.
    return hasattr(type(X), "map_blocks") or hasattr(type(X), "map_partitions")


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """A lazy array of `estimator.method` on each partition of X. Later changes to the estimator do not reach it."""
    apply = _Method(copy.deepcopy(estimator), method)
    nothing = apply.nothing
    if hasattr(type(X), "map_partitions"):
        return X.map_partitions(apply, meta=nothing)
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, but its shape is {X.shape}.")
    X = X.rechunk({1: -1})
    if nothing.ndim == 1:
        return X.map_blocks(apply, drop_axis=1, meta=nothing)
    return X.map_blocks(apply, chunks=(X.chunks[0], nothing.shape[1]), meta=nothing)


def _cut_alike(X: Any, column: Any) -> bool:
    return all(hasattr(type(each), "map_partitions") for each in (X, column)) and X.npartitions == column.npartitions


class LazyClassifierMixin(ClassifierMixin):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted right. Lazy predictions and labels are computed and gathered here."""
        if _cut_alike(X, y):
            # Computed apart, two parts of one sorted table could order their rows differently.
            columns = (y, sample_weight) if _cut_alike(X, sample_weight) else (y,)
            parts = X.map_partitions(_Method(self, "predict").beside, *columns, meta=np.empty(0, object)).compute()
            predicted, truth, *weights = map(np.concatenate, zip(*parts, strict=True))
            sample_weight = weights[0] if weights else sample_weight
        else:
            truth, predicted = (np.asarray(each) if is_lazy(each) else each for each in (y, self.predict(X)))
        return accuracy_score(truth, predicted, sample_weight=sample_weight)


class _Method:
    """`nothing` is the answer for an empty partition, which an estimator would refuse."""

    def __init__(self, estimator: Any, name: str) -> None:
        check_is_fitted(estimator)
        self.estimator, self.__name__, classes = estimator, name, estimator.classes_
        if name == "predict":
            self.nothing = np.empty(0, classes.dtype)
        else:
            single = name == "decision_function" and len(classes) <= 2
            self.nothing = np.empty(0 if single else (0, len(classes)))

    def __call__(self, X: Any) -> np.ndarray:
        if not X.shape[0]:
            return self.nothing
        return getattr(self.estimator, self.__name__)(X).astype(self.nothing.dtype, copy=False)

    def beside(self, X: Any, *columns: Any) -> np.ndarray:
        """The answers and the columns, as one item: their lengths need not agree."""
        together = np.empty(1, object)
        together[0] = self(X), *map(np.asarray, columns)
        return together
