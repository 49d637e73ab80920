"""What a picture needs to know about a model, whichever library it comes from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.textbook.trace import Trace
from rosenblatt.theory.problem import check_columns, column_names, dense
from rosenblatt.training.model import LinearModel

_PROBE_ROWS = 200


class Classifier(NamedTuple):
    """`predict` gives positions in `classes`. `scores` gives a column a class, the highest being predicted."""

    classes: list[Any]
    predict: Callable[[Any], np.ndarray]
    scores: Callable[[Any], np.ndarray] | None
    linear: LinearModel | None


def linear_classifier(classes: list[Any], coef: np.ndarray, intercept: Any, tie_wins: bool) -> Classifier:
    """One row of `coef` is a hyperplane between two classes; `tie_wins` gives a score of 0 to the second."""
    coef = np.atleast_2d(coef).astype(float)
    intercept = np.broadcast_to(np.asarray(intercept, float), len(coef))
    if len(coef) == 1:
        coef, intercept = np.vstack([np.zeros_like(coef), coef]), np.append(0.0, intercept)

    def scores(X: Any) -> np.ndarray:
        return X @ coef.T + intercept

    def predict(X: Any) -> np.ndarray:
        return (scores(X)[:, 1] >= 0).astype(int) if tie_wins else scores(X).argmax(axis=1)

    return Classifier(classes, predict, scores, LinearModel(coef, intercept))


def as_classifier(model: Any, given: Any, X: Any, labels: np.ndarray) -> Classifier:
    """Read a trace or a fitted model. `given` is the data as the user passed it, and `X` its checked form."""
    if isinstance(model, Trace):
        _check_width(len(model.w), X)
        check_columns(given, model.feature_names)
        plane = linear_classifier(model.classes.tolist(), model.w, model.b, tie_wins=True)
        return plane._replace(predict=lambda X: (model.result.unit_scores(X) >= 0).astype(int))

    _check_width(getattr(model, "n_features_in_", X.shape[1]), X)
    classes = np.asarray(getattr(model, "classes_", labels)).tolist()
    readings = []
    if hasattr(model, "coef_") and hasattr(model, "intercept_"):
        coef = np.atleast_2d(dense(model.coef_))
        _check_width(coef.shape[1], X)
        if max(len(coef), 2) == len(classes):
            readings.append(linear_classifier(classes, coef, model.intercept_, tie_wins=False))
    for name in ("decision_function", "predict_proba"):
        if hasattr(model, name):
            readings.append(_scored_by(getattr(model, name), classes, given))
    if not hasattr(model, "predict"):
        if not readings:
            raise ValueError(f"Cannot draw a {type(model).__name__}: it is neither a trace nor a fitted classifier.")
        return readings[0]

    def predict(X: Any) -> np.ndarray:
        seen, positions = np.unique(np.asarray(model.predict(_like(given, X))), return_inverse=True)
        if unknown := [label for label in seen.tolist() if label not in classes]:
            raise ValueError(f"The model predicts {unknown[0]!r}, which is not one of the classes {classes}.")
        return np.array([classes.index(label) for label in seen.tolist()])[positions.ravel()]

    # Weights and scores do not always mean what they seem to: a support vector machine's are one a pair.
    probe = X[:: X.shape[0] // _PROBE_ROWS + 1]
    predicted = predict(probe)
    for reading in readings:
        scores = reading.scores(probe) if reading.scores else np.empty((0, 0))
        if (
            scores.shape == (len(predicted), len(classes))
            and (leads(scores, predicted) >= -1e-6 * np.abs(scores).max()).all()
        ):
            return reading._replace(predict=predict)
    return Classifier(classes, predict, None, None)


def leads(scores: np.ndarray, classes: np.ndarray | int) -> np.ndarray:
    """Return each row's score for a class, less its best score for any other."""
    own = np.arange(scores.shape[1]) == np.reshape(classes, (-1, 1))
    return np.where(own, scores, 0).sum(axis=1) - np.where(own, -np.inf, scores).max(axis=1)


def _scored_by(method: Callable[[Any], Any], classes: list[Any], given: Any) -> Classifier:
    def scores(X: Any) -> np.ndarray:
        values = np.asarray(method(_like(given, X)), float).reshape(X.shape[0], -1)
        return np.column_stack([np.zeros(len(values)), values]) if values.shape[1] == 1 else values

    return Classifier(classes, lambda X: scores(X).argmax(axis=1), scores, None)


def _like(given: Any, X: Any) -> Any:
    """Put points in the kind of container that the user passed, since a model may pick columns by name."""
    if names := column_names(given):
        return getattr(type(given), "from_pydict", type(given))(dict(zip(names, X.T, strict=True)))
    return X


def _check_width(expected: int, X: Any) -> None:
    if expected != X.shape[1]:
        raise ValueError(f"X has {X.shape[1]} features, but the model was trained on {expected}.")
