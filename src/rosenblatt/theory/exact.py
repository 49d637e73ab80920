"""The active-set search in exact arithmetic, for what floats cannot settle."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import lcm

import numpy as np
from scipy import linalg

from rosenblatt.theory.active_set import Meeting, meeting_at, search
from rosenblatt.theory.deadline import Deadline
from rosenblatt.theory.floating import EPSILON, Guess, search_in_floats
from rosenblatt.theory.lifting import dependent_positions, solve_exactly
from rosenblatt.theory.points import ScaledPoints, used_columns
from rosenblatt.theory.problem import dense

Vector = dict[int, int]

_BATCH = 128
_FLAT = 1e-11
_MAX_MAGNIFIED_COLUMNS = 1000


def search_exactly(points: ScaledPoints, guess: Guess, deadline: Deadline) -> Meeting | np.ndarray:
    """Go on from a guess to a meeting of the hulls, or to a separating hyperplane (rounded to floats)."""
    support = ExactSupport(points, deadline)
    for start in _starts(support, points, guess, deadline):
        if start.meeting:
            *rows, last = start.meeting.rows
            support.reset(rows)
            if meeting := meeting_at(support, last, support.coordinates(last)):
                return support.weigh(meeting)
    support.reset(guess.support)
    meeting = search(support, deadline)
    return support.weigh(meeting) if meeting else support.normal


def _starts(support: "ExactSupport", points: ScaledPoints, guess: Guess, deadline: Deadline) -> Iterable[Guess]:
    """Yield the guess, and then a second one made with the data's flat directions magnified.

    A column computed from others differs from their exact combination by rounding noise. Floats cannot see
    that noise, yet a proof must balance it too. Magnifying it saves many rounds of the exact search.
    """
    yield guess
    columns = used_columns(points.matrix[guess.pool])
    if len(columns) > _MAX_MAGNIFIED_COLUMNS:
        return
    n_rows = points.matrix.shape[0]
    rows = np.union1d(guess.pool, np.arange(0, n_rows, max(1, n_rows // (8 * len(columns)))))
    pooled = dense(points.matrix[rows][:, columns])
    _, lengths, directions = linalg.svd(pooled, full_matrices=False)
    flat = lengths < _FLAT * lengths[0]
    if not flat.any():
        return
    magnified = pooled @ directions.T
    for j in np.flatnonzero(flat):
        direction = dict(zip(columns.tolist(), map(int, np.ldexp(directions[j], 62)), strict=True))
        magnified[:, j] = [float(support.score(row, direction)) for row in rows.tolist()]
    magnified /= np.maximum(np.abs(magnified).max(axis=0), np.finfo(float).tiny)
    second = search_in_floats(magnified, np.zeros(len(rows)), deadline, enough=0.5)
    if second.meeting:
        yield second._replace(meeting=Meeting(rows[second.meeting.rows].tolist(), second.meeting.weights))


class ExactSupport:
    """A support held as the integer Gram matrix of its points, each cleared of its denominator."""

    def __init__(self, points: ScaledPoints, deadline: Deadline) -> None:
        self._matrix = points.matrix
        self._deadline = deadline
        self._exact = cache(points.exact)
        self.normal = np.zeros(points.matrix.shape[1])
        self.reset([])

    def reset(self, rows: list[int]) -> None:
        self.rows: list[int] = []
        self._gram = np.empty((0, 0), dtype=object)
        for row in rows:
            self.add(row)
        # Floats can take rounding error for independence.
        for position in reversed(dependent_positions(self._gram, self._deadline)):
            self.drop(position)

    def add(self, row: int) -> None:
        self.rows.append(row)
        self._gram = np.pad(self._gram, (0, 1))
        self._gram[-1] = self._gram[:, -1] = self._products(row)

    def drop(self, position: int) -> None:
        del self.rows[position]
        self._gram = np.delete(np.delete(self._gram, position, axis=0), position, axis=1)

    def multipliers(self) -> np.ndarray:
        denominators = np.array([self._exact(row)[1] for row in self.rows], dtype=object)
        return self._fractions(*solve_exactly(self._gram, denominators, self._deadline))

    def coordinates(self, row: int) -> np.ndarray | None:
        numerators, denominator = solve_exactly(self._gram, self._products(row), self._deadline)
        # This comparison is the proof that the hulls meet; it takes nothing from the solver on trust.
        if self._combine(numerators) != {j: value * denominator for j, value in self._exact(row)[0].items()}:
            return None
        return self._fractions(numerators, denominator)

    def short_row(self, multipliers: np.ndarray) -> int | None:
        denominator = lcm(*(multiplier.denominator for multiplier in multipliers))
        normal = self._combine(m.numerator * (denominator // m.denominator) for m in multipliers)
        largest = max(map(abs, normal.values()), default=1)
        self.normal = np.zeros_like(self.normal)
        self.normal[list(normal)] = [value / largest for value in normal.values()]

        # Floats clear most rows, and put the rest in a promising order.
        enough = Fraction(denominator, 2)
        scores = self._matrix @ self.normal
        doubtful = np.flatnonzero(scores < float(enough / largest) + 2 * EPSILON * (len(normal) + 2) ** 2)
        doubtful = doubtful[np.argsort(scores[doubtful])]
        for start in range(0, len(doubtful), _BATCH):
            score, row = min((self.score(i, normal), i) for i in doubtful[start : start + _BATCH].tolist())
            if score < enough:
                return row
        return None

    def score(self, row: int, normal: Vector) -> Fraction:
        self._deadline.check()
        point, denominator = self._exact(row)
        return Fraction(_dot(point, normal), denominator)

    def weigh(self, meeting: Meeting) -> Meeting:
        """Restate a meeting's weights for the points as they are, with their denominators."""
        denominators = np.array([self._exact(row)[1] for row in meeting.rows], dtype=object)
        weights = meeting.weights * denominators
        return Meeting(meeting.rows, (weights / weights.max()).astype(float))

    def _products(self, row: int) -> np.ndarray:
        self._deadline.check()
        point = self._exact(row)[0]
        return np.array([_dot(point, self._exact(other)[0]) for other in self.rows], dtype=object)

    def _combine(self, coefficients: Iterable[int]) -> Vector:
        total: Vector = {}
        for row, coefficient in zip(self.rows, coefficients, strict=True):
            self._deadline.check()
            for j, value in self._exact(row)[0].items():
                total[j] = total.get(j, 0) + coefficient * value
        return {j: value for j, value in total.items() if value}

    def _fractions(self, numerators: list[int], denominator: int) -> np.ndarray:
        fractions = np.empty(len(numerators), dtype=object)
        for i, numerator in enumerate(numerators):
            self._deadline.check()
            fractions[i] = Fraction(numerator, denominator)
        return fractions


def _dot(first: Vector, second: Vector) -> int:
    return sum(value * second[j] for j, value in first.items() if j in second)
