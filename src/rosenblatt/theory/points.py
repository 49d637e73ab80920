"""The signed points a_i = y_i (x_i, 1). A hyperplane v separates the classes when every a_i . v > 0."""

from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.theory.deadline import Deadline
from rosenblatt.theory.problem import Problem, dense

# Sparse data with fewer cells than this is made dense, so that it can be centred.
_SMALL_CELLS = 2**22
_CENTRE_SAMPLE = 1001


def signed_points(X: Any, signs: np.ndarray) -> Any:
    """Return the matrix whose rows are y_i (x_i, 1), sparse if `X` is."""
    if sparse.issparse(X):
        return sparse.csr_array(sparse.diags_array(signs) @ sparse.hstack([X, np.ones((len(signs), 1))]))
    points = np.column_stack([X, np.ones(len(signs))])
    points *= signs[:, None]
    return points


def used_columns(matrix: Any) -> np.ndarray:
    """Return the columns that hold anything but zeros."""
    if sparse.issparse(matrix):
        return np.unique(matrix.indices[matrix.data != 0])
    return np.flatnonzero(matrix.any(axis=0))


class ScaledPoints:
    """The signed points after each column is shifted and scaled to fit [-1, 1], which keeps separability.

    Scales are powers of two, so each entry of `matrix` is its exact value, rounded once. `exact` gives that
    value unrounded.
    """

    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self.X, self.signs = problem.X, problem.signs
        self.n_features = self.X.shape[1]
        self.columns = np.arange(self.n_features)
        if sparse.issparse(self.X):
            self.columns = used_columns(self.X)
            self.X = self.X[:, self.columns]
            if self.X.shape[0] * self.X.shape[1] <= _SMALL_CELLS:
                self.X = dense(self.X)
        self.matrix = self._scale_sparse() if sparse.issparse(self.X) else self._scale_dense(deadline)

    def _scale_sparse(self) -> Any:
        self.centre = np.zeros(self.X.shape[1])
        self.exponents = np.frexp(abs(self.X).max(axis=0).toarray().ravel())[1]
        scaled = self.X.copy()
        scaled.data = np.ldexp(scaled.data, -self.exponents[scaled.indices])
        return signed_points(scaled, self.signs)

    def _scale_dense(self, deadline: Deadline) -> np.ndarray:
        X = self.X
        # A value from the column, unlike its mean, adds no digits to the exact arithmetic.
        sample = X[:: len(X) // _CENTRE_SAMPLE + 1]
        self.centre = np.sort(sample, axis=0)[len(sample) // 2]
        # Scaling before the subtraction keeps it from overflowing.
        extremes = np.array([X.min(axis=0), X.max(axis=0)])
        size = _exponents(extremes)
        centre = np.ldexp(self.centre, -size)
        spread = _exponents(np.ldexp(extremes, -size) - centre)
        self.exponents = size + spread
        matrix = np.empty((len(X), X.shape[1] + 1))
        step = _SMALL_CELLS // matrix.shape[1] + 1
        for start in range(0, len(X), step):
            deadline.check()
            part = slice(start, start + step)
            matrix[part] = signed_points(np.ldexp(np.ldexp(X[part], -size) - centre, -spread), self.signs[part])
        return matrix

    def exact(self, row: int) -> tuple[dict[int, int], int]:
        """Return a point as integer numerators by column, and their common denominator."""
        values = dense(self.X[[row]])[0]
        entries = {len(values): Fraction(1)}
        for column in np.flatnonzero(values != self.centre).tolist():
            shifted = Fraction(values[column]) - Fraction(self.centre[column])
            entries[column] = shifted / Fraction(2) ** int(self.exponents[column])
        denominator = max(entry.denominator for entry in entries.values())
        factor = int(self.signs[row]) * denominator
        return {j: entry.numerator * (factor // entry.denominator) for j, entry in entries.items()}, denominator

    def unscale(self, normal: np.ndarray) -> tuple[np.ndarray, Fraction]:
        """Turn a hyperplane for the scaled points into weights and an exact bias for the data as given."""
        normal = np.ldexp(normal, -_exponents(normal))
        # Data near the ends of the float range needs all the weights scaled alike to stay inside it.
        shift = int(np.clip(0, self.exponents.max(initial=0) - 960, self.exponents.min(initial=0) + 1020))
        weights = np.ldexp(normal[:-1], shift - self.exponents)
        bias = Fraction(normal[-1]) * Fraction(2) ** shift
        bias -= sum(Fraction(weights[j]) * Fraction(self.centre[j]) for j in np.flatnonzero(self.centre))
        w = np.zeros(self.n_features)
        w[self.columns] = weights
        return w, bias


def _exponents(values: np.ndarray) -> np.ndarray:
    return np.frexp(np.abs(values).max(axis=0))[1]
