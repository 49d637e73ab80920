"""Checks that turn a guess into a proof.

They rest on one fact: a sum of n products, computed in floats in any order, is off by at most about n / 2
epsilons times the sum of the products' sizes, plus what underflow loses. The bounds here are twice that, which
also covers the rounding of the bounds themselves.
"""

from fractions import Fraction

import numpy as np
from scipy import sparse

from rosenblatt.theory.deadline import Deadline
from rosenblatt.theory.floating import EPSILON
from rosenblatt.theory.points import ScaledPoints
from rosenblatt.theory.problem import Problem, dense

_SMALLEST = float(np.finfo(float).smallest_subnormal)
_BLOCK_ROWS = 8192
# A score is recomputed exactly when rounding may have changed it by more than this share.
_ROUGH = 1e-6


@np.errstate(all="ignore")
def lowest_score(problem: Problem, w: np.ndarray, b: float, deadline: Deadline) -> Fraction:
    """Return a close lower bound on every y_i (w . x_i + b) if all are positive, and 0 otherwise."""
    if not (np.isfinite(w).all() and np.isfinite(b)):
        return Fraction(0)
    bounds = []
    terms = np.count_nonzero(w) + 4
    for start in range(0, len(problem.signs), _BLOCK_ROWS):
        X, signs = problem.X[start : start + _BLOCK_ROWS], problem.signs[start : start + _BLOCK_ROWS]
        scores = signs * (X @ w + b)
        errors = terms * (EPSILON * (abs(X) @ np.abs(w) + abs(b)) + _SMALLEST)
        clear = errors < _ROUGH * np.abs(scores)
        if (scores[clear] < 0).any():
            return Fraction(0)
        if clear.any():
            bounds.append(Fraction((scores - errors)[clear].min()))
        doubtful = np.flatnonzero(~clear)
        for i in doubtful[np.argsort(scores[doubtful])]:
            deadline.check()
            x = sparse.coo_array(X[[i]])
            products = (Fraction(value) * Fraction(weight) for value, weight in zip(x.data, w[x.col], strict=True))
            bounds.append(int(signs[i]) * sum(products, Fraction(b)))
            if bounds[-1] <= 0:
                return Fraction(0)
    return min(bounds)


@np.errstate(all="ignore")
def hulls_surely_meet(points: ScaledPoints, rows: list[int], weights: np.ndarray) -> bool:
    """Prove that exact positive weights exist near these, where the rows leave them no freedom.

    With the largest weight held at 1, the others solve a square system B c = t. If R is a rough inverse and
    ||I - R B|| <= 1/2, then the exact solution is within 2 ||R (t - B c)|| of c.
    """
    order = np.argsort(weights)
    rows, weights = [rows[i] for i in order], weights[order]
    raw = points.X[rows]
    # A column that is constant on these rows only repeats the bias's equation.
    varying = np.flatnonzero(dense(raw.max(axis=0) != raw.min(axis=0)))
    if len(varying) + 2 != len(rows):
        return False
    system = dense(points.matrix[rows][:, np.append(varying, raw.shape[1])]).T
    B, target, c = system[:, :-1], -system[:, -1], weights[:-1] / weights[-1]
    R = np.linalg.pinv(B)
    # Scaling rounded each entry once, and may have lost an entry far below 1e-280 altogether.
    slack = (len(rows) + 4) * EPSILON
    entry_errors = slack * np.abs(system) + 1e-280
    contraction = np.abs(np.eye(len(B)) - R @ B) + np.abs(R) @ entry_errors[:, :-1]
    residual = np.abs(target - B @ c) + entry_errors @ np.append(np.abs(c), 1)
    return bool(contraction.sum(axis=1).max() < 0.4 and c.min() > 2 * (np.abs(R) @ residual).max())
