"""A whole fit: epochs until every unit stops, on as many threads as help."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rosenblatt.compiled.learning.layout import CLASS, LIVE, LOSS, VISITS, Rows, SparseRows
from rosenblatt.training.examples import Examples, make_examples
from rosenblatt.training.learner import Learner, count_units, resolve_margin
from rosenblatt.training.model import LinearModel, work_per_row
from rosenblatt.training.rows import explain_overflow
from rosenblatt.training.settings import Settings
from rosenblatt.training.state import State
from rosenblatt.training.stopping import Report, Stopping, report_of
from rosenblatt.training.threads import WORK_PER_THREAD, run_together
from rosenblatt.training.validation import hold_out, unit_accuracy

# Called often with the epochs done so far, such as 2.4.
Progress = Callable[[float], None]

# Below this, no row that passes `check_values` can overflow a score.
LARGEST_WEIGHT = 1e150

_MOST_EPOCHS_PER_RUN = 4096
_FIRST_ROWS_CHECKED = 256
# Fewer units than this take no less time, and a lone unit would sum its scores in another order.
_LEAST_GROUP = 3


def fit(
    rows: Rows,
    labels: np.ndarray,
    n_classes: int,
    settings: Settings,
    *,
    sample_weight: np.ndarray | None = None,
    class_weight: np.ndarray | None = None,
    visit: np.ndarray | None = None,
    start: LinearModel | None = None,
    on_progress: Progress | None = None,
) -> tuple[Learner, Report]:
    """Train a new learner on class numbers, from zeros or from `start`, on all rows or those in `visit`."""
    own_weight = None if class_weight is None else class_weight[labels]
    examples = make_examples(rows, labels, n_classes, sample_weight, own_weight, visit)
    if not len(examples.order):
        raise ValueError("There is nothing to learn from: every row has a sample weight of zero.")
    held = None
    if settings.early_stopping:
        order, held = hold_out(examples, settings)
        examples = examples._replace(order=order)
    job = _Job(settings, n_classes, examples, resolve_margin(settings, examples), start, held, sample_weight)
    state, report = job.run(on_progress)
    check_weights(state, rows)

    if settings.average == "auto" and state.averaged:
        proven = report.converged and settings.stops_when_clean and not settings.early_stopping
        if (proven and class_weight is None) or not has_mistake(state.model(mean=False), examples):
            state = state.copy(averaged=False)
    return Learner(settings, n_classes, state, job.margin), report


def has_mistake(model: LinearModel, examples: Examples) -> bool:
    parts = np.split(examples.order, [_FIRST_ROWS_CHECKED, 64 * _FIRST_ROWS_CHECKED])
    return any(
        (model.predict(examples.rows, chosen=part) != examples.labels[part]).any() for part in parts if len(part)
    )


def check_weights(state: State, rows: Rows) -> None:
    """A huge value can enter the weights at the last update, when no later score is left to overflow."""
    limit = np.finfo(np.float32).max if rows.dtype == np.float32 else LARGEST_WEIGHT
    if not -limit < state.weights.min(initial=0) <= state.weights.max(initial=0) < limit:
        explain_overflow(rows)


@dataclass
class _Job:
    settings: Settings
    n_classes: int
    examples: Examples
    margin: float
    start: LinearModel | None
    held: np.ndarray | None
    sample_weight: np.ndarray | None

    def run(self, on_progress: Progress | None) -> tuple[State, Report]:
        """One-vs-rest units are independent, so each thread trains a group of them in the same visiting order."""
        n_units = count_units(self.n_classes)
        work = len(self.examples.order) * work_per_row(self.examples.rows, n_units)
        most = 1 if self.settings.multiclass == "joint" else min(n_units // _LEAST_GROUP, work // WORK_PER_THREAD)
        count = max(min(self.settings.threads, most), 1)
        groups = [slice(n_units * g // count, n_units * (g + 1) // count) for g in range(count)]
        whole = self._blank(n_units) if count > 1 else None

        def train(group: slice, cancelled: threading.Event) -> tuple[State, Stopping]:
            state, stopping = self._train(group, cancelled, on_progress if group.start == 0 else None)
            if whole is not None:
                whole.assign(group, state)
            return state, stopping

        states, watchers = zip(*run_together(train, groups), strict=True)
        state = whole or states[0]
        state.units[LIVE] = 1
        return state, report_of(list(watchers))

    def _blank(self, n_units: int) -> State:
        rows, settings = self.examples.rows, self.settings
        return State(n_units, rows.shape[1], settings.keeps_mean, settings.l1_step, isinstance(rows, SparseRows))

    def _train(self, group: slice, cancelled: threading.Event, on_progress: Progress | None) -> tuple[State, Stopping]:
        state = self._blank(group.stop - group.start)
        state.units[CLASS] += group.start
        if self.start is not None:
            state.start_from(LinearModel(self.start.coef[group], self.start.intercept[group]))
        learner = Learner(self.settings, self.n_classes, state, self.margin)
        learner.threads = self.settings.threads * state.n_units // count_units(self.n_classes)
        examples = self.examples._replace(order=self.examples.order.copy())
        stopping = Stopping(self.settings, len(examples.order), 1 if learner.joint else state.n_units)
        kept = KeptUnits(state, stay=self.held is None and self.settings.penalty is None)
        while stopping.live.any():
            n_epochs = min(stopping.horizon, _MOST_EPOCHS_PER_RUN) if self.held is None else 1
            tallies = np.zeros((n_epochs, LOSS + 1, state.n_units))
            for done in learner.run(examples, tallies, self.settings.stops_when_clean):
                if cancelled.is_set():
                    return state, stopping
                if on_progress:
                    on_progress(stopping.n_epochs + done)
            if self.held is None:
                kept.keep(stopping.observe(tallies[: int(done)]))
            else:
                accuracy = unit_accuracy(learner, examples, self.held, self.sample_weight)
                kept.keep(stopping.at_best(accuracy))
                stopping.observe(tallies, accuracy)
            state.units[LIVE] = stopping.live
        return kept.settled(), stopping


class KeptUnits:
    """Each unit as it was when last kept (at its stop, or its best epoch), while the others go on.

    If units `stay` as they are once kept, as they do with no penalty, it is enough to note the time.
    """

    def __init__(self, source: State, stay: bool) -> None:
        self._source, self._copies = source, None if stay else source.blank()
        self._visits = np.zeros(source.n_units)

    def keep(self, which: np.ndarray) -> None:
        """`which` has a flag for each unit, or one for all."""
        if self._copies is None:
            np.copyto(self._visits, self._source.clock[VISITS], where=which)
        elif which.all():
            self._copies = self._source.copy().settle()
        elif which.any():
            units = np.flatnonzero(which).tolist()
            self._copies.assign(units, self._source.copy(units).settle())

    def settled(self) -> State:
        return self._copies or self._source.settle(self._visits)
