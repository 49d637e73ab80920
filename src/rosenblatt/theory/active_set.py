"""The search behind every proof: the shortest v with a_i . v >= 1 for all signed points a_i.

This is the dual active-set method of Goldfarb and Idnani. It keeps a support, a set of independent points with
a_i . v = 1, where v is their sum under positive multipliers. Each round brings in a point that falls short
and lets go of those whose multipliers reach zero. The length of v grows every round, so the search ends:
either no point falls short, or the new point is a combination of the support with no positive coefficient.
Then a positive combination of signed points is zero, which says that the two convex hulls meet.

One loop serves floats and exact fractions; a `Support` brings the arithmetic. SciPy's solvers would do for
floats only: `linprog` cannot see a gap under its tolerance, and `nnls` cannot be stopped at a time limit.
"""

from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.theory.deadline import Deadline


class Meeting(NamedTuple):
    """Rows whose signed points sum to zero under positive weights."""

    rows: list[int]
    weights: np.ndarray


class Support(Protocol):
    rows: list[int]

    def add(self, row: int) -> None: ...

    def drop(self, position: int) -> None: ...

    def multipliers(self) -> np.ndarray:
        """Return the multipliers that give a_i . v = 1 on the support, whatever their signs."""

    def coordinates(self, row: int) -> np.ndarray | None:
        """Return a point as a combination of the support, or None if it is independent of it."""

    def short_row(self, multipliers: np.ndarray) -> int | None:
        """Return a row whose point falls short under the v of these multipliers, if there is one."""


def meeting_at(support: Support, row: int, coordinates: np.ndarray | None) -> Meeting | None:
    """Return the meeting of the hulls that a row's coordinates reveal, if they reveal one."""
    if coordinates is None or (coordinates > 0).any():
        return None
    used = np.flatnonzero(coordinates)
    return Meeting([*(support.rows[i] for i in used), row], np.append(-coordinates[used], 1))


def search(support: Support, deadline: Deadline) -> Meeting | None:
    """Improve `support` until no point falls short (None) or the hulls are seen to meet."""
    multipliers = support.multipliers()
    while (multipliers <= 0).any():
        deadline.check()
        support.drop(int(multipliers.argmin()))
        multipliers = support.multipliers()

    while (row := support.short_row(multipliers)) is not None:
        deadline.check()
        coordinates = support.coordinates(row)
        if meeting := meeting_at(support, row, coordinates):
            return meeting
        entering: object = 0
        if coordinates is not None:
            multipliers, entering = _step_until_one_leaves(support, multipliers, coordinates, coordinates > 0)
        support.add(row)
        multipliers = np.append(multipliers, np.array([entering], dtype=multipliers.dtype))
        while ((target := support.multipliers()) < 0).any():
            deadline.check()
            multipliers, _ = _step_until_one_leaves(support, multipliers, multipliers - target, target < 0)
        multipliers = target
    return None


def _step_until_one_leaves(
    support: Support, multipliers: np.ndarray, fall: np.ndarray, blocking: np.ndarray
) -> tuple[np.ndarray, object]:
    positions = np.flatnonzero(blocking)
    steps = multipliers[positions] / fall[positions]
    first = int(steps.argmin())
    support.drop(int(positions[first]))
    return np.delete(np.maximum(multipliers - steps[first] * fall, 0), positions[first]), steps[first]
