"""Decide whether a hyperplane separates two classes: guess in floats, then prove."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rosenblatt.theory.active_set import Meeting
from rosenblatt.theory.deadline import Deadline, Undecided
from rosenblatt.theory.descent import rough_separator
from rosenblatt.theory.exact import search_exactly
from rosenblatt.theory.floating import search_in_floats
from rosenblatt.theory.points import ScaledPoints
from rosenblatt.theory.problem import Problem, as_problem, dense
from rosenblatt.theory.verdict import Separability
from rosenblatt.theory.verify import hulls_surely_meet, lowest_score

# So few rows are quick to weigh exactly, which gives a student 0.5 and not 0.5000000000000001.
_FEW_ROWS = 6
_ROUNDINGS = 64
_TWIN_CANDIDATES = 16

Plane = tuple[np.ndarray, float]


def check_separable(X: Any, y: Any, *, time_limit: float | None = 60.0) -> Separability:
    """Prove that a hyperplane separates two classes, or that none does.

    Both answers hold for the numbers exactly as given: they are verified in exact arithmetic or with a
    rigorous bound on rounding, never up to a tolerance.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Any two labels; the one that sorts last is the positive class. A single class is separable.
    time_limit : float or None, default=60.0
        Seconds after which the answer is None. None means no limit.

    Returns
    -------
    Separability
        `.separable` is True with a hyperplane `.w`, `.b`; False with `.rows` and `.weights` whose weighted
        means, one a class, are the same point; or None with a `.reason`.

    Examples
    --------
    >>> check_separable([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).separable
    True
    >>> xor = check_separable([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> xor.separable, xor.point
    (False, array([0.5, 0.5]))
    """
    deadline = Deadline(time_limit)
    return decide(as_problem(X, y), deadline)


def decide(problem: Problem, deadline: Deadline) -> Separability:
    """Run `check_separable` on input that is already checked."""
    classes, n_features = problem.classes, problem.X.shape[1]
    try:
        proof = _prove(problem, deadline)
    except Undecided as stop:
        return Separability(None, classes, n_features, reason=str(stop))
    if not isinstance(proof, Meeting):
        return Separability(True, classes, n_features, w=proof[0], b=proof[1])
    order = np.argsort(proof.rows)
    rows, weights = np.array(proof.rows)[order], proof.weights[order]
    signs = problem.signs[rows].astype(int)
    weights /= np.where(signs > 0, weights[signs > 0].sum(), weights[signs < 0].sum())
    point = weights[signs > 0] @ problem.X[rows[signs > 0]]
    return Separability(False, classes, n_features, rows=rows, weights=weights, row_signs=signs, point=point)


def _prove(problem: Problem, deadline: Deadline) -> Plane | Meeting:
    """Try each method in turn, from the cheapest."""
    if len(problem.classes) == 1:
        return np.zeros(problem.X.shape[1]), float(problem.signs[0])
    if problem.rounded:
        raise Undecided("X holds numbers that a 64-bit float cannot hold exactly; convert it to float to accept that")
    deadline.check()
    points = ScaledPoints(problem, deadline)
    if twins := _opposite_twins(points):
        return twins

    normal = rough_separator(points.matrix, deadline)
    scores = points.matrix @ normal
    if scores.min() > 0 and (plane := _verified_plane(problem, points, normal, deadline)):
        return plane

    guess = search_in_floats(points.matrix, scores, deadline, enough=0.5)
    if guess.meeting:
        if len(guess.meeting.rows) > _FEW_ROWS and hulls_surely_meet(points, *guess.meeting):
            return guess.meeting
    elif plane := _verified_plane(problem, points, guess.normal, deadline):
        return plane

    found = search_exactly(points, guess, deadline)
    if isinstance(found, Meeting):
        return found
    if plane := _verified_plane(problem, points, found, deadline, _ROUNDINGS):
        return plane
    raise Undecided(
        "the classes do not quite touch, but the gap is as small as the rounding of the numbers, "
        "and no hyperplane with floating-point weights was found to pass through it"
    )


def _opposite_twins(points: ScaledPoints) -> Meeting | None:
    """Look for two equal rows of different classes, the plainest proof there is."""
    keys = points.signs * (points.matrix @ np.random.default_rng(0).normal(size=points.matrix.shape[1]))
    order = np.argsort(keys)
    candidates = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(points.signs[order]) != 0))
    for position in candidates[:_TWIN_CANDIDATES]:
        rows = order[position : position + 2].tolist()
        if np.array_equal(*dense(points.X[rows])):
            return Meeting(rows, np.ones(2))
    return None


@np.errstate(all="ignore")
def _verified_plane(
    problem: Problem, points: ScaledPoints, normal: np.ndarray, deadline: Deadline, attempts: int = 1
) -> Plane | None:
    """Round a hyperplane to floats so that it separates, and if possible so that `X @ w + b` shows it."""
    verified = None
    for w, b in _roundings(points, normal, attempts):
        deadline.check()
        if lowest_score(problem, w, b, deadline) > 0:
            verified = w, b
            if (problem.signs * (problem.X @ w + b) > 0).all():
                break
    return verified


def _roundings(points: ScaledPoints, normal: np.ndarray, attempts: int) -> Iterator[Plane]:
    if not (np.isfinite(normal).all() and normal.any()):
        return
    # Each multiple of the hyperplane rounds differently, and one may fit a gap that the others miss.
    for factor in [1, *np.random.default_rng(0).uniform(1, 2, attempts - 1)]:
        w, b = points.unscale(normal * factor)
        if len(w) <= 3 and factor == 1:
            # A hyperplane this small is printed, so short numbers come first.
            plane = np.append(w, float(b)) / np.abs(w).max()
            for digits in (1, 2, 3, 6):
                short = np.array([float(f"{value:.{digits}g}") for value in plane])
                yield short[:-1], float(short[-1])
        yield w, float(b)
    # A gap next to zero can be too narrow for the bias of small weights: it underflows.
    if attempts > 1:
        for direction in (-np.inf, np.inf):
            yield 16 * w, float(np.nextafter(16 * float(b), direction))
