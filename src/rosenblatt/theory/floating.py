"""The active-set search in floating point. It is quick and proves nothing: it finds what is then verified."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from rosenblatt.theory.active_set import Meeting, search
from rosenblatt.theory.deadline import Deadline, Undecided
from rosenblatt.theory.points import used_columns
from rosenblatt.theory.problem import dense

EPSILON = float(np.finfo(float).eps)
# The largest dense factor that the search builds: 200 MB.
MAX_FACTOR_CELLS = 25_000_000
_POOL_GROWTH = 256


class Guess(NamedTuple):
    """Where a search in floats ended."""

    normal: np.ndarray
    support: list[int]
    meeting: Meeting | None
    pool: np.ndarray


def search_in_floats(points: Any, scores: np.ndarray, deadline: Deadline, enough: float) -> Guess:
    """Search until every point scores `enough`, looking first at the rows whose `scores` are lowest.

    The search runs on a pool of rows, and the pool grows by the rows that its answer fails. Tall data is thus
    read only a few times, and wide sparse data is cut down to the columns that the pool uses.
    """
    pool = np.empty(0, dtype=np.intp)
    positions: list[int] = []
    short = np.arange(len(scores))
    while True:
        growth = max(_POOL_GROWTH, 2 * len(positions))
        pool = np.append(pool, short[np.argsort(scores[short], kind="stable")[:growth]])
        pooled = points[pool]
        columns = used_columns(pooled)
        support = FloatSupport(pooled[:, columns], positions, enough)
        meeting = search(support, deadline)
        positions = support.rows
        normal = np.zeros(points.shape[1])
        normal[columns] = support.normal()
        if meeting:
            meeting = Meeting(pool[meeting.rows].tolist(), meeting.weights)
            break
        scores = points @ normal
        short = np.setdiff1d(np.flatnonzero(scores < enough), pool, assume_unique=True)
        if support.stalled or not short.size:
            break
    return Guess(normal, pool[positions].tolist(), meeting, pool)


class FloatSupport:
    """A support held as a QR factorisation of its points, which resolves gaps down to about 1e-14."""

    def __init__(self, points: Any, rows: list[int], enough: float) -> None:
        self.rows = list(rows)
        self.stalled = False
        self._points = points
        self._enough = enough
        self._seen: set[int] = set()
        self._check_size()
        self._q, self._r = linalg.qr(dense(points[self.rows]).T, mode="economic")

    def add(self, row: int) -> None:
        along, across = self._split(row)
        length = np.linalg.norm(across)
        self.rows.append(row)
        self._check_size()
        self._q = np.vstack([self._q.T, across / length]).T
        self._r = np.pad(self._r, (0, 1))
        self._r[:, -1] = np.append(along, length)

    def drop(self, position: int) -> None:
        del self.rows[position]
        q, r = linalg.qr_delete(self._q, self._r, position, which="col", check_finite=False)
        self._q, self._r = q[:, : len(self.rows)], r[: len(self.rows)]

    def multipliers(self) -> np.ndarray:
        return self._solve(self._solve(np.ones(len(self.rows)), "T"))

    def normal(self) -> np.ndarray:
        # Summing the points under their multipliers would square the condition number.
        return self._q @ self._solve(np.ones(len(self.rows)), "T")

    def coordinates(self, row: int) -> np.ndarray | None:
        along, across = self._split(row)
        coordinates = self._solve(along)
        if np.linalg.norm(across) > 4 * EPSILON * (np.linalg.norm(self._r, axis=0) @ np.abs(coordinates)):
            return None
        coordinates[np.abs(coordinates) < 64 * EPSILON * np.abs(coordinates).max(initial=0)] = 0
        return coordinates

    def short_row(self, multipliers: np.ndarray) -> int | None:
        scores = self._points @ self.normal()
        noise = np.abs(scores[self.rows] - 1).max(initial=0)
        scores[self.rows] = np.inf
        row = int(scores.argmin())
        # Exact arithmetic never returns to a support, so a repeat means that rounding has taken over.
        state = hash(frozenset(self.rows))
        self.stalled = state in self._seen or not noise < 0.5
        self._seen.add(state)
        return None if self.stalled or scores[row] >= self._enough - noise else row

    def _split(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Split a point into its part in the support's span and the rest; twice, to undo cancellation."""
        across = dense(self._points[[row]])[0]
        along = np.zeros(len(self.rows))
        for _ in range(2):
            part = self._q.T @ across
            along += part
            across = across - self._q @ part
        return along, across

    def _solve(self, values: np.ndarray, transposed: str = "N") -> np.ndarray:
        return linalg.solve_triangular(self._r, values, trans=transposed, check_finite=False)

    def _check_size(self) -> None:
        rows, columns = len(self.rows), self._points.shape[1]
        if rows * columns > MAX_FACTOR_CELLS:
            raise Undecided(
                f"a proof would involve at least {rows:,} rows of {columns:,} features, "
                f"past the limit of {MAX_FACTOR_CELLS:,} cells"
            )
