"""The primal, dual and pocket algorithms."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, TypeVar

from rosenblatt.textbook.orders import as_order, record_updates
from rosenblatt.textbook.steps import Steps
from rosenblatt.textbook.trace import DualTrace, PocketTrace, Trace
from rosenblatt.theory.problem import as_problem, column_names
from rosenblatt.training.settings import LARGEST_STEP

T = TypeVar("T", bound=Trace)

# The log takes 4 bytes an update.
MOST_UPDATES = 10**9


def primal(
    X: Any,
    y: Any,
    lr: float = 1.0,
    order: str | Sequence[int] = "restart",
    max_updates: int = 100_000,
    random_state: Any = None,
) -> Trace:
    """Run the perceptron algorithm in its primal form, and record every update.

    Start from w = 0 and b = 0. While some row has y (w . x + b) <= 0, add `lr` y x to w and `lr` y to b.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Any two labels. The one that sorts last is y = +1.
    lr : float, default=1.0
        The learning rate. It scales w and b, and never changes which updates are made.
    order : {"restart", "cyclic", "random"} or list of int, default="restart"
        How the next mistake is found: from the first row again; from the row after the last update; or at
        random among all mistakes. A list gives zero-based rows to try first, each once and in turn, after
        which the run goes on as "restart".
    max_updates : int, default=100_000
        The run ends here if it has not converged.
    random_state : int, Generator or None, default=None
        The seed of `order="random"`.

    Returns
    -------
    Trace

    Examples
    --------
    >>> trace = primal([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> trace.w, trace.b, trace.rows.tolist()
    (array([1., 1.]), -3.0, [0, 2, 2, 2, 0, 2, 2])
    """
    return _run(Trace, X, y, lr, order, max_updates, random_state)


def dual(
    X: Any,
    y: Any,
    lr: float = 1.0,
    order: str | Sequence[int] = "restart",
    max_updates: int = 100_000,
    random_state: Any = None,
) -> DualTrace:
    """Run the perceptron algorithm in its dual form, and record every update.

    Start from alpha = 0 and b = 0. While some row i has y_i (sum_j alpha_j y_j x_j . x_i + b) <= 0, add `lr`
    to alpha_i and `lr` y_i to b. The parameters are those of `primal`.

    The sum is evaluated as w . x_i, with w = sum_j alpha_j y_j x_j. Rounding then cannot make the two forms
    part ways at a near-tie, and large data needs no Gram matrix.

    Returns
    -------
    DualTrace

    Examples
    --------
    >>> trace = dual([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> trace.alpha, trace.b, trace.gram[0]
    (array([2., 0., 5.]), -3.0, array([18., 21.,  6.]))
    """
    return _run(DualTrace, X, y, lr, order, max_updates, random_state)


def pocket(
    X: Any,
    y: Any,
    lr: float = 1.0,
    order: str | Sequence[int] = "cyclic",
    max_updates: int = 100_000,
    random_state: Any = None,
) -> PocketTrace:
    """Run the primal form, count the training errors after every update, and keep the best weights.

    The parameters are those of `primal`, but the default order is "cyclic": on data that cannot be separated,
    "restart" never gets past the first rows that conflict.

    Returns
    -------
    PocketTrace

    Examples
    --------
    >>> trace = pocket([[1], [2], [3], [4], [5], [6]], [0, 0, 1, 0, 1, 1], max_updates=100)
    >>> trace.converged, trace.errors
    (False, 1)
    """
    return _run(PocketTrace, X, y, lr, order, max_updates, random_state)


def _run(kind: type[T], X: Any, y: Any, lr: Any, order: Any, max_updates: Any, random_state: Any) -> T:
    if not (isinstance(lr, Real) and 1 / LARGEST_STEP <= float(lr) <= LARGEST_STEP):
        raise ValueError(f"lr must be a positive number, from {1 / LARGEST_STEP:g} to {LARGEST_STEP:g}; got {lr!r}.")
    if not (isinstance(max_updates, Integral) and 0 <= int(max_updates) <= MOST_UPDATES):
        raise ValueError(f"max_updates must be an integer from 0 to {MOST_UPDATES:,}; got {max_updates!r}.")
    problem = as_problem(X, y)
    if len(problem.classes) < 2:
        raise ValueError(f"The algorithm needs two classes, but every label is {problem.classes.tolist()[0]!r}.")
    order = as_order(order, len(problem.signs))
    # Steps are rebuilt from the data, so the caller must not be able to change it.
    problem = replace(problem, X=problem.X.copy())
    log, converged = record_updates(problem, order, int(max_updates), random_state)
    log.flags.writeable = False
    return kind(Steps(problem, log, float(lr)), converged, order, column_names(X))
