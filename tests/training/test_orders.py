"""Long visiting orders, which are shuffled in steps and on a spare thread."""

import threading

import numpy as np
import pytest
from oracle import assert_same_model

from rosenblatt import Perceptron
from rosenblatt.estimators import inputs
from rosenblatt.training import learner, orders


@pytest.fixture
def all_orders_are_long(monkeypatch):
    def switch():
        monkeypatch.setattr(inputs, "_CORES", 2)
        monkeypatch.setattr(learner, "LONG_ORDER", 1)
        monkeypatch.setattr(orders, "_ROWS_PER_CALL", 37)

    return switch


def rows(noise):
    random = np.random.default_rng(0)
    X = random.integers(-9, 10, (300, 3)).astype(float)
    return X, np.argmax(X + [0, 0.3, 0.6] + noise * random.normal(size=X.shape), axis=1)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("options", [{"max_iter": 4, "tol": None}, {"n_iter_no_change": 3}, {"multiclass": "joint"}])
def test_the_model_is_that_of_a_shuffle_in_the_loop(all_orders_are_long, options, noise, n_jobs):
    X, y = rows(noise)
    expected = Perceptron(**options).fit(X, y)
    all_orders_are_long()
    model = Perceptron(**options, n_jobs=n_jobs).fit(X, y)
    assert_same_model(model, expected, exact=True)
    assert model.n_iter_ == expected.n_iter_ > 1


def test_an_order_that_is_prepared_but_not_asked_for_changes_nothing():
    found = []
    for ahead in (False, True):
        order, stream = np.arange(1000, dtype=np.uint32), learner.random_stream(3)
        shuffles = orders.reshuffles(order, stream, 5, ahead)
        next(shuffles), next(shuffles)
        shuffles.close()
        found.append([*order, *stream])
    assert found[0] == found[1]
    assert found[0][:1000] != sorted(found[0][:1000]) == list(range(1000))


def test_no_thread_is_left_after_ctrl_c(all_orders_are_long, monkeypatch):
    before, during = set(threading.enumerate()), set()

    def interrupt(*arguments):
        during.update(threading.enumerate())
        raise KeyboardInterrupt

    all_orders_are_long()
    monkeypatch.setattr(learner, "run_epochs", interrupt)
    with pytest.raises(KeyboardInterrupt) as kept:
        Perceptron(n_jobs=2).fit(*rows(3))
    assert [thread.is_alive() for thread in during - before] == [False], kept
