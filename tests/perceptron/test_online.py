"""partial_fit, learn_one and predict_one."""

import copy
import itertools
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import NaivePerceptron, assert_same_model, noisy_data
from scipy import sparse
from sklearn.exceptions import NotFittedError

from rosenblatt import Perceptron
from rosenblatt.training import learner

X, y = noisy_data(0, integers=True)


@pytest.mark.parametrize("seed", range(60))
def test_the_model_does_not_depend_on_batches_or_pickling(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    rows, labels = noisy_data(seed, 80, pick(3, 18), pick(2, 3, 6))
    rows = pick(np.asarray, sparse.csr_array)(rows)
    labels = pick(labels, np.array(["fig", "date", "apple", "elderberry", "b", "cherry"])[labels])
    weights = pick(np.ones(80), random.uniform(0.5, 2, 80) * (random.random(80) < 0.8))
    options = {
        "shuffle": False,
        "average": pick(False, True),
        "margin": pick(0, 1.5),
        "multiclass": pick("ovr", "joint"),
        "penalty": pick(None, "l2", "l1", "elasticnet"),
        "alpha": pick(0.01, 0.4),
        "class_weight": pick(None, "balanced", {labels[0]: 2.0}),
    }
    whole = Perceptron(**options).partial_fit(rows, labels, sample_weight=weights)
    model = Perceptron(**options)
    for start, stop in itertools.pairwise([0, *np.flatnonzero(random.random(79) < pick(0.1, 0.7)) + 1, 80]):
        if stop == start + 1 and pick(False, True):
            model.learn_one(rows[start:stop], labels[start], weights[start])
        else:
            model.partial_fit(rows[start:stop], labels[start:stop], sample_weight=weights[start:stop])
        if pick(False, False, True):
            hasattr(model, "coef_")
        model = pick(model, pickle.loads(pickle.dumps(model)))
    assert [model.predict_one(rows[[i]]) for i in range(80)] == model.predict(rows).tolist()
    assert_same_model(model, whole, exact=True)
    assert (model.classes_.tolist(), model.n_updates_) == (whole.classes_.tolist(), whole.n_updates_)


@pytest.mark.parametrize("multiclass", ["ovr", "joint"])
@pytest.mark.parametrize("average", [False, True])
def test_passes_of_partial_fit_equal_the_naive_perceptron(multiclass, average):
    model = Perceptron(shuffle=False, multiclass=multiclass, average=average, tol=None, max_iter=1).fit(X, y)
    model.partial_fit(sparse.csr_array(X), y).partial_fit(X.astype(np.float32), y, classes=[2, 1, 0])
    assert_same_model(model, NaivePerceptron(multiclass=multiclass, average=average).fit(X, y))


@pytest.mark.parametrize("first", [0, 1])
def test_two_classes_need_no_list(first):
    labels = (y == y[0]) ^ (not first)
    assert_same_model(Perceptron(shuffle=False).partial_fit(X, labels), NaivePerceptron(max_iter=1).fit(X, labels))


def test_a_third_class_splits_the_single_weight_vector():
    model = Perceptron(shuffle=False, fit_intercept=False).partial_fit(X, np.where(y, "c", "a"))
    w = model.coef_[0]
    model.learn_one(np.zeros(11), "b")
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (model.coef_ == [-w, 0 * w, w]).all()


def test_one_class_is_learned_and_predicted():
    model = Perceptron().partial_fit(X[:5], ["only"] * 5)
    assert set(model.predict(np.vstack([X, -X]))) == {model.predict_one(-X[0])} == {"only"}


def test_balanced_weights_are_running_counts():
    counts = np.cumsum(np.eye(2)[y % 2], axis=0)
    weights = counts.sum(axis=1) / (np.count_nonzero(counts, axis=1) * counts[np.arange(len(y)), y % 2])
    model = Perceptron(shuffle=False, class_weight="balanced").partial_fit(X, y % 2)
    assert_same_model(model, NaivePerceptron(max_iter=1).fit(X, y % 2, weights))


def test_zero_weights_change_nothing():
    assert not hasattr(Perceptron().partial_fit(X, y, sample_weight=0), "coef_")
    model = Perceptron(average=True).partial_fit(X, y).partial_fit(X, y + 5, sample_weight=np.zeros(len(y)))
    assert_same_model(model, Perceptron(average=True).partial_fit(X, y), exact=True)


def test_declared_classes_are_final():
    model = Perceptron().partial_fit(X, y, classes=[0, 1, 2, 3])
    assert model.coef_.shape == (4, 11)
    with pytest.raises(ValueError, match=r"labels \[7\], which are not in classes"):
        model.learn_one(X[0], 7)
    with pytest.raises(ValueError, match="not the same as on last call"):
        model.partial_fit(X, y, classes=[0, 1, 2])


def test_kept_coefficients_do_not_change():
    model = Perceptron().partial_fit(X, y)
    kept, copy = model.coef_, model.coef_.copy()
    assert (model.partial_fit(X, y).coef_ != copy).any()
    assert (kept == copy).all()


def test_new_parameters_take_effect_at_the_next_row():
    model = Perceptron().learn_one([1.0, 0.0], 0).learn_one([0.0, 1.0], 1)
    before = model.coef_
    model.learn_one([0.0, 9.0], 1)
    model.eta0 = 0.25
    assert (model.learn_one([0.0, 4.0], 0).coef_ - before).tolist() == [[0, -1]]
    with pytest.raises(ValueError, match="early_stopping"):
        model.set_params(early_stopping=True).partial_fit([[1.0, 1.0]], [0])


def test_averaging_switched_on_midway_starts_there():
    model = Perceptron(shuffle=False).partial_fit(X, y)
    last = Perceptron(shuffle=False).partial_fit(X, y)
    expected = np.mean([last.learn_one(x, label).coef_ for x, label in zip(X, y, strict=True)], axis=0)
    np.testing.assert_allclose(model.set_params(average=True).partial_fit(X, y).coef_, expected)


ROW_FORMS = {
    "array": lambda x: x,
    "strided": lambda x: np.repeat(x, 2)[::2],
    "float32": lambda x: x.astype(np.float32),
    "list": lambda x: [int(value) for value in x],
    "csr": lambda x: sparse.csr_matrix(x),
    "1-D sparse": lambda x: sparse.coo_array(x),
    "numbered": lambda x: {j: value for j, value in enumerate(x) if value},
    "named": lambda x: {f"f{j}": value for j, value in enumerate(x) if value},
    "series": lambda x: pd.Series(x, [f"f{j}" for j in range(11)])[::-1],
}


@pytest.mark.parametrize("form", ROW_FORMS)
def test_every_form_of_one_row(form):
    frame = pd.DataFrame(X, columns=[f"f{j}" for j in range(11)])
    model, expected = (Perceptron(shuffle=False, average=True).partial_fit(frame, y) for _ in range(2))
    for x, label in zip(X, y, strict=True):
        model.learn_one(ROW_FORMS[form](x), label)
    assert [model.predict_one(ROW_FORMS[form](x)) for x in X] == expected.partial_fit(frame, y).predict(frame).tolist()
    assert_same_model(model, expected)


def test_a_first_dict_names_the_features():
    model = Perceptron()
    with pytest.raises(NotFittedError):
        model.predict_one({"a": 1})
    model.learn_one({"a": 1, "b": 0}, "x").learn_one({"b": 3}, "y")
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert (model.predict_one({"b": 1}), model.predict_one({"a": 1})) == ("y", "x")


def bad_csr_row():
    row = sparse.csr_array(np.ones((1, 11)))
    row.indices[-1] = 500
    return row


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (np.r_[np.ones(10), np.nan], "NaN at row 0, column 10"),
        (np.full(11, 1e200), "Scale the data"),
        (np.ones(12), "12 features"),
        (np.ones((2, 11)), "single row"),
        ({11: 1.0}, "key 11"),
        ({-1: 1.0}, "key -1"),
        ({"colour": 1.0}, "key 'colour'"),
        ({0: "red"}, "must be numbers"),
        (bad_csr_row(), "index 500"),
    ],
)
@pytest.mark.parametrize("label", [1, 99])
def test_a_bad_row_raises_and_changes_nothing(row, message, label):
    model = Perceptron(average=True).partial_fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.learn_one(row, label)
    assert pickle.dumps(model) == before
    if "Scale" not in message:
        with pytest.raises(ValueError, match=message):
            model.predict_one(row)


