"""The weights, against scikit-learn's and against a naive perceptron's."""

import numpy as np
import pytest
from oracle import NaivePerceptron, assert_same_model, noisy_data
from scipy import sparse
from sklearn import linear_model

from rosenblatt import Perceptron

FIXED = {"shuffle": False, "tol": None, "max_iter": 3}
PENALTIES = [None, "l2", "l1", "elasticnet"]


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 2.5, 1: 0.3}])
@pytest.mark.parametrize("weighted", [False, True])
def test_dense_weights_equal_scikit_learns(penalty, n_classes, class_weight, weighted):
    X, y = noisy_data(1, n_features=23, n_classes=n_classes)
    weights = np.random.default_rng(2).uniform(0.1, 3, len(y)) if weighted else None
    options = FIXED | {"penalty": penalty, "alpha": 0.01, "eta0": 0.7, "class_weight": class_weight}
    ours = Perceptron(**options).fit(X, y, sample_weight=weights)
    theirs = linear_model.Perceptron(**options).fit(X, y, sample_weight=weights)
    assert_same_model(ours, theirs)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-8)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)
    assert ((ours.coef_ == 0) == (theirs.coef_ == 0)).all()


@pytest.mark.parametrize("alpha", [0.3, 1.0, 5.0])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_decay_strong_enough_to_rescale_the_weights(alpha, n_classes):
    X, y = noisy_data(3, n_classes=n_classes, density=1)
    options = {"penalty": "l2", "alpha": alpha, "max_iter": 3}
    assert_same_model(Perceptron(**FIXED | options).fit(X, y), linear_model.Perceptron(**FIXED | options).fit(X, y))
    averaged = Perceptron(**FIXED | options, average=True).fit(X, y)
    assert_same_model(averaged, NaivePerceptron(**options, average=True).fit(X, y))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_classes", [2, 4])
def test_an_integer_wait_stops_where_scikit_learn_does(seed, n_classes):
    X, y = noisy_data(seed, n_rows=400, n_features=4, n_classes=n_classes)
    options = {"shuffle": False, "n_iter_no_change": 2 + seed}
    ours, theirs = Perceptron(**options, average=False).fit(X, y), linear_model.Perceptron(**options).fit(X, y)
    assert ours.n_iter_ == theirs.n_iter_
    assert_same_model(ours, theirs)


