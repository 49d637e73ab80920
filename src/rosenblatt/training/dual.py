"""The dual form on many rows, without their Gram matrix.

Row i's score is sum_j a_j K(x_i, x_j) + b, where a_j is the signed count of row j's updates. That sum is kept
for every row, and brought up to date in one matrix product whenever enough updates have gathered. So the
kernel is computed once for each row and update, whatever the number of classes and epochs. Between products,
rows are learned in small blocks by the ordinary epoch, from the block's own Gram matrix.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.compiled.learning.layout import BIAS, LIVE, GramRows
from rosenblatt.training.examples import make_examples
from rosenblatt.training.fit import KeptUnits, fit
from rosenblatt.training.learner import Learner, count_units, random_stream
from rosenblatt.training.model import LinearModel, classes_of
from rosenblatt.training.orders import reshuffle
from rosenblatt.training.rows import as_rows
from rosenblatt.training.settings import Settings
from rosenblatt.training.state import State
from rosenblatt.training.stopping import Report, Stopping, report_of

# Takes two matrices of rows, dense or sparse, and gives the dense matrix of their kernel values.
Kernel = Callable[[Any, Any], np.ndarray]

MOST_ROWS_FOR_GRAM = 1024
_BLOCK_ROWS = 128
_UPDATES_PER_PRODUCT = 256
_KERNEL_VALUES_PER_PRODUCT = 1 << 20
# Ctrl-C is heard between products, so each has at most some tens of milliseconds of multiplications.
_DENSE_WORK_PER_PRODUCT, _SPARSE_WORK_PER_PRODUCT = 1 << 30, 1 << 24


def _slabs(X: Any, support: Any) -> Iterator[slice]:
    """The parts of X to compare with the `support` rows, one product each."""
    dense = isinstance(X, np.ndarray) and isinstance(support, np.ndarray)
    work = _DENSE_WORK_PER_PRODUCT if dense else _SPARSE_WORK_PER_PRODUCT
    # `size` counts stored values, and a row of X meets each at most once. Every product also has to read them all,
    # which is why a slab is no smaller than a block.
    size = max(min(_KERNEL_VALUES_PER_PRODUCT // support.shape[0], work // max(support.size, 1)), _BLOCK_ROWS)
    return (slice(start, start + size) for start in range(0, X.shape[0], size))


def expand(kernel: Kernel, X: Any, support: Any, coef: np.ndarray) -> np.ndarray:
    """The (rows, units) sums over the `support` rows of coefficient times kernel value, a slab at a time."""
    sums = np.zeros((X.shape[0], len(coef)))
    if support.shape[0]:
        for slab in _slabs(X, support):
            sums[slab] = kernel(X[slab], support) @ coef.T
    return sums


def fit_dual(
    kernel: Kernel | None, X: Any, labels: np.ndarray, n_classes: int, settings: Settings
) -> tuple[LinearModel, Report]:
    """Learn a coefficient for each row and unit. With no `kernel`, X is the Gram matrix."""
    if kernel is None or X.shape[0] <= MOST_ROWS_FOR_GRAM:
        gram: Any = as_rows(X if kernel is None else np.vstack([kernel(X[slab], X) for slab in _slabs(X, X)]))
        learner, report = fit(GramRows(gram), labels, n_classes, settings)
        return learner.model(), report

    dual = _BlockwiseDual(kernel, X, labels, n_classes, settings)
    state, order, stream = dual.state, np.arange(len(labels), dtype=np.uint32), random_stream(settings.seed)
    stopping, kept = Stopping(settings, len(order), state.n_units), KeptUnits(state, stay=True)
    while stopping.live.any():
        if settings.shuffle:
            reshuffle(order, stream)
        tally = sum(dual.learn(order[start : start + _BLOCK_ROWS]) for start in range(0, len(order), _BLOCK_ROWS))
        kept.keep(stopping.observe(np.array([tally])))
        state.units[LIVE] = stopping.live
    wants_mean = state.averaged and (settings.average != "auto" or dual.has_mistake())
    return kept.settled().model(wants_mean), report_of([stopping])


class _BlockwiseDual:
    def __init__(self, kernel: Kernel, X: Any, labels: np.ndarray, n_classes: int, settings: Settings) -> None:
        self.kernel, self.X, self.labels, self.n_classes = kernel, X, labels, n_classes
        self.settings = replace(settings, shuffle=False)
        self.state = State(count_units(n_classes), len(labels), settings.keeps_mean)
        self.sums = np.zeros((len(labels), self.state.n_units))
        # The updates that `sums` does not hold yet: their rows, and what each added to each unit's coefficient.
        self.late_rows = np.empty(0, np.uint32)
        self.late_coef = np.empty((self.state.n_units, 0))

    def learn(self, block: np.ndarray) -> np.ndarray:
        """Visit a block of rows and return the tally."""
        size, n_units = len(block), self.state.n_units
        values = self.kernel(self.X[block], self.X[np.concatenate([block, self.late_rows])])
        # What the block's rows have scored so far is appended as a feature a unit, with a fixed weight of 1.
        so_far = self.sums[block] + values[:, size:] @ self.late_coef.T
        gram: Any = as_rows(np.hstack([values[:, :size], so_far]))
        local = self.state.blank(n_features=size + n_units)
        local.units[:], local.clock[:] = self.state.units, self.state.clock
        local.planes()["weights"][:, size:] = np.eye(n_units)
        examples = make_examples(GramRows(gram), self.labels[block], self.n_classes)
        tally = Learner(self.settings, self.n_classes, local).learn(examples)

        self.state.units[:], self.state.clock[:] = local.units, local.clock
        for plane, change in zip(self.state.planes().values(), local.planes().values(), strict=True):
            plane[:, block] += change[:, :size]
        added = local.planes()["weights"][:, :size]
        updated = added.any(axis=0)
        self.late_rows = np.concatenate([self.late_rows, block[updated]])
        self.late_coef = np.hstack([self.late_coef, added[:, updated]])
        if len(self.late_rows) >= _UPDATES_PER_PRODUCT:
            self._catch_up()
        return tally

    def _catch_up(self) -> None:
        self.sums += expand(self.kernel, self.X, self.X[self.late_rows], self.late_coef)
        self.late_rows, self.late_coef = self.late_rows[:0], self.late_coef[:, :0]

    def has_mistake(self) -> bool:
        """Whether the last coefficients get a training row wrong."""
        self._catch_up()
        return bool((classes_of(self.sums + self.state.units[BIAS]) != self.labels).any())
