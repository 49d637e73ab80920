"""The picture of a classifier among its points."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from rosenblatt.plot.classifiers import as_classifier
from rosenblatt.plot.scene import Scene
from rosenblatt.textbook.trace import Trace
from rosenblatt.theory.problem import as_matrix, column_names, number_classes


def boundary(model_or_trace: Any, X: Any = None, y: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the points by class, the boundary, each class's side, and a ring round each misclassified point.

    With more than two features, the axes are chosen so that every point lies on its true side of the boundary,
    and their labels say what they are.

    Parameters
    ----------
    model_or_trace : Trace, classifier or None
        A `textbook` trace, or a fitted model with `coef_` and `intercept_`, `decision_function` or `predict`.
        None draws the points alone.
    X : array-like, table or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        The points and their labels. For a trace they default to its own.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rosenblatt import textbook
    >>> ax = boundary(textbook.primal([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['-1', '1', 'boundary']
    """
    model, names = model_or_trace, column_names(X)
    if isinstance(model, Trace) and X is None and y is None:
        X, y, names = model.X, model.y, model.feature_names
    if X is None or y is None:
        raise ValueError("boundary needs both X and y; only a trace can do without them.")
    matrix = as_matrix(X)
    labels, numbers = number_classes(y, matrix.shape[0])
    classifier = None if model is None else as_classifier(model, X, matrix, labels)

    known = classifier.classes if classifier else []
    positions = {label: k for k, label in enumerate(dict.fromkeys([*known, *labels.tolist()]))}
    if known and len(positions) == len(known) + len(labels):
        raise ValueError(f"y holds {labels[:5].tolist()}, but the model's classes are {known[:5]}.")
    numbers = np.array([positions[label] for label in labels.tolist()])[numbers]
    scene = Scene(matrix, numbers, list(positions), names)

    own_figure = ax is None
    ax = ax or pyplot.subplots(layout="constrained")[1]
    scene.draw(ax, classifier, legend_beside=own_figure)
    return ax
