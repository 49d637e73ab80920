"""Choosing two axes for data of any width, such that the boundary drawn is true for every point.

A slice through the data, or a projection on its principal components, would show points on the wrong side of
a boundary that classifies them right. Wide data is therefore seen along the model's own scores.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.plot.classifiers import Classifier, leads
from rosenblatt.training.model import LinearModel

_SPREAD_ROWS = 2000
_POWER_STEPS = 30


class View(NamedTuple):
    """The points on two axes, and the model on those axes: as `linear` weights or as a `field` of scores.

    The regions belong to the model's classes, unless `by_class` is False: they are then wrong and right.
    """

    points: np.ndarray
    axis_labels: tuple[str, str]
    linear: LinearModel | None = None
    field: Callable[[np.ndarray], np.ndarray] | None = None
    by_class: bool = True


def choose_view(classifier: Classifier | None, X: Any, numbers: np.ndarray, names: list[str]) -> View:
    """`numbers` are the rows' positions among the classes, of which the model's come first."""
    width = X.shape[1]
    if width <= 2:
        return _direct_view(classifier, X, numbers, names)
    if classifier is None or classifier.scores is None:
        labels = f"first principal component of {width:,} features", "second principal component"
        return View(X @ _completed(X, np.empty((0, width))).T, labels)
    if classifier.linear and len(classifier.classes) <= 3:
        return _linear_view(classifier.linear, X)

    scores, binary = classifier.scores(X), len(classifier.classes) == 2
    lead = leads(scores, 1 if binary else numbers)
    if not binary:  # A class that the model does not know can never win.
        lead[numbers >= scores.shape[1]] = min(lead.min(), -np.abs(lead).max() / 10)
    across = X @ _completed(X, np.empty((0, width)))[0]
    meaning = "the model's score" if binary else "score of a point's own class, less its best rival's"
    at_zero = LinearModel(np.array([[0.0, 0.0], [1.0, 0.0]]), np.zeros(2))
    return View(
        np.column_stack([lead, across]),
        (meaning, f"first principal component of {width:,} features"),
        at_zero,
        by_class=binary,
    )


def _direct_view(classifier: Classifier | None, X: np.ndarray, numbers: np.ndarray, names: list[str]) -> View:
    width = X.shape[1]
    view = View(X, (names[0], names[1])) if width == 2 else View(np.column_stack([X, numbers]), (names[0], "class"))
    if classifier is None:
        return view
    if classifier.linear:
        coef, intercept = classifier.linear
        return view._replace(linear=LinearModel(np.pad(coef, [(0, 0), (0, 2 - width)]), intercept))
    score = classifier.scores or (lambda X: np.eye(len(classifier.classes))[classifier.predict(X)])
    return view._replace(field=lambda grid: score(grid[:, :width]))


def _linear_view(model: LinearModel, X: Any) -> View:
    """With up to three classes, the prediction depends on at most two directions. The view holds them."""
    differences, offsets = model.coef - model.coef[0], model.intercept - model.intercept[0]
    basis = np.empty((0, X.shape[1]))
    for direction in differences[1:]:
        basis = _extended(basis, direction)
    axes, origin = _completed(X, basis), np.zeros(2)
    labels = f"first direction of the weights ({X.shape[1]:,} features)", "second direction of the weights"
    if len(basis) < 2:
        labels = labels[0], "direction of greatest spread along the boundary"
    if not len(basis):
        labels = f"first principal component of {X.shape[1]:,} features", "second principal component"
    elif len(differences) == 2:
        origin[0] = -offsets[1] / math.hypot(*differences[1])
        labels = f"signed distance to the hyperplane ({X.shape[1]:,} features)", labels[1]
    coef = differences @ axes.T
    return View(X @ axes.T - origin, labels, LinearModel(coef, offsets + coef @ origin))


def _completed(X: Any, basis: np.ndarray) -> np.ndarray:
    """Fill an orthonormal basis up to two directions with those of greatest spread, by power iteration."""
    sample = X[:: X.shape[0] // _SPREAD_ROWS + 1]
    sample = sample / (abs(sample).max() or 1)
    random = np.random.default_rng(0)
    while len(basis) < 2:
        longer = _extended(basis, random.normal(size=X.shape[1]))
        for _ in range(_POWER_STEPS):
            along = sample @ longer[-1]
            if len(improved := _extended(basis, (along - along.mean()) @ sample)) > len(basis):
                longer = improved
        basis = longer
    return basis


def _extended(basis: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Add the part of a direction that an orthonormal basis lacks, if there is any."""
    direction = direction / (np.abs(direction).max() or 1)
    for _ in range(2):
        direction = direction - (basis @ direction) @ basis
    length = np.linalg.norm(direction)
    return np.vstack([basis, direction / length]) if length > 1e-13 else basis
