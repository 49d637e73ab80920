import copy
import json

import numpy as np
import pandas as pd
import pytest
from model_files import samples
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from rosenblatt import KernelPerceptron, Perceptron, TableClassifier, load, save
from rosenblatt.files.model_file import read_kind
from rosenblatt.tables.saving import load_table_model, save_table_model

X, Y = samples.rows()
REPORTED = ["classes_", "n_features_in_", "feature_names_in_", "n_iter_", "n_updates_", "converged_", "stop_reason_"]
LINEAR = [*REPORTED, "history_", "coef_", "intercept_", "t_", "margin_", "averaged_"]
DUAL = [*REPORTED, "history_", "support_", "support_vectors_", "dual_coef_", "intercept_", "gamma_"]


@pytest.fixture
def reloaded(tmp_path):
    """Save and load, checking that the loaded model gives the same bytes."""

    def through_a_file(model):
        save(model, tmp_path / "first")
        loaded = load(tmp_path / "first")
        save(loaded, tmp_path / "second")
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
        return loaded

    return through_a_file


def assert_identical(one, other):
    assert type(one) is type(other)
    if isinstance(one, np.random.RandomState):
        assert_identical(dict(enumerate(one.get_state())), dict(enumerate(other.get_state())))
    elif isinstance(one, dict):
        assert repr(list(one)) == repr(list(other))
        for key in one:
            assert_identical(one[key], other[key])
    elif sparse.issparse(one):
        assert_identical(one.toarray(), other.toarray())
    else:
        np.testing.assert_array_equal(one, other, strict=True)


def assert_same_model(one, other, names=LINEAR):
    assert_identical(one.get_params(), other.get_params())
    assert_identical(*({name: getattr(model, name, None) for name in names} for model in (one, other)))


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"average": True, "multiclass": "joint", "margin": "auto", "n_jobs": 2},
        {"average": True, "penalty": "elasticnet", "alpha": np.float32(0.01), "eta0": np.float32(0.1)},
        {"penalty": "l2", "alpha": 0.3, "class_weight": "balanced", "shuffle": np.False_},
        {"class_weight": {0: 2, np.int8(1): np.float64(0.5)}, "random_state": np.random.RandomState(3)},
    ],
)
def test_saving_in_the_middle_of_a_stream_changes_nothing(reloaded, parameters, form):
    order = np.r_[np.flatnonzero(Y == 1)[:3], np.flatnonzero(Y > 0)[:17], :70]  # One class, then two, then three.
    kept, saved = (Perceptron(**copy.deepcopy(parameters)) for _ in range(2))
    for batch in np.split(order, [3, 20, 21, 50]):
        kept.partial_fit(form(X[batch]), Y[batch])
        saved = reloaded(saved.partial_fit(form(X[batch]), Y[batch]))
        assert_same_model(copy.deepcopy(kept), copy.deepcopy(saved))
        assert_identical(kept.decision_function(form(X)), saved.decision_function(form(X)))
    assert_same_model(kept.learn_one(X[0], 2), saved.learn_one(X[0], 2))


@pytest.mark.parametrize("parameters", [{}, {"early_stopping": True}, {"penalty": "l1"}, {"class_weight": "balanced"}])
def test_a_fit_keeps_its_report_and_goes_on(reloaded, parameters):
    table = pd.DataFrame(X, columns=list("abcde宽"))
    model = Perceptron(n_iter_no_change=3, warm_start=True, **parameters).fit(table, Y)
    loaded = reloaded(model)
    assert_same_model(model, loaded)
    assert loaded.predict_one({"宽": 2.0, "b": 9.0}) == model.predict_one({"宽": 2.0, "b": 9.0})
    assert_same_model(model.fit(table[:60], Y[:60]), loaded.fit(table[:60], Y[:60]))
    for each in (model, loaded):
        each.set_params(early_stopping=False, eta0=0.5, penalty="l2")
    assert_same_model(reloaded(loaded).partial_fit(table, Y), model.partial_fit(table, Y))


def test_declared_classes_stay_declared(reloaded):
    model = reloaded(Perceptron().partial_fit(X[:1], [0], classes=[0, 1, 2]))
    assert model.classes_.tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="not in classes"):
        model.partial_fit(X[:1], [3])


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.coef_.__imul__(2),
        lambda model: setattr(model, "intercept_", [1, 2, 3]),
        lambda model: setattr(model, "coef_", sparse.csr_array(model.coef_.astype(np.float32))),
        lambda model: setattr(model, "classes_", np.array([0.0, 1.0, 2.0])),
        Perceptron.sparsify,
    ],
)
def test_edits_are_kept(reloaded, edit):
    edit(model := Perceptron(average=True).partial_fit(X, Y))
    loaded = reloaded(model)
    assert_same_model(model, loaded)
    assert_same_model(model.partial_fit(X, Y), loaded.partial_fit(X, Y))


def test_a_model_set_by_hand(reloaded):
    model = Perceptron()
    model.coef_, model.intercept_ = [1, 1], -3
    assert reloaded(model).decision_function([[2, 2]]).tolist() == [1]
    model.classes_ = np.array(["no", "yes"])
    assert_same_model(reloaded(model).learn_one([0, 0], "yes"), model.learn_one([0, 0], "yes"))


