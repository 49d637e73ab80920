"""The steps of a trace, rebuilt on demand from the row behind each update."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np

from rosenblatt.compiled.learning.traces import replay, replay_for_pocket
from rosenblatt.theory.problem import Problem, dense
from rosenblatt.training.model import LinearModel, rows_per_call, score_scratch, work_per_row
from rosenblatt.training.rows import as_rows
from rosenblatt.training.state import State


@dataclass(frozen=True, eq=False)
class Step:
    """The weights after an update.

    Attributes
    ----------
    number : int
        The updates made so far. Step 0 is the start, where w and b are zero.
    row : int or None
        The zero-based row behind the update; None at step 0.
    w : ndarray
    b : float
    """

    number: int
    row: int | None
    w: np.ndarray
    b: float
    # The weights for a learning rate of 1. Signs are always read from these, so `lr` cannot change them.
    _unit: LinearModel = field(repr=False)
    _steps: "Steps" = field(repr=False)

    @property
    def point(self) -> np.ndarray | None:
        """The point behind the update."""
        return None if self.row is None else dense(self._steps.problem.X[[self.row]])[0]

    @property
    def alpha(self) -> np.ndarray:
        """The dual weights: `lr` times the number of updates that each row has caused so far."""
        steps = self._steps
        return steps.lr * np.bincount(steps.rows[: self.number], minlength=len(steps.problem.signs))

    @property
    def mistakes(self) -> np.ndarray:
        """The rows with y (w . x + b) <= 0 after the update."""
        return np.flatnonzero(self._margins <= 0)

    @property
    def loss(self) -> float:
        """L(w, b): the sum of -y (w . x + b) over those rows."""
        return self._steps.lr * abs(float(self._margins[self.mistakes].sum()))

    @property
    def errors(self) -> int:
        """The number of wrong predictions, with sign(0) = +1."""
        return int(np.count_nonzero((self._margins < 0) | ((self._margins == 0) & (self._steps.problem.signs < 0))))

    @cached_property
    def _margins(self) -> np.ndarray:
        return self._steps.problem.signs * self.unit_scores(self._steps.problem.X)

    def unit_scores(self, X: Any) -> np.ndarray:
        """w . x + b for each row of X, as it would be with a learning rate of 1."""
        return self._unit.scores(as_rows(X))[:, 0]


class Steps(Sequence[Step]):
    """One `Step` for each update: `steps[0]` is step 1. None is stored, so a long trace stays small."""

    def __init__(self, problem: Problem, rows: np.ndarray, lr: float) -> None:
        self.problem, self.rows, self.lr = problem, rows, lr

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<{len(self):,} steps>"

    def __iter__(self) -> Iterator[Step]:
        return self.numbered(range(1, len(self) + 1))

    @overload
    def __getitem__(self, index: int) -> Step: ...

    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...

    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        numbers = range(1, len(self) + 1)[index]
        if isinstance(numbers, int):
            return next(self.numbered([numbers]))
        return list(self.numbered(sorted(numbers)))[:: 1 if numbers.step > 0 else -1]

    def numbered(self, numbers: Iterable[int]) -> Iterator[Step]:
        """Yield the steps with these rising numbers, from 0 to `len(self)`, in one replay."""
        X, state = as_rows(self.problem.X), State(1, self.problem.X.shape[1], averaged=False)
        size = rows_per_call(work_per_row(X, 1))
        done = 0
        for number in map(int, numbers):
            if not done <= number <= len(self):
                raise ValueError(f"Step numbers must rise from 0 to at most {len(self)}; got {number}.")
            for start in range(done, number, size):
                log = self.rows[start : min(start + size, number)]
                replay(X, self.problem.signs, log, state.weights, state.units)
            done, unit = number, state.model(mean=False)
            row = int(self.rows[number - 1]) if number else None
            yield Step(number, row, self.lr * unit.coef[0], self.lr * float(unit.intercept[0]), unit, self)

    def sample(self, count: int) -> list[int]:
        """Choose up to `count` step numbers: all if they fit, else the first few and an even spread of the rest."""
        first = min(count // 4, len(self))
        spread = np.linspace(len(self), first, min(count, len(self) + 1) - first).round().astype(int)
        return sorted({*range(first), *spread.tolist()})

    def number_with_fewest_errors(self) -> int:
        """The first step that predicts the most rows right."""
        X, state = as_rows(self.problem.X), State(1, self.problem.X.shape[1], averaged=False)
        every_row, scratch = np.arange(X.shape[0], dtype=np.uint32), score_scratch(1)
        size = rows_per_call(work_per_row(X, 1) * X.shape[0])
        best, lowest = 0, np.inf
        for start in range(0, len(self), size):
            log = self.rows[start : start + size]
            found, lowest = replay_for_pocket(
                X, self.problem.signs, log, state.weights, state.units, every_row, scratch, lowest
            )
            best = best if found < 0 else start + found + 1
        return best
