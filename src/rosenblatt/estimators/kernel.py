"""`KernelPerceptron`: the dual form, as a scikit-learn classifier."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rosenblatt.estimators.inputs import (
    checked_labels,
    checked_rows,
    csr_type,
    learn_features,
    matching_rows,
    seed_from,
    set_features,
    training_classes,
)
from rosenblatt.estimators.kernel_functions import KernelFunction, resolve_gamma
from rosenblatt.estimators.lazy import LazyClassifierMixin, is_lazy, lazily
from rosenblatt.estimators.reporting import warn_of_mistakes
from rosenblatt.training.dual import expand, fit_dual
from rosenblatt.training.model import LinearModel, classes_of
from rosenblatt.training.rows import Rows, as_float_matrix, check_values
from rosenblatt.training.settings import Settings
from rosenblatt.training.stopping import Report


class KernelPerceptron(LazyClassifierMixin, BaseEstimator):
    """The perceptron's dual form, f(x) = sign(sum_j a_j K(x, x_j) + b), one-vs-rest for more than two classes.

    Parameters
    ----------
    kernel : {"linear", "poly", "rbf", "sigmoid", "precomputed"} or callable, default="rbf"
        A callable takes two float64 matrices of rows and returns the matrix of their kernel values. With
        "precomputed", X holds each row's kernel values against the training rows.
    degree : int, default=3
        The degree of "poly", which is (gamma x.z + coef0) ** degree.
    gamma : {"scale", "auto"} or float, default="scale"
        "scale" is 1 / (n_features * X.var()), and "auto" is 1 / n_features.
    coef0 : float, default=0.0
        The constant in "poly" and "sigmoid". At 0, "poly" has no terms of lower degree.
    max_iter, tol, shuffle, random_state, n_iter_no_change, average
        As in `Perceptron`.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The training rows that caused an update.
    support_vectors_ : ndarray or CSR matrix of shape (n_support, n_features)
        Those rows. Empty for "precomputed".
    dual_coef_ : ndarray of shape (1, n_support) or (n_classes, n_support)
        The coefficients a_j: each row's signed number of updates, or the mean of that over the rows visited.
    intercept_ : ndarray of shape (1,) or (n_classes,)
    gamma_ : float
        What `gamma` came to.
    classes_, n_features_in_, feature_names_in_, n_iter_, converged_, stop_reason_, n_updates_, history_
        As in `Perceptron`.

    Examples
    --------
    >>> from rosenblatt import KernelPerceptron
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> KernelPerceptron(kernel="poly").fit(corners, [0, 1, 1, 0]).predict(corners)
    array([0, 1, 1, 0])
    """

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        shuffle: bool = True,
        random_state: int | np.random.RandomState | None = 0,
        n_iter_no_change: int | Literal["auto"] = "auto",
        average: bool | Literal["auto"] = "auto",
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_iter_no_change = n_iter_no_change
        self.average = average

    def fit(self, X: Any, y: Any) -> Self:
        """Train on X and y. If this raises or is interrupted, the previous model is left whole."""
        shared = {name: getattr(self, name) for name in ("max_iter", "tol", "shuffle", "n_iter_no_change", "average")}
        settings = Settings(**shared, seed=seed_from(self.random_state))
        y, rows = checked_labels(self, y), checked_rows(self, X)
        features = learn_features(self, X, rows)
        classes, labels = training_classes(rows, y)
        X = _matrix(rows)
        kernel = KernelFunction(self.kernel, self.degree, resolve_gamma(self.gamma, X), self.coef0)
        precomputed = kernel.kernel == "precomputed"
        if precomputed and (sparse.issparse(X) or X.shape[0] != X.shape[1]):
            raise ValueError(f"A precomputed kernel must be a dense square matrix, not sparse or of shape {X.shape}.")

        model, report = fit_dual(None if precomputed else kernel, X, labels, len(classes), settings)
        support = np.flatnonzero(model.coef.any(axis=0))
        vectors = np.empty((0, X.shape[1])) if precomputed else X[support]
        fitted = fitted_attributes(
            kernel, classes, support, vectors, model._replace(coef=model.coef[:, support]), report
        )
        if report.cut_short:
            warn_of_mistakes(classes_of(_scores(fitted, X)) != labels, settings.max_iter)
        set_features(self, features | fitted)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores: of shape (n_samples,) for two classes, else (n_samples, n_classes)."""
        if is_lazy(X):
            return lazily(self, "decision_function", X)
        check_is_fitted(self)
        scores = _scores(vars(self), _matrix(matching_rows(self, X)))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. With two classes, a score of exactly 0 is the first."""
        if is_lazy(X):
            return lazily(self, "predict", X)
        scores = self.decision_function(X)
        return self.classes_[classes_of(scores.reshape(len(scores), -1))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags


def fitted_attributes(
    kernel: KernelFunction, classes: np.ndarray, support: np.ndarray, vectors: Any, dual: LinearModel, report: Report
) -> dict[str, Any]:
    """What a fit or a model file gives the estimator. `dual` has a column for each support vector."""
    return {
        "_kernel": kernel,
        "gamma_": kernel.gamma,
        "classes_": classes,
        "support_": support,
        "support_vectors_": vectors,
        "dual_coef_": dual.coef,
        "intercept_": dual.intercept,
        "n_iter_": report.n_epochs,
        "n_updates_": report.n_updates,
        "converged_": report.converged,
        "stop_reason_": report.stop_reason,
        "history_": report.history,
    }


def _matrix(rows: Rows) -> Any:
    """Checked rows as a float64 array or canonical CSR matrix, which is what the kernels take."""
    check_values(rows)
    return as_float_matrix(rows, csr_type().__name__)


def _scores(fitted: Any, X: Any) -> np.ndarray:
    kernel, coef = fitted["_kernel"], fitted["dual_coef_"]
    if kernel.kernel == "precomputed":
        return X[:, fitted["support_"]] @ coef.T + fitted["intercept_"]
    return expand(kernel, X, fitted["support_vectors_"], coef) + fitted["intercept_"]
