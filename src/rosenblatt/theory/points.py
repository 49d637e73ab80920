"""The signed points a_i = y_i (x_i, 1). A hyperplane v separates the classes when every a_i . v > 0."""

from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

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

    def __init__(self, problem: Problem) -> None:
        self.n_features = problem.X.shape[1]
        self.columns = used_columns(problem.X)
        self.signs = problem.signs
        X = problem.X if len(self.columns) == self.n_features else problem.X[:, self.columns]
        self.X = X = dense(X) if X.shape[0] * X.shape[1] <= _SMALL_CELLS else X
        if sparse.issparse(X):
            self.centre = np.zeros(X.shape[1])
            self.exponents = np.frexp(abs(X).max(axis=0).toarray().ravel())[1]
            scaled = X.copy()
            scaled.data = np.ldexp(X.data, -self.exponents[X.indices])
        else:
            # A value from the column, unlike its mean, adds no digits to the exact arithmetic.
            sample = X[:: len(X) // _CENTRE_SAMPLE + 1]
            self.centre = np.sort(sample, axis=0)[len(sample) // 2]
            # Scaling before the subtraction keeps it from overflowing.
            size = _exponents(X)
            scaled = np.ldexp(X, -size)
            scaled -= np.ldexp(self.centre, -size)
            spread = _exponents(scaled)
            np.ldexp(scaled, -spread, out=scaled)
            self.exponents = size + spread
        self.matrix = signed_points(scaled, self.signs)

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
    return np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]
