"""Life among scikit-learn's tools."""

import inspect
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from oracle import assert_same_model, noisy_data
from scipy import sparse
from sklearn import config_context, get_config, linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import KernelPerceptron, Perceptron

X, y = noisy_data(0, n_rows=300, density=1)
WEIGHT_IS_NOT_REPETITION = "one update of weight 2 is not two visits, here or in scikit-learn's class"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [Perceptron(), Perceptron(average=True, margin="auto", multiclass="joint")],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": WEIGHT_IS_NOT_REPETITION for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_has_all_that_scikit_learns_class_has():
    ours, theirs = Perceptron().fit(X, y), linear_model.Perceptron().fit(X, y)
    defaults = theirs.get_params() | {"n_iter_no_change": "auto"}
    assert defaults.items() <= ours.get_params().items()
    for name in dir(theirs):
        if not name.startswith("_") and (name.endswith("_") or inspect.ismethod(getattr(theirs, name, None))):
            assert hasattr(ours, name), name


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_grid_search_in_parallel_equals_the_serial_one(backend):
    def scores(n_jobs):
        grid = {"perceptron__penalty": [None, "l2"]}
        search = GridSearchCV(make_pipeline(StandardScaler(), Perceptron(n_jobs=2)), grid, cv=3, n_jobs=n_jobs)
        return search.fit(X, y).cv_results_["mean_test_score"].tolist()

    with joblib.parallel_config(backend):
        assert scores(2) == scores(1)


def test_meta_estimators():
    assert CalibratedClassifierCV(Perceptron()).fit(X, y).score(X, y) > 0.75
    both = MultiOutputClassifier(Perceptron()).fit(X, np.column_stack([y, y == 0]))
    assert (both.predict(X)[:, 0] == Perceptron().fit(X, y).predict(X)).all()
    assert SelectFromModel(Perceptron(), max_features=3).fit_transform(X, y).shape == (300, 3)


def threaded_coef(n_jobs, layout=np.asarray, **options):
    big, labels = noisy_data(1, n_rows=6000, n_features=150, n_classes=9)
    return Perceptron(n_jobs=n_jobs, n_iter_no_change=1, **options).fit(layout(big), labels).coef_


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"penalty": "elasticnet", "average": True}, {"early_stopping": True}])
def test_thread_count_never_changes_the_result(layout, options):
    assert (threaded_coef(1, layout, **options) == threaded_coef(2, layout, **options)).all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_forked_child_can_fit_on_threads():
    expected = threaded_coef(2)
    child = multiprocessing.get_context("fork").Process(target=lambda: exit(int((threaded_coef(2) != expected).any())))
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_threads_can_predict_from_one_model():
    model = Perceptron().fit(X, y)
    expected = Perceptron().fit(X, y).predict(X).tolist()

    def predict(turn):
        return model.predict(X).tolist() if turn % 2 else [model.predict_one(x) for x in X]

    with ThreadPoolExecutor(8) as pool:
        assert all(labels == expected for labels in pool.map(predict, range(32)))


def test_a_model_loaded_as_a_read_only_map_goes_on_learning(tmp_path):
    model = Perceptron(class_weight="balanced").fit(X, y)
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_same_model(loaded.partial_fit(X, y).learn_one(X[0], 2), model.partial_fit(X, y).learn_one(X[0], 2), True)


def test_sparsify_keeps_the_predictions_and_a_small_pickle():
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((300, 50_000))], format="csr")
    model = Perceptron(penalty="l1").fit(wide, y)
    expected = model.decision_function(wide)
    assert sparse.issparse(model.sparsify().coef_)
    assert len(pickle.dumps(model)) < 30_000
    np.testing.assert_allclose(model.decision_function(wide), expected)
    assert model.predict(wide[[3]]) == expected[3].argmax()
    assert isinstance(model.densify().coef_, np.ndarray)


def test_edited_coefficients_predict_and_are_learned_from():
    options = {"shuffle": False, "tol": None, "max_iter": 1}
    ours, theirs = Perceptron(**options).fit(X, y), linear_model.Perceptron(**options).fit(X, y)
    for model in (ours, theirs):
        model.coef_[0] *= -1
        model.intercept_ = model.intercept_ + np.array([0, 5, 0])
    assert ours.predict(X).tolist() == theirs.predict(X).tolist() == [ours.predict_one(x) for x in X]
    assert_same_model(ours.partial_fit(X, y), theirs.partial_fit(X, y))


def test_a_model_can_be_written_by_hand():
    model = Perceptron()
    model.coef_, model.intercept_, model.classes_ = [[1, 1]], [-3], np.array(["low", "high"])
    assert model.predict([[3, 3], [1, 2]]).tolist() == ["high", "low"]
    with pytest.raises(ValueError, match="3 features"):
        model.predict([[1, 2, 3]])


def test_feature_names_are_checked():
    frame = pd.DataFrame(X[:, :3], columns=["a", "b", "c"])
    model = Perceptron().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["c", "b", "a"]])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X[:1, :3])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_feature_names_set_by_hand_hold_for_one_row_too():
    model = Perceptron(shuffle=False).fit(pd.DataFrame({"a": [1, 0], "b": [0, 1]}), ["first", "second"])
    model.feature_names_in_ = np.array(["b", "a"], object)
    assert model.predict_one({"a": 1}) == model.predict(pd.DataFrame({"b": [0], "a": [1]}))[0] == "second"
    del model.feature_names_in_
    with pytest.raises(ValueError, match="key 'a'"):
        model.predict_one({"a": 1})


def test_one_number_may_be_set_as_every_intercept():
    model = Perceptron().fit(X, y)
    model.intercept_ = 2
    np.testing.assert_allclose(model.decision_function(X), X @ model.coef_.T + 2)


@pytest.mark.skipif("sparse_interface" not in get_config(), reason="this scikit-learn has no such setting")
@pytest.mark.parametrize(("interface", "kind"), [("sparray", sparse.csr_array), ("spmatrix", sparse.csr_matrix)])
def test_sparse_attributes_follow_the_configured_interface(interface, kind):
    rows = sparse.csr_array(X)
    with config_context(sparse_interface=interface):
        linear, dual = Perceptron().fit(X, y).sparsify(), KernelPerceptron().fit(rows, y)
    assert type(linear.coef_) is type(dual.support_vectors_) is kind
    np.testing.assert_allclose(dual.decision_function(rows), dual.decision_function(X), atol=1e-9)


def test_routed_weights_reach_fit_and_score():
    def scores(kind):
        model = kind(shuffle=False, tol=None, max_iter=2)
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        return cross_validate(model, X, y, params={"sample_weight": np.linspace(0.1, 3, len(y))})["test_score"]

    with config_context(enable_metadata_routing=True):
        np.testing.assert_allclose(scores(Perceptron), scores(linear_model.Perceptron))
