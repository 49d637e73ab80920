"""When training stops, what it says about it, and which weights it returns."""

import itertools
import warnings

import numpy as np
import pytest
from oracle import assert_same_model, noisy_data
from scipy import optimize, sparse
from sklearn import linear_model
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning

from rosenblatt import Perceptron

CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
TUTORIAL = np.array([[3, 3], [3, 4], [1, 1]]), np.array([1, 1, -1])
BOOK = np.array([[3, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])
LINE = np.array([[1], [2], [3], [4]]), np.array([0, 0, 1, 1])
NAND = CORNERS, np.array([1, 1, 1, 0])


@pytest.mark.parametrize("data", [TUTORIAL, BOOK, LINE, NAND])
def test_small_separable_data_is_separated_at_the_defaults(data):
    X, y = data
    model = Perceptron().fit(X, y)
    assert (model.score(X, y), model.converged_, model.stop_reason_) == (1, True, "converged")
    assert_same_model(Perceptron().fit(sparse.csr_array(X), y), model, exact=True)


def test_the_tutorials_weights():
    model = Perceptron(shuffle=False).fit(*TUTORIAL)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert model.predict([[2, 0], [2, 1]]).tolist() == [-1, -1]
    assert model.history_["mistakes"].tolist() == [2, 1, 1, 2, 1, 0]
    assert (model.n_iter_, model.n_updates_) == (6, 7)


@pytest.mark.parametrize("seed", range(30))
def test_the_tutorials_l2_fit_is_right_and_silent(seed):
    model = Perceptron(penalty="l2", alpha=0.01, eta0=1, max_iter=50, tol=1e-3, random_state=seed)
    assert model.fit(*TUTORIAL).score(*TUTORIAL) == 1


def test_every_separable_function_of_three_inputs_is_learned():
    X = np.array(list(itertools.product([0, 1], repeat=3)))
    learned = 0
    for y in list(itertools.product([-1, 1], repeat=8))[1:-1]:
        signed = np.column_stack([X, np.ones(8)]) * np.array(y)[:, None]
        separable = optimize.linprog(np.zeros(4), A_ub=-signed, b_ub=-np.ones(8), bounds=(None, None)).success
        model = Perceptron().fit(X, y)
        assert model.converged_ == separable
        learned += model.score(X, y) == 1
    assert learned == 102


def test_random_lines_through_the_square_are_nearly_always_found():
    random, separated = np.random.default_rng(0), []
    while len(separated) < 300:
        X = random.random((100, 2))
        y = (X - random.random(2)) @ random.normal(size=2) > 0
        if y.any() and not y.all():
            separated.append(Perceptron().fit(X, y).score(X, y) == 1)
    assert np.mean(separated) >= 0.97


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (CORNERS, [0, 1, 1, 0]),
        ([[1, 2], [1, 2]], [0, 1]),
        (np.zeros((4, 2)), [0, 1, 0, 1]),
        (LINE[0] * 1e-308, LINE[1]),
    ],
)
def test_hopeless_data_ends_and_says_why(X, y):
    model = Perceptron().fit(X, y)
    assert (model.converged_, model.stop_reason_) == (False, "no_improvement")


def test_solved_data_never_warns_and_unsolved_data_counts_its_mistakes():
    assert Perceptron(max_iter=5, shuffle=False).fit(*BOOK).score(*BOOK) == 1
    X, y = noisy_data(0)
    with pytest.warns(ConvergenceWarning) as caught:
        model = Perceptron(max_iter=2).fit(X, y)
    assert f"{(model.predict(X) != y).sum()} mistakes are left" in str(caught[0].message)
    assert model.stop_reason_ == "max_iter"


@pytest.mark.parametrize("max_iter", [6, 9, 15, 40])
def test_the_longer_wait_warns_no_more_than_five_epochs_would(max_iter):
    def warns(seed, wait):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            Perceptron(max_iter=max_iter, n_iter_no_change=wait).fit(*noisy_data(seed, n_features=3))
        return bool(caught)

    assert all(warns(seed, "auto") <= warns(seed, 5) for seed in range(10))


def test_iris_is_steadier_across_seeds_than_in_scikit_learn():
    X, y = load_iris(return_X_y=True)
    ours, theirs = (
        [kind(random_state=seed).fit(X, y).score(X, y) for seed in range(30)]
        for kind in (Perceptron, linear_model.Perceptron)
    )
    assert min(ours) >= 0.8
    assert np.std(ours) < np.std(theirs) / 2


def test_auto_returns_the_mean_only_when_the_last_weights_make_mistakes():
    X, y = noisy_data(1, n_rows=300, n_classes=2)
    auto = Perceptron().fit(X, y)
    assert auto.averaged_
    assert_same_model(auto, Perceptron(average=True).fit(X, y), exact=True)
    assert not Perceptron().fit(*BOOK).averaged_
    assert not Perceptron(penalty="l1").fit(X, y).averaged_
    assert not Perceptron(shuffle=False, tol=None).fit(X, y).averaged_
    assert not Perceptron().partial_fit(X, y).averaged_


@pytest.mark.parametrize("options", [{"average": False}, {"average": True}, {"multiclass": "joint"}, {"penalty": "l1"}])
def test_early_stopping_returns_the_best_epoch(options):
    X, y = noisy_data(2, n_rows=600, n_classes=3 if "multiclass" in options else 2)
    options = options | {"early_stopping": True, "validation_fraction": 0.3, "n_iter_no_change": 6}
    model = Perceptron(**options).fit(X, y)
    scores = model.history_["validation_score"]
    best = np.flatnonzero(scores == scores.max())[-1] + 1
    assert (model.stop_reason_, len(scores)) == ("early_stopping", model.n_iter_)
    assert_same_model(model, Perceptron(**options | {"tol": None, "max_iter": best}).fit(X, y), exact=True)


def test_early_stopping_does_not_learn_from_its_validation_rows():
    X, y = np.eye(40), np.arange(40) % 2
    model = Perceptron(early_stopping=True, validation_fraction=0.25, fit_intercept=False).fit(X, y)
    assert np.bincount(y[model.coef_[0] == 0]).tolist() == [5, 5]


def test_a_margin_and_joint_classes_pay_on_digits():
    X, y = load_digits(return_X_y=True)
    best = Perceptron(average=True, margin="auto", multiclass="joint").fit(X[::2], y[::2])
    assert best.score(X[1::2], y[1::2]) > 0.95
    assert 1 <= best.margin_ / (X[::2] ** 2).sum(axis=1).mean() <= 3.001


def test_verbose_shows_a_bar_on_standard_error(capsys):
    Perceptron(verbose=1, shuffle=False).fit(*BOOK)
    printed = capsys.readouterr()
    assert "6/6" in printed.err
    assert not printed.out