@pytest.mark.parametrize("label", [None, np.nan, 0.5, "text", [1, 2]])
def test_a_bad_label_raises_and_changes_nothing(label):
    model = Perceptron().partial_fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="label"):
        model.learn_one(X[0], label)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("options", [{}, {"average": True}, {"average": True, "penalty": "l1"}])
def test_sparse_rows_never_copy_a_large_model(options):
    rows = sparse.random_array((6, 2**18), density=1e-4, format="csr", random_state=0)
    model = Perceptron(**options).partial_fit(rows, range(6), classes=range(10))

    def use():
        model.partial_fit(rows[[0]], [7]).predict(rows[[1]])
        model.partial_fit(rows[:3], [1, 2, 3]).decision_function(rows[:3])
        model.learn_one({5: 1.0}, 3).predict_one({5: 1.0})

    use()
    tracemalloc.start()
    use()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    np.testing.assert_allclose(model.decision_function(rows), rows @ model.coef_.T + model.intercept_)


@pytest.mark.parametrize("dtype", ["u1", "O", "M8[ns]", "M8[D]", "m8[ns]", "S3"])
@pytest.mark.parametrize("declared", [False, True])
def test_classes_that_join_keep_their_dtype(dtype, declared):
    labels = y.astype(dtype)
    model = Perceptron().partial_fit(X[:1], labels[:1])
    model.partial_fit(X, labels, classes=np.unique(labels) if declared else None)
    assert model.predict(X).dtype == labels.dtype
    assert (model.classes_ == np.unique(labels)).all()