def test_reading_the_coefficients_does_not_change_the_file(tmp_path):
    save(model := Perceptron().fit(X, Y), tmp_path / "before")
    assert model.coef_.shape == (3, 6)
    save(model, tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


@pytest.mark.parametrize("name", samples.LABELS)
@pytest.mark.parametrize(
    "model",
    [Perceptron(tol=None, max_iter=1), KernelPerceptron(tol=None, max_iter=1), TableClassifier(epochs=1)],
    ids=type,
)
def test_labels_come_back_as_given(reloaded, model, name):
    loaded = reloaded(model.fit(X, samples.LABELS[name][Y]))
    assert repr(loaded.classes_) == repr(model.classes_)
    assert_identical(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("kernel", "rows"),
    [("rbf", X), ("poly", sparse.csr_array(X)), ("sigmoid", pd.DataFrame(X).add_prefix("x")), ("precomputed", X @ X.T)],
)
def test_kernel_models(reloaded, kernel, rows):
    model = KernelPerceptron(kernel=kernel, coef0=1, max_iter=3, tol=None).fit(rows, Y).set_params(degree=9)
    loaded = reloaded(model)
    assert_same_model(model, loaded, DUAL)
    assert_identical(loaded.decision_function(rows), model.decision_function(rows))


def test_a_table_classifier_goes_on_learning(reloaded):
    (table, y), (more, later) = samples.table(n_classes=2), samples.table(seed=1)
    model = TableClassifier(roles={"member": "category", 1: "id"}, epochs=np.int64(3), day_first=True).fit(table, y)
    loaded = reloaded(model)
    for _ in range(2):
        assert_same_model(model, loaded, [*REPORTED, "roles_", "held_out_"])
        assert_identical(loaded.predict_proba(more), model.predict_proba(more))
        assert loaded.top_features() == model.top_features()
        model, loaded = model.partial_fit(more, later), reloaded(loaded.partial_fit(more, later))


def test_extreme_numbers_do_not_make_a_file_unreadable(reloaded):
    table = {
        "huge": [1e300, -1e300, 1e300, 0],
        "tiny": [5e-324, 0, 1e-300, 0],
        "none": [None] * 4,
        "x": [0, 1, 0, 1],
    }
    model = TableClassifier(epochs=2).fit(table, [0, 1, 0, 1])
    assert_identical(reloaded(model).predict_proba(table), model.predict_proba(table))


def test_python_and_the_command_line_read_each_others_files(tmp_path):
    rows, y = samples.svmlight()
    model = samples.svmlight_classifier(rows, y)
    save_table_model(model.model_, tmp_path / "m")
    assert_identical(load(tmp_path / "m").predict(rows), model.predict(rows))
    save(model, tmp_path / "m")
    assert load_table_model(tmp_path / "m").top_features() == model.model_.top_features()
    save(Perceptron().fit(X, Y), tmp_path / "m")
    assert read_kind(tmp_path / "m") == "Perceptron"
    with pytest.raises(ValueError, match="m holds a Perceptron"):
        load_table_model(tmp_path / "m")


def test_the_file_is_an_npz_at_exactly_the_path(tmp_path):
    save(model := Perceptron(average=False).fit(X, Y), str(tmp_path / "m.bin"))
    assert [path.name for path in tmp_path.iterdir()] == ["m.bin"]
    with np.load(tmp_path / "m.bin", allow_pickle=False) as archive:
        assert json.loads(archive["model.json"])["version"] == 1
        np.testing.assert_array_equal(archive["training.learner.weights"], model.coef_)


def test_mostly_zero_weights_stay_small(reloaded, tmp_path):
    rows = sparse.random_array((40, 2**18), density=2e-5, rng=0, format="csr")
    model = Perceptron(average=True).partial_fit(rows, np.arange(40)[::-1] % 4)
    assert_same_model(reloaded(model), model)
    assert (tmp_path / "first").stat().st_size < model.coef_.nbytes / 200


def misfit(estimator, name, value):
    setattr(model := estimator.fit(X, Y), name, value)
    return model


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (Perceptron, NotFittedError, "not fitted"),
        (KernelPerceptron, NotFittedError, "not fitted"),
        (TableClassifier, NotFittedError, "not fitted"),
        (lambda: KernelPerceptron(kernel=np.inner).fit(X, Y), ValueError, "callable kernel"),
        (lambda: make_pipeline(Perceptron()).fit(X, Y), TypeError, "not a sklearn.pipeline.Pipeline"),
        (lambda: misfit(Perceptron(), "verbose", print), ValueError, "parameter 'verbose'"),
        (lambda: misfit(Perceptron(), "class_weight", {0: {}}), ValueError, "parameter 'class_weight'"),
        (lambda: misfit(Perceptron(), "intercept_", [1.0]), ValueError, "fit each other"),
        (lambda: misfit(Perceptron(), "n_features_in_", 7), ValueError, "fit each other"),
        (lambda: misfit(KernelPerceptron(), "intercept_", np.ones(1)), ValueError, "fit each other"),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(tmp_path, make, error, message):
    (path := tmp_path / "m").write_bytes(b"old")
    model = make()
    with pytest.raises(error, match=message):
        save(model, path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
