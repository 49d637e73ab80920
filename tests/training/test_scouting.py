"""The spare thread that reads ahead of a large fit."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from oracle import assert_same_model
from scipy import sparse

from rosenblatt import Perceptron
from rosenblatt.estimators import inputs
from rosenblatt.training import learner, scouting


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X = random.normal(size=(40_001, 83))
    assert X.nbytes > scouting._LEAST_BYTES
    return X, np.argmax(X[:, :3] + random.normal(size=(len(X), 3)), axis=1)


@pytest.fixture
def scouts(monkeypatch):
    """The threads that have scouted. The learner waits for one, so that a short fit cannot end without it."""
    threads, started = set(), threading.Event()
    scout, run_epochs = scouting.scout, learner.run_epochs

    def noted(*arguments):
        threads.add(threading.current_thread())
        started.set()
        return scout(*arguments)

    def after_the_scout(*arguments):
        assert started.wait(60)
        return run_epochs(*arguments)

    def watch():
        monkeypatch.setattr(inputs, "_CORES", 2)
        monkeypatch.setattr(scouting, "scout", noted)
        monkeypatch.setattr(learner, "run_epochs", after_the_scout)
        return threads

    return watch


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_scout_changes_nothing(data, scouts, layout, n_classes):
    X, y, options = layout(data[0]), data[1] % n_classes, {"max_iter": 3, "tol": None, "multiclass": "joint"}
    alone = Perceptron(**options).fit(X, y)
    threads = scouts()
    assert_same_model(Perceptron(**options, n_jobs=2).fit(X, y), alone, exact=True)
    assert threads
    assert not any(thread.is_alive() for thread in threads)


def test_no_scout_is_left_after_an_error(data, scouts):
    X, threads = data[0].copy(), scouts()
    X[30_000, 2] = np.nan
    with pytest.raises(ValueError, match="row 30000, column 2"):
        Perceptron(n_jobs=2).fit(X, data[1])
    assert [thread.is_alive() for thread in threads] == [False]


@pytest.mark.parametrize("place", ["rosenblatt.training.learner.run_epochs", "rich.progress.Progress.update"])
def test_no_scout_is_left_after_ctrl_c_in_the_loop_or_between_its_calls(data, monkeypatch, place):
    before, during = set(threading.enumerate()), set()

    def interrupt(*arguments, **options):
        during.update(threading.enumerate())
        raise KeyboardInterrupt

    monkeypatch.setattr(inputs, "_CORES", 2)
    monkeypatch.setattr(place, interrupt)
    # The traceback is kept, as a notebook keeps it, so that garbage collection cannot be what ends the thread.
    with pytest.raises(KeyboardInterrupt) as kept:
        Perceptron(n_jobs=2, verbose=1).fit(*data)
    scouts = [thread for thread in during - before if thread.name == scouting.THREAD_NAME]
    assert [thread.is_alive() for thread in scouts] == [False], kept


@pytest.mark.parametrize("helps", [False, True])
def test_the_scout_is_kept_only_where_it_helps(monkeypatch, helps):
    now = [0.0]
    monkeypatch.setattr(scouting, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    pace, wanted = scouting.Pace(1000), []
    pace.has_scout = True
    for call in range(1, 200):
        wanted.append(bool(pace.beacon[scouting.WANTED]))
        now[0] += 1 if wanted[-1] == helps else 1.3
        pace.note(call / 10)
    assert 0.9 < wanted.count(helps) / len(wanted) < 1
