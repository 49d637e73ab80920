"""A finished linear model, and its scores."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import BLOCK_ROWS, Rows, SparseRows
from rosenblatt.compiled.learning.scoring import score_columns, score_rows
from rosenblatt.training.rows import as_rows, explain_overflow, stored_values
from rosenblatt.training.threads import run_together, shares

# One compiled call does about this many multiplications, some tens of milliseconds, so that Ctrl-C is heard.
_WORK_PER_CALL = 20_000_000
_WORK_PER_VISIT = 10
_SPARSE_COST = 4
# Rows that are stored column by column, as DataFrames hold them, are scored in strips.
_SUMS_PER_STRIP, _LEAST_STRIP_ROWS = 4096, 256
_NO_SCORES = np.empty((0, 0))


def work_per_row(rows: Rows, n_units: int) -> int:
    return (stored_values(rows).size // max(rows.shape[0], 1) + _WORK_PER_VISIT) * n_units


def cost_per_row(rows: Rows, n_units: int) -> int:
    """The work, counted as dense multiplications: a sparse one reaches all over the weights, and misses the cache."""
    return work_per_row(rows, n_units) * (_SPARSE_COST if isinstance(rows, SparseRows) else 1)


def rows_per_call(work_per_row: int) -> int:
    return max(_WORK_PER_CALL // work_per_row, BLOCK_ROWS)


def score_scratch(n_units: int, n_blocks: int = 1) -> np.ndarray:
    """Room for the scores of some blocks, and for the vector stores that run past the last unit."""
    return np.empty((n_blocks * BLOCK_ROWS, n_units + 20 * (n_units > 1)))


def narrow(rows: SparseRows) -> tuple[SparseRows, np.ndarray]:
    """The same rows with a column for each stored value, and which column of the original each one is."""
    indices = np.arange(len(rows.indices), dtype=rows.indices.dtype)
    indices.flags.writeable = False
    return SparseRows(rows.data, indices, rows.indptr, len(indices)), rows.indices


def classes_of(scores: np.ndarray) -> np.ndarray:
    """The class number for each row of (rows, units) scores."""
    return (scores[:, 0] > 0).view(np.uint8) if scores.shape[1] == 1 else scores.argmax(axis=1)


class LinearModel(NamedTuple):
    """`coef` is (units, features) and `intercept` is (units). A single unit tells class 1 from class 0."""

    coef: np.ndarray
    intercept: np.ndarray

    def stored_as(self, dtype: np.dtype) -> "LinearModel":
        """The model in `dtype`, unless its weights are too large or too small for that."""
        if self.coef.dtype == dtype:
            return self
        largest, limits = max(float(np.abs(part).max(initial=0)) for part in self), np.finfo(dtype)
        fits = not largest or float(limits.tiny / limits.eps) < largest < float(limits.max)
        return LinearModel(*(part.astype(dtype) for part in self)) if fits else self

    def scores(self, rows: Rows, threads: int = 1, chosen: np.ndarray | None = None, dtype: Any = None) -> np.ndarray:
        """The (rows, units) scores of all rows, or of the chosen ones. One past `dtype` is a FloatingPointError."""
        scores = np.empty((rows.shape[0] if chosen is None else len(chosen), len(self.intercept)), dtype)
        self._score(rows, threads, chosen, scores)
        return scores

    def predict(self, rows: Rows, threads: int = 1, chosen: np.ndarray | None = None) -> np.ndarray:
        """The class number of all rows, or of the chosen ones."""
        return self._score(rows, threads, chosen, _NO_SCORES)

    def _score(self, rows: Rows, threads: int, chosen: np.ndarray | None, scores: np.ndarray) -> np.ndarray:
        n_units = len(self.intercept)
        if self.coef.shape != (n_units, rows.shape[1]) or self.intercept.ndim != 1 or not n_units:
            raise ValueError(
                f"Coefficients of shape {self.coef.shape} do not fit intercepts of shape {self.intercept.shape} "
                f"and rows of {rows.shape[1]} features."
            )
        bias = np.array(self.intercept, np.float64)
        classes = np.empty(rows.shape[0] if chosen is None else len(chosen), np.uint16)
        score_part = self._scorer(rows, chosen)
        work = cost_per_row(rows, n_units)
        # Threads take parts as they come free, in case one has to share its core.
        size = rows_per_call(8 * work)
        starts = iter(range(0, len(classes), size))

        def score_share(_: range, cancelled: threading.Event) -> None:
            for start in starts:
                part = slice(start, start + size)
                if cancelled.is_set():
                    return
                exact = scores[part] if scores.dtype == np.float64 else np.empty(scores[part].shape)
                if not score_part(part, bias, exact, classes[part]):
                    explain_overflow(as_rows(rows))
                if scores.dtype != np.float64:
                    with np.errstate(over="raise"):
                        scores[part] = exact

        # Units share each load of a dense row, so that a further one costs a fifth of the first.
        effort = work if isinstance(rows, SparseRows) else work_per_row(rows, n_units + 4) // 5
        run_together(score_share, shares(len(classes), effort, threads))
        return classes

    def _scorer(self, rows: Rows, chosen: np.ndarray | None) -> Callable[..., bool]:
        """The compiled loop for these rows. It takes a slice of them, the bias, and their scores and classes."""
        n_units = len(self.intercept)
        if isinstance(rows, np.ndarray) and not rows.flags.c_contiguous:
            if chosen is not None:
                return self._scorer(as_rows(rows), chosen)
            coef = np.require(self.coef, np.float64, ["C", "W", "A"])
            shape = 2, n_units, min(max(_SUMS_PER_STRIP // n_units, _LEAST_STRIP_ROWS), len(rows))
            return lambda part, bias, *out: score_columns(rows.T, part.start, coef, bias, np.empty(shape), *out)
        scored, weights = self._arranged_for(rows)

        def score_part(part: slice, bias: np.ndarray, scores: np.ndarray, classes: np.ndarray) -> bool:
            if chosen is None:
                order = np.arange(part.start, part.start + len(classes), dtype=np.uint32)
            else:
                order = checked_order(chosen[part], rows)
            return score_rows(scored, order, weights, bias, score_scratch(n_units, 8), scores, classes)

        return score_part

    def _arranged_for(self, rows: Rows) -> tuple[Rows, np.ndarray]:
        """The weights as the loops read them, at a cost that follows the rows' size and not the model's."""
        coef = self.coef
        if isinstance(rows, SparseRows):
            coef = coef.T
            if not (coef.flags.c_contiguous and coef.dtype == np.float64) and len(rows.data) < rows.n_features:
                rows, columns = narrow(rows)
                coef = coef[columns]
        weights = np.require(coef, np.float64, ["C", "W", "A"])  # As in training, to share its compiled helpers.
        return rows, weights.reshape(-1) if len(self.intercept) == 1 else weights


def checked_order(chosen: np.ndarray, rows: Rows) -> np.ndarray:
    """A fresh uint32 copy of row numbers, which the loops will trust."""
    if len(chosen) and not 0 <= chosen.min() <= chosen.max() < rows.shape[0]:
        raise IndexError(f"A chosen row is outside the {rows.shape[0]} rows.")
    return chosen.astype(np.uint32)
