"""scikit-learn's input contract: its checks, messages and feature names, skipped where plain arrays need none."""

import copy
import os
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import validate_data

from rosenblatt.training.examples import check_lengths
from rosenblatt.training.labels import as_labels, encode_labels
from rosenblatt.training.rows import Rows, as_rows, check_values, unmasked
from rosenblatt.training.threads import available_threads

_CORES = os.cpu_count() or 1


def checked_rows(estimator: BaseEstimator, X: Any, threads: int = 1, any_order: bool = False) -> Rows:
    """X as rows. NaN and infinity are found later, when the rows are scored."""
    plain = isinstance(X, np.ndarray) and type(X) is not np.matrix and X.dtype.kind in "biuf"
    if (plain or sparse.issparse(X)) and X.ndim == 2 and 0 not in X.shape:
        return as_rows(X, threads, any_order)
    try:
        # Sparse columns of a DataFrame arrive as a sparse matrix, whose indices `as_rows` checks.
        array = check_array(X, accept_sparse=True, ensure_all_finite=False, estimator=estimator, input_name="X")
        return as_rows(array, threads, any_order)
    except (TypeError, ValueError):
        _refuse_other_columns(X)
        raise


def _refuse_other_columns(X: Any) -> None:
    """Name a data frame's first column that holds no numbers, which scikit-learn's message does not."""
    for name in X.columns if hasattr(type(X), "columns") else ():
        cells = np.asarray(X[name])
        try:
            if cells.dtype.kind in "mMOSU":
                cells.astype(str if cells.dtype.kind in "mM" else object).astype(np.float64)
        except ValueError as error:
            raise ValueError(
                f"Column {name!r} of X does not hold numbers ({error}). Encode it, or use TableClassifier."
            ) from None


def checked_labels(estimator: BaseEstimator, y: Any) -> np.ndarray:
    if y is None:
        raise ValueError(
            f"This {type(estimator).__name__} estimator requires y to be passed, but the target y is None."
        )
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix, but it should be a 1d array with one label a row.")
    y = y if isinstance(y, list | tuple) else unmasked(y)
    is_column = np.shape(y[:1])[1:] == (1,) if isinstance(y, list | tuple) else y.shape[1:] == (1,)
    return as_labels(column_or_1d(y, warn=True) if is_column else y)


def training_classes(rows: Rows, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, of which a fit needs two, and each row's class number."""
    check_lengths(rows.shape[0], len(y))
    classes, labels = encode_labels(y)
    require_two_classes(classes)
    return classes, labels


def require_two_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise ValueError(f"The number of classes has to be greater than one; got 1 class, {classes.item()!r}.")


def learn_features(estimator: BaseEstimator, X: Any, rows: Rows) -> dict[str, Any]:
    """The attributes `n_features_in_` and, if X has them, `feature_names_in_`, without setting them."""
    features = {"n_features_in_": rows.shape[1]}
    if _may_have_names(X):
        probe = copy.copy(estimator)
        validate_data(probe, X, skip_check_array=True)
        if hasattr(probe, "feature_names_in_"):
            features["feature_names_in_"] = probe.feature_names_in_
    return features


def set_features(estimator: BaseEstimator, features: dict[str, Any]) -> None:
    vars(estimator).pop("feature_names_in_", None)
    vars(estimator).update(features)


def matching_rows(estimator: BaseEstimator, X: Any, threads: int = 1, any_order: bool = False) -> Rows:
    """X as rows, which must have the features that the estimator was fitted on."""
    named = _may_have_names(X) or hasattr(estimator, "feature_names_in_")
    if named and getattr(X, "ndim", 2) == 2:
        validate_data(estimator, X, skip_check_array=True, reset=False)
    rows = checked_rows(estimator, X, threads, any_order)
    if rows.shape[1] != getattr(estimator, "n_features_in_", rows.shape[1]):
        check_values(as_rows(rows))  # scikit-learn reports bad values first.
        raise ValueError(
            f"X has {rows.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return rows


def _may_have_names(X: Any) -> bool:
    return not (isinstance(X, np.ndarray | list | tuple) or sparse.issparse(X))


def csr_type() -> type:
    """The class that scikit-learn's `sparse_interface` setting, which older releases lack, asks for."""
    return sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**32:
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    raise ValueError(
        "The 'random_state' parameter must be None, a RandomState or an integer from 0 to 2**32 - 1. "
        f"Got {random_state!r} instead."
    )


def threads_from(n_jobs: Any) -> int:
    """joblib's meaning of `n_jobs`: None is 1, and -1 is every core."""
    if not (n_jobs is None or (isinstance(n_jobs, int | np.integer) and n_jobs != 0)):
        raise ValueError(f"The 'n_jobs' parameter must be None or an integer other than 0. Got {n_jobs!r} instead.")
    if n_jobs is None:
        return 1
    return min(int(n_jobs), _CORES) if n_jobs > 0 else max(available_threads() + 1 + int(n_jobs), 1)
