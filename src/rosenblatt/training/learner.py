"""A perceptron that can always go on learning: its settings, its state, and passes over rows."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from rosenblatt.compiled.learning.epoch import run_epochs
from rosenblatt.compiled.learning.layout import (
    BIAS,
    BIAS_LAG,
    CLASS,
    EARLIER_VISITS,
    LOSS,
    Rows,
    SparseRows,
)
from rosenblatt.training.examples import Examples
from rosenblatt.training.model import LinearModel, cost_per_row, narrow, rows_per_call
from rosenblatt.training.orders import LONG_ORDER, reshuffles
from rosenblatt.training.rows import explain_overflow, mean_squared_norm
from rosenblatt.training.scouting import scouted
from rosenblatt.training.settings import Settings
from rosenblatt.training.state import State

IN_ORDER = np.empty(0, np.uint64)

# margin="auto" is this multiple of what one update adds to its own row's score, judged on this many rows.
_AUTO_MARGIN = 2.0
_AUTO_MARGIN_ROWS = 1000


def count_units(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


def random_stream(seed: int) -> np.ndarray:
    return np.array([seed % 2**64], np.uint64)


def resolve_margin(settings: Settings, examples: Examples) -> float:
    if settings.margin != "auto":
        return float(settings.margin)
    order = examples.order
    # The first rows of a shuffled epoch come from all over the data.
    chosen = order[:: max(len(order) // _AUTO_MARGIN_ROWS, 1) if settings.shuffle else 1][:_AUTO_MARGIN_ROWS]
    margin = _AUTO_MARGIN * settings.eta0 * mean_squared_norm(examples.rows, chosen)
    return float(margin) if np.isfinite(margin) else explain_overflow(examples.rows)


class Learner:
    """Classes are numbered from 0. `margin` is None until `"auto"` has seen rows that are not all zero."""

    def __init__(self, settings: Settings, n_classes: int, state: State, margin: float | None = None) -> None:
        self.settings, self.n_classes, self.state = settings, n_classes, state
        self.stream, self.threads = random_stream(settings.seed), settings.threads
        self._set_margin(margin if settings.margin == "auto" else float(settings.margin))

    @classmethod
    def blank(cls, settings: Settings, n_classes: int, n_features: int, sparse: bool = False) -> "Learner":
        """A learner of zeros, which averages only if `settings.average` is True."""
        averaged = settings.average != "auto" and bool(settings.average)
        return cls(settings, n_classes, State(count_units(n_classes), n_features, averaged, settings.l1_step, sparse))

    @property
    def joint(self) -> bool:
        return self.settings.multiclass == "joint" and self.n_classes > 2

    def _set_margin(self, margin: float | None) -> None:
        settings, self.margin = self.settings, margin
        rule = (
            settings.eta0,
            margin or 0,
            settings.decay,
            settings.l1_step,
            settings.fit_intercept,
            self.joint,
        )
        self.rule = np.array(rule, np.float64)

    def learn(self, examples: Examples) -> np.ndarray:
        """Make one pass, shuffled if the settings say so. Return the tally, as [MISTAKES, UPDATES, LOSS] by unit.

        A bad value raises only once it is reached: call `check_values` first to keep the learner whole.
        """
        tallies = np.zeros((1, LOSS + 1, self.state.n_units))
        if len(examples.order):
            for _ in self.run(examples._replace(order=examples.order.copy()), tallies):
                pass
        return tallies[0]

    def run(self, examples: Examples, tallies: np.ndarray, stop_when_clean: bool = False) -> Iterator[float]:
        """Run an epoch for each tally, shuffling `examples.order` in place. Yield the epochs done, often."""
        rows, n_visits = examples.rows, len(examples.order)
        self._prepare_for(examples)
        budget = rows_per_call(self.cost_per_row(rows))
        # The compiled loop shuffles a short order itself, so that one call can run many epochs.
        long = self.settings.shuffle and n_visits >= LONG_ORDER
        stream = self.stream if self.settings.shuffle and not long else IN_ORDER
        done = position = 0
        with scouted(examples, self.threads > 1) as pace:
            budget = max(budget // 3, 1) if pace.has_scout else budget  # Short calls keep the trial short.
            ahead = self.threads > 1 and not pace.has_scout
            with closing(reshuffles(examples.order, self.stream, len(tallies), ahead)) as shuffles:
                while done < len(tallies):
                    if long and position == 0:
                        next(shuffles)
                    finished, position, clean = run_epochs(
                        *examples,
                        stream,
                        pace.beacon,
                        position,
                        budget,
                        *self.state.arrays,
                        self.rule,
                        tallies[done : done + 1 if long else None],
                        stop_when_clean,
                    )
                    if position < 0:
                        explain_overflow(rows)
                    done += finished
                    pace.note(done + position / n_visits)
                    yield done + position / n_visits
                    if clean:
                        return

    def cost_per_row(self, rows: Rows) -> int:
        state = self.state
        rescaling = int((1 - self.settings.decay) * state.weights.size)  # Strong decay often rescales every weight.
        return cost_per_row(rows, state.n_units) * (4 if state.l1_step else 1) + rescaling

    def _prepare_for(self, examples: Examples) -> None:
        rows, state = examples.rows, self.state
        if rows.shape[1] != state.n_features:
            raise ValueError(f"The rows have {rows.shape[1]} features, but the model has {state.n_features}.")
        if self.joint and examples.labels.max() >= state.n_units:
            raise IndexError(f"A class number is outside the {self.n_classes} classes.")
        if self.margin is None:
            self._set_margin(resolve_margin(self.settings, examples) or None)
        if state.n_units > 1 and state.by_feature != isinstance(rows, SparseRows):
            self.state = state.copy(by_feature=not state.by_feature)

    def model(self) -> LinearModel:
        """A copy of the weights that predict: the mean if one is kept, else the last."""
        return self.state.model(self.state.averaged)

    def reads_few_columns(self, rows: Rows) -> bool:
        return isinstance(rows, SparseRows) and 4 * len(rows.data) < rows.n_features == self.state.n_features

    def model_for(self, rows: Rows) -> tuple[LinearModel, Rows]:
        """A model and rows that give the scores of `model()` on `rows`. A few sparse rows copy only their columns."""
        if isinstance(rows, SparseRows) and self.reads_few_columns(rows):
            rows, columns = narrow(rows)
            return self.state.copy(columns=columns).model(self.state.averaged), rows
        return self.model(), rows

    def add_class(self, position: int) -> None:
        """Insert a class with zero weights, moving the classes from `position` on up by one.

        A lone class is the negative side of the single unit, so a second class that sorts before it flips that
        unit. With a third class, the unit w becomes -w for the lower class and w for the higher.
        """
        old = self.state
        if self.n_classes == 1:
            sources, signs = [0], [-1.0 if position == 0 else 1.0]
        else:
            sources, signs = ([0, 0], [-1.0, 1.0]) if self.n_classes == 2 else (list(range(old.n_units)), [])
            signs = signs or [1.0] * old.n_units
            sources.insert(position, 0)
            signs.insert(position, 0.0)
        state = old.copy(units=sources)
        for plane in state.planes().values():
            plane *= np.array(signs)[:, None]
        state.units[[BIAS, BIAS_LAG]] *= signs
        if len(sources) > 1:
            state.units[CLASS] = range(len(sources))
            state.units[EARLIER_VISITS, position] = old.units[EARLIER_VISITS].max()
        self.state, self.n_classes = state, self.n_classes + 1
        self._set_margin(self.margin)

    def copy(self) -> "Learner":
        return self._with(self.settings, self.state.copy())

    def with_settings(self, settings: Settings) -> "Learner":
        """A copy that goes on from the last weights under other settings."""
        averaged = self.state.averaged if settings.average == "auto" else bool(settings.average)
        if (averaged, settings.l1_step) == (self.state.averaged, self.state.l1_step):
            return self._with(settings, self.state.copy())
        state = self.state.copy().settle().copy(averaged=averaged, l1_step=settings.l1_step)
        if not self.state.averaged:
            state.restart_mean()
        return self._with(settings, state)

    def _with(self, settings: Settings, state: State) -> "Learner":
        margin = self.margin if self.settings.margin == "auto" else None
        learner = Learner(settings, self.n_classes, state, margin and margin * (settings.eta0 / self.settings.eta0))
        learner.stream = self.stream.copy()
        return learner

    def __reduce__(self) -> tuple:
        """No array is kept as it is, since joblib may load it as a read-only map."""
        return _unpickle, (int(self.stream[0]), self.settings, self.n_classes, self.state, self.margin)


def _unpickle(stream: int, *arguments: Any) -> Learner:
    learner = Learner(*arguments)
    learner.stream = random_stream(stream)
    return learner
