"""Running the compiled epoch in each visiting order, and keeping only the row behind each update."""

from typing import Any

import numpy as np

from rosenblatt.compiled.learning.layout import LOSS
from rosenblatt.compiled.learning.simd import LANES
from rosenblatt.compiled.learning.traces import log_updates
from rosenblatt.theory.problem import Problem, dense
from rosenblatt.training.examples import EQUAL_STEPS
from rosenblatt.training.learner import Learner
from rosenblatt.training.model import rows_per_call, work_per_row
from rosenblatt.training.rows import as_rows, check_values, explain_overflow
from rosenblatt.training.settings import Settings

ORDERS = ("restart", "cyclic", "random")

_LOG_CHUNK = 1 << 16
_DRAWS = 4096
_MOST_GRAM_ROWS = 2048
_MOST_GRAM_PRODUCTS = 2 * 10**9


def as_order(order: Any, n_rows: int) -> str | np.ndarray:
    """Check an order: one of ORDERS, or rows to try first."""
    if isinstance(order, str) and order in ORDERS:
        return order
    rows = np.asarray(order)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise ValueError(f"order must be 'restart', 'cyclic', 'random' or a list of row numbers; got {order!r}.")
    if (outside := np.flatnonzero((rows < 0) | (rows >= n_rows))).size:
        raise ValueError(f"order[{outside[0]}] is {rows[outside[0]]}, but the rows are numbered 0 to {n_rows - 1}.")
    return rows.astype(np.uint32)


def record_updates(
    problem: Problem, order: str | np.ndarray, max_updates: int, random_state: Any
) -> tuple[np.ndarray, bool]:
    """Learn with step 1 from zero. Return the row behind each update, and whether no mistake is left."""
    rows, signs = as_rows(problem.X), problem.signs
    check_values(rows)
    run = _Run(problem, max_updates)
    every_row = np.arange(len(signs), dtype=np.uint32)
    if not isinstance(order, str):
        run.try_once(order)
        run.go_round(every_row, restart=True)
    elif order == "random":
        run.draw(every_row, np.random.default_rng(random_state))
    else:
        run.go_round(every_row, restart=order == "restart")
    return np.concatenate(run.logs), bool((signs * run.learner.model().scores(rows)[:, 0] > 0).all())


class _Run:
    def __init__(self, problem: Problem, max_updates: int) -> None:
        rows, signs = as_rows(problem.X), problem.signs
        self._problem, self._gram = problem, np.empty((0, 0))
        self.learner = Learner.blank(Settings(average=False), 2, rows.shape[1])
        self.logs = [np.empty(0, np.int32)]
        self._rows, self._labels = rows, (signs > 0).astype(np.uint16)
        self._updates_left = max_updates
        self._budget = rows_per_call(work_per_row(rows, 1))
        self._log = np.empty(_LOG_CHUNK, np.int32)
        self._tally = np.zeros((LOSS + 1, 1))

    def go_round(self, order: np.ndarray, restart: bool) -> None:
        """Visit `order` again and again, until none of its rows is a mistake."""
        position = clean = 0
        while self._updates_left and clean < len(order):
            position, clean = self._visit(order, restart, position, clean, self._budget, self._updates_left)
            # Only a run that outlasts one call repays the cost of its Gram matrix.
            if restart and self._updates_left and clean < len(order) and not self._gram.size:
                self._build_gram_if_small()

    def _build_gram_if_small(self) -> None:
        X, signs = self._problem.X, self._problem.signs
        if len(signs) <= _MOST_GRAM_ROWS and len(signs) * X.size <= _MOST_GRAM_PRODUCTS:
            self._gram = np.ascontiguousarray((dense(X @ X.T) + 1) * signs * signs[:, None])

    def try_once(self, order: np.ndarray, most: int | None = None) -> int:
        """Visit each entry of `order` once, or until `most` updates are made. Return the number made."""
        before = self._updates_left
        end = 0 if most is None else max(before - most, 0)
        size = min(self._budget, _LOG_CHUNK)
        for start in range(0, len(order), size):
            part = order[start : start + size]
            self._visit(part, False, 0, 0, len(part), self._updates_left - end)
        return before - self._updates_left

    def draw(self, every_row: np.ndarray, random: np.random.Generator) -> None:
        """Update on random mistakes. Drawing rows until one is a mistake gives all mistakes the same chance."""
        n_rows = len(every_row)
        while self._updates_left:
            drawn = random.integers(n_rows, size=max(n_rows, _DRAWS), dtype=np.uint32)
            if not self.try_once(drawn) and not self.try_once(random.permutation(every_row), most=1):
                return

    def _visit(
        self, order: np.ndarray, restart: bool, position: int, clean: int, budget: int, most: int
    ) -> tuple[int, int]:
        log = self._log[: min(most, _LOG_CHUNK)]
        where: tuple = self._rows, self._labels, EQUAL_STEPS, order, restart, position, clean, budget
        learner: tuple = *self.learner.state.arrays, self.learner.rule, self._tally
        records: tuple = log, self._gram, self._floors()
        position, clean, logged = log_updates(*where, *learner, *records)
        if position < 0:
            explain_overflow(self._rows)
        self.logs.append(log[:logged].copy())
        self._updates_left -= logged
        return position, clean

    def _floors(self) -> np.ndarray:
        """Each row's y (w.x + b), less all that rounding could change it by in one compiled call."""
        if not self._gram.size:
            return np.empty(0)
        model, radius = self.learner.model(), np.sqrt(self._gram.diagonal().max())
        longest_weights = np.hypot(np.linalg.norm(model.coef), model.intercept[0]) + _LOG_CHUNK * radius
        drift = 4 * (_LOG_CHUNK + self._rows.shape[1]) * np.finfo(float).eps * radius * longest_weights
        return np.pad(self._problem.signs * model.scores(self._rows)[:, 0] - drift, (0, LANES))
