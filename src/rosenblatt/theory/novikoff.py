"""Novikoff's bound on the number of updates."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.theory.deadline import Deadline, Undecided
from rosenblatt.theory.descent import widest_multipliers
from rosenblatt.theory.floating import EPSILON, search_in_floats
from rosenblatt.theory.points import signed_points, used_columns
from rosenblatt.theory.problem import Problem, as_problem
from rosenblatt.theory.separability import decide
from rosenblatt.theory.verify import lowest_score

# Past this many cells in the largest possible support, gradient steps are quicker than the active set.
_ACTIVE_SET_CELLS = 1_000_000
_WIDEST_WITHIN = 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class MistakeBound:
    """Novikoff's bound for a data set, with the bias as an extra feature. It prints as a sentence.

    Attributes
    ----------
    radius : float
        R, the greatest length of any (x, 1).
    margin : float
        The least y (w . x + b) under the hyperplane below: a margin that is attained, rounded down.
    bound : float
        (R / margin)^2. Started from zero, the perceptron makes no more updates than this, in any order.
    w : ndarray
    b : float
        The hyperplane, scaled so that (w, b) has length 1.
    widest : bool
        Whether the margin was found to be within 0.01% of the widest. If not, the bound holds but is loose.
    """

    radius: float
    margin: float
    bound: float
    w: np.ndarray
    b: float
    widest: bool

    def __repr__(self) -> str:
        updates = f"{math.floor(self.bound):,}" if self.bound < 1e15 else f"{self.bound:.3g}"
        return (
            f"The perceptron makes at most (R / γ)² = {updates} updates on this data, in any order: the radius "
            f"R is {self.radius:.6g} and the margin γ is {'' if self.widest else 'at least '}{self.margin:.6g}."
        )


def mistake_bound(X: Any, y: Any, *, time_limit: float | None = 60.0) -> MistakeBound:
    """Compute Novikoff's bound on the number of updates that the perceptron makes on separable data.

    The bias counts as a weight on an extra feature that is always 1, since that is how the perceptron learns
    it. The margin is therefore narrower than a support vector machine's, which would give a false bound.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Any two labels.
    time_limit : float or None, default=60.0
        Seconds after which the search for a wider margin stops. None means no limit.

    Returns
    -------
    MistakeBound

    Raises
    ------
    ValueError
        If the data is not separable, or was not proved to be: there is no bound then.

    Examples
    --------
    >>> mistake_bound([[3, 3], [4, 3], [1, 1]], [1, 1, -1])  # doctest: +ELLIPSIS
    The perceptron makes at most (R / γ)² = 117 updates on this data, in any order: ...
    """
    deadline = Deadline(time_limit)
    problem = as_problem(X, y)
    verdict = decide(problem, deadline)
    if verdict.w is None or verdict.b is None:
        raise ValueError(f"Novikoff's bound needs separable data. {verdict}")

    # One power of two for all columns keeps the geometry, and keeps squares from overflowing.
    points = signed_points(problem.X, problem.signs)
    unit = 2.0 ** (math.frexp(abs(points).max())[1] - 1)
    points /= unit
    radius = math.sqrt((points * points).sum(axis=1).max()) * unit

    plane = np.append(verdict.w, verdict.b)
    margin, ceiling = _attained_margin(problem, plane), math.inf
    with suppress(Undecided), np.errstate(all="ignore"):
        wider, ceiling = _widest_plane(points, plane, deadline)
        if (wider_margin := _attained_margin(problem, wider)) > margin:
            plane, margin = wider, wider_margin
    plane /= math.hypot(*plane)
    ratio = radius / margin * (1 + 4 * EPSILON) if margin else math.inf
    widest = bool(abs(margin / unit - ceiling) < _WIDEST_WITHIN * ceiling)
    return MistakeBound(radius, margin, ratio * ratio, plane[:-1], float(plane[-1]), widest)


def _widest_plane(points: Any, start: np.ndarray, deadline: Deadline) -> tuple[np.ndarray, float]:
    """Return the hyperplane of the widest margin, and an estimate of that margin from above."""
    columns = used_columns(points)
    if len(columns) * min(len(columns), points.shape[0]) <= _ACTIVE_SET_CELLS:
        normal = search_in_floats(points, points @ start, deadline, enough=1 - 1e-12).normal
        return normal, 1 / np.linalg.norm(normal)
    multipliers = widest_multipliers(points[:, columns], deadline)
    normal = multipliers @ points
    return normal, np.linalg.norm(normal) / multipliers.sum()


def _attained_margin(problem: Problem, plane: np.ndarray) -> float:
    lowest = lowest_score(problem, plane[:-1], plane[-1], Deadline(None))
    return float(lowest / Fraction(math.hypot(*plane))) * (1 - 4 * EPSILON) if lowest else 0.0
