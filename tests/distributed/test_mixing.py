"""The arithmetic of mixing, with no cluster."""

import numpy as np
import pytest

from rosenblatt.distributed.balance import is_lopsided
from rosenblatt.training.examples import make_examples
from rosenblatt.training.learner import Learner
from rosenblatt.training.mixing import Standing, add_outcomes, make_pass
from rosenblatt.training.rows import as_rows
from rosenblatt.training.settings import Settings


def play_round(standing, parts):
    outcome = add_outcomes(*(make_pass(standing.shared(), part, 0) for part in parts))
    return standing.mixed(outcome).judged(outcome.tally)


def test_a_round_worked_by_hand_leaves_its_start_unchanged():
    parts = [
        make_examples(as_rows([[4.0, 0.0]]), np.array([1]), 2),
        make_examples(as_rows([[0.0, 4.0]] * 3), np.array([0, 0, 0]), 2),
    ]
    start = Standing.start(Learner.blank(Settings(average=True), 2, 2), 4)
    after = play_round(start, parts)
    coef, intercept = after.learner.state.model(mean=False)
    assert (coef.tolist(), intercept.tolist()) == ([[1.0, -3.0]], [-0.5])
    assert (start.stopping.n_epochs, start.stopping.tallies, after.stopping.n_epochs) == (0, [], 1)
    assert not start.learner.state.weights.any()


def test_a_unit_that_has_stopped_is_no_longer_penalised():
    random = np.random.default_rng(0)
    parts = [make_examples(as_rows(random.normal(size=(30, 4))), random.integers(3, size=30), 3) for _ in range(2)]
    before = play_round(Standing.start(Learner.blank(Settings(penalty="l2", average=True), 3, 4), 60), parts)
    before.stopping.live = np.array([True, False, True])
    after = play_round(before, parts)
    for mean in (False, True):
        same = before.learner.state.model(mean).coef == after.learner.state.model(mean).coef
        assert same.all(axis=1).tolist() == [False, True, False]


@pytest.mark.parametrize("sizes", [[500] * 8, [3, 40, 4000], [20] * 300])
def test_only_rows_that_are_not_shuffled_count_as_lopsided(sizes):
    labels = np.random.default_rng(0).choice(4, sum(sizes), p=[0.5, 0.3, 0.19, 0.01])

    def counts(labels):
        return np.array([np.bincount(part, minlength=4) for part in np.split(labels, np.cumsum(sizes)[:-1])])

    assert not is_lopsided(counts(labels))
    assert is_lopsided(counts(np.sort(labels)[::-1]))