@pytest.mark.parametrize("seed", range(120))
def test_any_mix_of_options_equals_the_naive_perceptron(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    X, y = noisy_data(seed, pick(37, 90), pick(1, 3, 4, 17, 35), pick(2, 3, 4, 7, 19), pick(0.3, 1))
    options = {
        "penalty": pick(*PENALTIES),
        "alpha": pick(0.002, 0.03),
        "eta0": pick(1.0, 0.37),
        "margin": pick(0.013, 2.51),
        "multiclass": pick("ovr", "joint"),
        "average": pick(False, True),
        "fit_intercept": pick(False, True),
        "class_weight": pick(None, {0: 1.7, 1: 0.4}),
    }
    weights = random.uniform(0.2, 2, len(y)) * (random.random(len(y)) < 0.9)
    layout = np.asarray if options["penalty"] == "elasticnet" else pick(np.asarray, sparse.csr_array)
    ours = Perceptron(**FIXED, **options).fit(layout(X), y, sample_weight=weights)
    naive = NaivePerceptron(**options).fit(X, y, sample_weight=weights)
    assert_same_model(ours, naive)
    assert ours.n_updates_ == naive.n_updates_ == ours.history_["updates"].sum()


@pytest.mark.parametrize("multiclass", ["ovr", "joint"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_ties_on_integer_data_fall_exactly_as_in_the_naive_perceptron(multiclass, layout):
    X, y = noisy_data(5, n_features=4, n_classes=4, integers=True)
    ours = Perceptron(**FIXED, multiclass=multiclass).fit(layout(X), y)
    assert_same_model(ours, NaivePerceptron(multiclass=multiclass).fit(X, y), exact=True)


@pytest.mark.parametrize("average", [False, True])
def test_the_lazy_elastic_net_stays_close_to_the_dense_one(average):
    X, y = noisy_data(6, density=0.3)
    model = Perceptron(**FIXED, penalty="elasticnet", alpha=1e-4, average=average, margin=0.5)
    dense = model.fit(X, y).coef_
    np.testing.assert_allclose(model.fit(sparse.csr_array(X), y).coef_, dense, atol=1e-4)


def test_initial_weights_and_warm_start_follow_scikit_learn():
    X, y = noisy_data(7)
    coef, intercept = np.random.default_rng(0).normal(size=(3, 11)), np.array([1.0, -2.0, 0.5])
    kept = coef.copy()
    ours = Perceptron(**FIXED, warm_start=True).fit(X, y, coef_init=coef, intercept_init=intercept)
    assert (coef == kept).all()
    theirs = linear_model.Perceptron(**FIXED, warm_start=True).fit(X, y, coef_init=coef, intercept_init=intercept)
    assert_same_model(ours, theirs)
    assert_same_model(ours.fit(X, y), theirs.fit(X, y))


def test_warm_start_goes_on_from_the_last_weights_not_the_mean():
    X, y = noisy_data(8)
    model = Perceptron(**FIXED, warm_start=True, average=True).fit(X, y)
    model.set_params(average=False).fit(X, y)
    assert_same_model(model, NaivePerceptron(max_iter=6).fit(X, y))


@pytest.mark.parametrize("n_classes", [21, 29, 32, 33, 40, 41, 64, 70])
@pytest.mark.parametrize("multiclass", ["ovr", "joint"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_classes_past_one_group_of_units(n_classes, multiclass, layout):
    X, y = noisy_data(n_classes, n_rows=200, n_features=13, n_classes=n_classes, integers=True)
    options = {"multiclass": multiclass, "margin": 2.0 * (n_classes % 2), "average": n_classes % 3 == 0}
    ours, naive = Perceptron(**FIXED, **options).fit(layout(X), y), NaivePerceptron(**options).fit(X, y)
    assert_same_model(ours, naive, exact=not options["average"])
    assert ours.n_updates_ == naive.n_updates_
    one_by_one = Perceptron(**FIXED, **options).partial_fit(layout(X), y, classes=range(n_classes))
    for i in list(range(len(y))) * 2:
        one_by_one.learn_one(layout(X[i : i + 1]), y[i])
    assert_same_model(one_by_one, ours, exact=True)
    scores = X @ naive.coef_.T + naive.intercept_
    np.testing.assert_allclose(ours.decision_function(layout(X)), scores, atol=1e-8)
    np.testing.assert_allclose(scores[range(len(y)), ours.predict(layout(X))], scores.max(axis=1), atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("options", [{}, {"average": True}, {"penalty": "l1", "alpha": 1 / 64}], ids=str)
def test_sparse_rows_of_every_length(n_classes, options):
    X, y = noisy_data(9, n_rows=150, n_features=75, n_classes=n_classes, density=1, integers=True)
    X[X == 0] = 1
    X *= np.arange(75) < np.random.default_rng(0).permutation(150)[:, None] // 2
    rows = sparse.csr_array(X)
    ours, naive = Perceptron(**FIXED, **options).fit(rows, y), NaivePerceptron(**options).fit(X, y)
    one_by_one = [ours.predict_one(rows[[i]]) for i in range(len(y))]
    assert_same_model(ours, naive)
    np.testing.assert_allclose(ours.decision_function(rows), (X @ naive.coef_.T + naive.intercept_).squeeze())
    assert one_by_one == ours.predict(X).tolist()


@pytest.mark.parametrize("n_classes", [*range(2, 14), 19, 20, 21, 41])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_scores_of_any_number_of_classes_and_any_stored_coefficients(n_classes, layout):
    X, y = noisy_data(n_classes, n_rows=n_classes + 60, n_features=n_classes % 7 * 3 + 1, n_classes=n_classes)
    X = np.round(3 * X)
    X[::9] = 0
    naive = NaivePerceptron().fit(X, y)
    scores = X @ naive.coef_.T + naive.intercept_
    classes = scores.argmax(axis=1) if n_classes > 2 else scores[:, 0] > 0
    model = Perceptron(**FIXED).fit(layout(X), y)
    assert_same_model(model, naive, exact=True)
    for stored in (np.ascontiguousarray, np.asfortranarray, np.float32, np.int64, sparse.csr_array):
        model.coef_ = stored(naive.coef_)
        for size in (1, 5, 33, len(X)):
            assert (model.decision_function(layout(X[:size])).reshape(size, -1) == scores[:size]).all()
            assert (model.predict(layout(X[:size])) == classes[:size]).all()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
@pytest.mark.parametrize(("n_features", "n_classes"), [(2, 2), (101, 2), (7, 5), (34, 26)])
def test_rows_stored_by_column_are_scored_in_float64(dtype, n_features, n_classes):
    random = np.random.default_rng(n_features)
    X = np.asfortranarray(random.integers(256, size=(40_003, n_features)), dtype)
    model = Perceptron(n_jobs=2, **FIXED).fit(X[:99], np.arange(99) % n_classes)
    # Sums of these products are exact in float64, and not in float32.
    coef = random.integers(-(2**23), 2**23, model.coef_.shape)
    model.coef_, model.intercept_ = coef.astype(np.float32), np.zeros(len(coef), np.float32)
    exact = X.astype(np.int64) @ coef.T
    scores = model.decision_function(X)
    assert (scores.reshape(exact.shape) == exact.astype(scores.dtype)).all()
    assert (model.predict(X) == (exact.argmax(axis=1) if n_classes > 2 else exact[:, 0] > 0)).all()
