"""The fitted side of `Perceptron`: its coefficients, and predictions from them."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rosenblatt.compiled.learning.single_row import REFUSED, classify_by_model
from rosenblatt.estimators.inputs import checked_rows, csr_type, matching_rows, threads_from
from rosenblatt.estimators.lazy import LazyClassifierMixin, is_lazy, lazily
from rosenblatt.estimators.single_row import FLOAT64, as_one_row_matrix, only_row
from rosenblatt.training.model import LinearModel, narrow
from rosenblatt.training.online import OnlineClassifier
from rosenblatt.training.rows import Rows, SparseRows


class LinearClassifier(LazyClassifierMixin, BaseEstimator):
    """Predicts from the learner's state, or from `coef_` and `intercept_` once the user has had them.

    Those two are built on first use, which lets one sparse row be learned without copying the model. From then
    on they are the user's to read, keep or edit, and they are what predicts until the next rows are learned.
    """

    n_jobs: int | None
    classes_: np.ndarray
    n_features_in_: int
    feature_names_in_: np.ndarray

    _online: OnlineClassifier | None = None
    _shown: dict[str, Any] | None = None
    _columns: dict[str, int] | None = None

    def _fitted(self) -> OnlineClassifier:
        if self._online is None:
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet.")
        return self._online

    def _coefficients(self) -> dict[str, Any]:
        if self._shown is None:
            self._shown = dict(zip(("coef", "intercept"), self._fitted().release_model(), strict=True))
        return self._shown

    def _coefficient(self, name: str) -> Any:
        try:
            return self._coefficients()[name]
        except KeyError:
            raise NotFittedError(f"This {type(self).__name__} instance has no {name}_ yet.") from None

    def _set_coefficient(self, name: str, value: Any) -> None:
        shown = self._coefficients() if self._online else self._shown or {}
        shown = shown | {name: value if sparse.issparse(value) else np.asarray(value)}
        if len(shown) == 2 and shown["intercept"].ndim == 0 and shown["coef"].ndim == 2 and shown["coef"].shape[0] > 1:
            shown["intercept"] = np.full(shown["coef"].shape[0], shown["intercept"])  # scikit-learn broadcasts it.
        self._shown = shown

    @property
    def coef_(self) -> Any:
        """The weights, of shape (1, n_features) for two classes and (n_classes, n_features) for more."""
        return self._coefficient("coef")

    @coef_.setter
    def coef_(self, value: Any) -> None:
        self._set_coefficient("coef", value)

    @property
    def intercept_(self) -> np.ndarray:
        """The biases, one for each row of `coef_`."""
        return self._coefficient("intercept")

    @intercept_.setter
    def intercept_(self, value: Any) -> None:
        self._set_coefficient("intercept", value)

    def _shown_model(self, columns: np.ndarray | None = None) -> LinearModel:
        """`coef_`, or some of its columns, and `intercept_` as dense arrays."""
        coef = self.coef_ if columns is None else self.coef_[:, columns]
        coef = coef.toarray() if sparse.issparse(coef) else np.atleast_2d(coef)
        return LinearModel(coef, np.atleast_1d(self.intercept_))

    def _is_edited(self) -> bool:
        """Whether `coef_` and `intercept_` are no longer what the learner gave."""
        if self._shown is None or self._online is None:
            return self._shown is not None
        return not all(map(np.array_equal, self._shown_model(), self._online.model()))

    def _model_for(self, rows: Rows) -> tuple[LinearModel, Rows]:
        if self._shown is None:
            return self._fitted().model_for(rows)
        few = isinstance(rows, SparseRows) and len(rows.data) < rows.n_features == self.coef_.shape[-1]
        if isinstance(rows, SparseRows) and few and sparse.issparse(self.coef_):
            rows, columns = narrow(rows)
            return self._shown_model(columns), rows
        return self._shown_model(), rows

    def _scoring_threads(self) -> int:
        # scikit-learn's predictions use every core, through BLAS, whatever n_jobs is.
        return threads_from(-1 if self.n_jobs is None else self.n_jobs)

    def _rows_to_score(self, X: Any) -> Rows:
        self._require_fitted()
        return matching_rows(self, X, self._scoring_threads(), any_order=True)

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores w.x + b: of shape (n_samples,) for two classes, else (n_samples, n_classes)."""
        if is_lazy(X):
            return lazily(self, "decision_function", X)
        model, rows = self._model_for(self._rows_to_score(X))
        dtype = np.float32 if rows.dtype == model.coef.dtype == np.float32 else np.float64
        try:
            scores = model.scores(rows, self._scoring_threads(), dtype=dtype)
        except FloatingPointError:  # Scores out of float32's range stay float64.
            scores = model.scores(rows, self._scoring_threads())
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. With two classes, a score of exactly 0 is the first."""
        row = only_row(X)
        if row is not None and self._columns is None and (number := self._classify(row)) != REFUSED:
            return self.classes_[number : number + 1].copy()
        if is_lazy(X):
            return lazily(self, "predict", X)
        return self._predict_rows(self._rows_to_score(X))

    def _predict_rows(self, rows: Rows) -> np.ndarray:
        model, rows = self._model_for(rows)
        numbers, classes = model.predict(rows, self._scoring_threads()), self.classes_
        if not _classes_fit(classes, len(model.coef)):
            raise ValueError(f"classes_ of shape {classes.shape} does not fit {len(model.coef)} rows of coef_.")
        # Clipped, because a stream may have brought only one class so far.
        return np.take(classes, numbers, mode="clip")

    def predict_one(self, x: Any) -> Any:
        """The class of one row.

        Parameters
        ----------
        x : 1-D array, list, one-row sparse matrix, or dict keyed by column number or fitted feature name
        """
        plain = type(x) is np.ndarray and x.dtype is FLOAT64 and x.ndim == 1
        if plain and (number := self._classify(x.ravel())) != REFUSED:
            labels = self.classes_
        else:
            self._require_fitted()
            X = as_one_row_matrix(x, self._columns or {}, getattr(self, "n_features_in_", None))
            if (row := only_row(X)) is not None and (number := self._classify(row)) != REFUSED:
                labels = self.classes_
            else:
                labels, number = self._predict_rows(self._one_matching_row(X)), 0
        # `item` would turn a time in nanoseconds into an integer.
        return labels[number] if labels.dtype.kind in "mM" else labels.item(number)

    def _one_matching_row(self, X: Any) -> Rows:
        rows = checked_rows(self, X)
        if rows.shape[1] != getattr(self, "n_features_in_", rows.shape[1]):
            raise ValueError(f"x has {rows.shape[1]} features, but the model has {self.n_features_in_}.")
        return rows

    def _classify(self, row: Rows) -> int:
        """The class number of one row, or REFUSED if the row or the model needs the general path."""
        shown, online = self._shown, self._online
        if shown is not None:
            coef, intercept = shown.get("coef"), shown.get("intercept")
            if not (type(coef) is type(intercept) is np.ndarray and coef.ndim == 2 and intercept.ndim == 1):
                return REFUSED
            if not (coef.dtype is intercept.dtype and coef.dtype.char in "df" and coef.flags.forc):
                return REFUSED
            number, n_units = classify_by_model(row, coef, intercept), len(coef)
        elif online is not None:
            number = online.classify_row(row)
            if self.classes_ is online.classes:
                return number if number < len(online.labels) else REFUSED
            n_units = online.learner.state.n_units
        else:
            return REFUSED
        if number == REFUSED:
            return REFUSED
        classes = self.classes_
        return number if number < len(classes) and _classes_fit(classes, n_units) else REFUSED

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix. The weights that learning goes on from stay dense in memory."""
        self._require_fitted()
        self.coef_ = csr_type()(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        self._require_fitted()
        self.coef_ = self._shown_model().coef
        return self

    def _require_fitted(self) -> None:
        if self._online is None:
            check_is_fitted(self)

    def __sklearn_is_fitted__(self) -> bool:
        return self._online is not None or len(self._shown or ()) == 2

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _classes_fit(classes: np.ndarray, n_units: int) -> bool:
    """One weight vector serves one class or two, and more serve one each."""
    return classes.ndim == 1 and (len(classes) == n_units or (n_units == 1 and len(classes) == 2))
