"""Iterative parameter mixing (McDonald, Hall and Mann, 2010), on plain arrays.

In a round, each part p of the rows makes one ordinary pass from the shared weights w, and ends at w_p. Then

    w = sum(n_p * w_p) / sum(n_p)        where part p has n_p rows

and the mean of the weights is taken over every row visited, in every part and round.

No function here changes its arguments, so any step can be repeated after its result was lost.
"""

import copy
import dataclasses
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.learning.layout import BIAS, BIAS_LAG, EARLIER_VISITS, LIVE, UPDATES, SparseRows
from rosenblatt.training.examples import Examples
from rosenblatt.training.fit import check_weights
from rosenblatt.training.learner import Learner
from rosenblatt.training.model import LinearModel
from rosenblatt.training.settings import Settings
from rosenblatt.training.stopping import Stopping


class Shared(NamedTuple):
    """What every part starts a round from. Only `live` units learn."""

    settings: Settings
    n_classes: int
    margin: float | None
    averaged: bool
    weights: LinearModel
    live: np.ndarray


class Outcome(NamedTuple):
    """Passes from the same weights, summed. Each pass's last `weights` and `bias` count once for each of its rows."""

    n_rows: int
    tally: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    lag: np.ndarray
    bias_lag: np.ndarray


def seed_for(seed: int, *place: int) -> int:
    """A seed of its own for a place such as (partition, round)."""
    return int(np.random.SeedSequence(seed % 2**64, spawn_key=place).generate_state(1, np.uint64)[0])


def make_pass(shared: Shared, examples: Examples, seed: int) -> Outcome:
    """One part's pass."""
    rows, n_rows = examples.rows, len(examples.order)
    settings = dataclasses.replace(shared.settings, average=shared.averaged, seed=seed)
    state = Learner.blank(settings, shared.n_classes, rows.shape[1], isinstance(rows, SparseRows)).state
    state.start_from(shared.weights).units[LIVE] = shared.live
    tally = Learner(settings, shared.n_classes, state, shared.margin).learn(examples)
    check_weights(state.settle(), rows)
    planes = state.planes()
    planes["weights"] *= n_rows
    lag = planes.get("lag", np.empty(0))
    return Outcome(n_rows, tally, planes["weights"], n_rows * state.units[BIAS], lag, state.units[BIAS_LAG])


def add_outcomes(first: Outcome, *others: Outcome) -> Outcome:
    """The sum, taken from left to right so that it rounds the same way wherever it is made."""
    if not others:
        return first
    sums = [array + addend for array, addend in zip(first[1:], others[0][1:], strict=True)]
    for other in others[1:]:
        for total, addend in zip(sums, other[1:], strict=True):
            total += addend
    return Outcome(first.n_rows + sum(other.n_rows for other in others), *sums)


class Standing(NamedTuple):
    """A fit between two rounds. With early stopping, `best` has each unit as it was after its best round."""

    learner: Learner
    stopping: Stopping
    best: Learner | None = None

    @classmethod
    def start(cls, learner: Learner, n_rows: int) -> "Standing":
        """The fit before its first round, from a settled learner."""
        return cls(learner, Stopping(learner.settings, n_rows, 1 if learner.joint else learner.state.n_units))

    @property
    def is_over(self) -> bool:
        return not self.stopping.live.any()

    @property
    def result(self) -> Learner:
        return self.best or self.learner

    def shared(self) -> Shared:
        learner, state = self.learner, self.learner.state
        weights = LinearModel(state.planes()["weights"], state.units[BIAS])
        return Shared(learner.settings, learner.n_classes, learner.margin, state.averaged, weights, self.stopping.live)

    def mixed(self, outcome: Outcome) -> "Standing":
        """After the round whose passes add up to `outcome`. Units that have stopped stay as they are."""
        learner, live = self.learner.copy(), self.stopping.live
        planes, units = learner.state.planes(), learner.state.units
        # Mixing equal weights would only round them, which could undo a round without mistakes.
        moved = live & ((outcome.tally[UPDATES, : len(live)] > 0) | (learner.settings.penalty is not None))
        np.divide(outcome.weights, outcome.n_rows, out=planes["weights"], where=moved[:, None])
        np.divide(outcome.bias, outcome.n_rows, out=units[BIAS], where=moved)
        if "lag" in planes:
            np.add(planes["lag"], outcome.lag, out=planes["lag"], where=live[:, None])
        units[BIAS_LAG] += live * outcome.bias_lag
        units[EARLIER_VISITS] += live * outcome.n_rows
        return self._replace(learner=learner)

    def judged(self, tally: np.ndarray, accuracy: np.ndarray | None = None) -> "Standing":
        """After `Stopping` has seen the round just mixed, and with early stopping each unit's `accuracy`."""
        stopping, best = copy.copy(self.stopping), self.best
        if accuracy is not None:
            units = np.flatnonzero(np.resize(stopping.at_best(accuracy), self.learner.state.n_units)).tolist()
            best = self.result.copy()
            if units:
                best.state.assign(units, self.learner.state.copy(units))
        stopping.observe(tally[None], accuracy)
        return Standing(self.learner, stopping, best)