@pytest.mark.parametrize(
    ("first", "second"),
    [(b"a", 1), (2**62 + 1, 2.0), (np.datetime64("2020-01-01"), np.datetime64("2020-01-01", "ns"))],
)
def test_a_label_that_would_change_the_others_is_refused(first, second):
    model = Perceptron().learn_one([1.0], first)
    with pytest.raises(ValueError, match=r"mixes|cannot join"):
        model.learn_one([1.0], second)
    assert list(model.classes_) == [first]


@pytest.mark.parametrize("container", [set, iter, lambda labels: dict.fromkeys(labels).keys()])
def test_classes_may_be_any_collection(container):
    model = Perceptron()
    for _ in range(2):
        assert model.partial_fit(X, y, classes=container([3, 1, 0, 2])).classes_.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_learns_by_itself(duplicate):
    model = Perceptron().partial_fit(X, y)
    twin = duplicate(model).learn_one(X[0], 0).learn_one(X[0], 1)
    assert_same_model(model, Perceptron().partial_fit(X, y), exact=True)
    assert_same_model(twin, model.learn_one(X[0], 0).learn_one(X[0], 1), exact=True)


def test_a_mistyped_class_weight_leaves_the_report_whole():
    model = Perceptron().partial_fit(X, y, classes=[0, 1, 2])
    mistakes = model.history_["mistakes"].tolist()
    with pytest.raises(ValueError, match="not classes"):
        model.set_params(class_weight={"0": 2}).partial_fit(X[:2], y[:2])
    assert (model.history_["mistakes"].tolist(), model.converged_) == (mistakes, False)


def test_ctrl_c_in_a_long_batch_changes_nothing(monkeypatch):
    rows = sparse.random_array((20_000, 5_000), density=0.004, format="csr", rng=np.random.default_rng(0))
    labels, run_epochs = np.arange(20_000) % 50, learner.run_epochs
    model, expected = Perceptron().partial_fit(rows, labels), Perceptron().partial_fit(rows, labels)

    def interrupted(*arguments):
        run_epochs(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(learner, "run_epochs", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(rows, labels)
    assert_same_model(model, expected, exact=True)


@pytest.mark.parametrize("form", [pd.Series, lambda row: pd.DataFrame([row]), lambda row: pl.DataFrame([row])])
def test_a_series_or_a_one_row_frame_is_matched_by_name(form):
    model = Perceptron().learn_one(form({"a": 1.0, "b": 0.0}), "left", sample_weight=None)
    model.learn_one(form({"b": 1.0, "a": 0.0}), "right")
    assert (model.feature_names_in_.tolist(), model.coef_.tolist()) == (["a", "b"], [[-1, 1]])
    assert model.predict_one(form({"b": 5.0, "a": 0.0})) == "right"


@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[D]", "m8[ns]"])
@pytest.mark.parametrize("options", [{}, {"penalty": "l1"}])
def test_a_time_comes_back_from_predict_one_as_given(dtype, options):
    model = Perceptron(**options).partial_fit(X, y.astype(dtype))
    for row in (X[0], X[0].tolist()):
        label = model.predict_one(row)
        assert (label, label.dtype) == (model.predict(X)[0], dtype)
