import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import TableClassifier
from rosenblatt.tables.frames import sparse_batch
from rosenblatt.tables.model import TableModel


@pytest.fixture
def table(mixed):
    y = np.array(mixed.pop("label"))
    return pd.DataFrame(mixed), y


@parametrize_with_checks([TableClassifier(epochs=20)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_every_kind_of_table_gives_the_command_lines_model(t, mixed):
    expected = t.scores(t.train(mixed), mixed)[:, 0]
    y = mixed.pop("label")
    frame = pd.DataFrame(mixed)
    typed = frame.astype({"island": "category", "member": "boolean", "day": "datetime64[ns]", "row id": "Int64"})
    polars = pl.DataFrame(mixed).with_columns(pl.col("island").cast(pl.Categorical))
    for X in (
        mixed,
        frame,
        typed,
        frame.astype(str),
        frame.to_numpy(),
        frame.to_dict("records"),
        polars,
        pa.table(mixed),
    ):
        np.testing.assert_allclose(TableClassifier().fit(X, y).decision_function(X), expected, atol=1e-3)


def test_in_a_pipeline_under_cross_validation(table):
    assert cross_val_score(make_pipeline(FunctionTransformer(), TableClassifier()), *table, cv=3).min() > 0.85


@pytest.mark.parametrize("labels", [[2, 10], [False, True], [1.0, 2.0], ["1", "1.0"], ["", "NA"], ["猫", "狗"]])
def test_labels_come_back_as_given(labels):
    y = np.array(labels * 2)
    predicted = (
        TableClassifier().fit(["a fine day", "rain again", "a fine walk", "more rain"], y).predict(["fine", "rain"])
    )
    assert (predicted.dtype, predicted.tolist()) == (y.dtype, labels)


def test_partial_fit_keeps_classes_sorted_whatever_order_they_come_in():
    model, centres = TableClassifier(), {"m": (0, 9), "c": (9, 0), "a": (-9, -9)}
    for count, (label, centre) in enumerate(centres.items(), 1):
        model.partial_fit(np.random.default_rng(0).normal(centre, size=(30, 2)), [label] * 30)
        seen, points = list(centres)[:count], list(centres.values())[:count]
        assert model.classes_.tolist() == sorted(seen) == list(model.top_features())
        assert model.predict(points).tolist() == seen
        assert model.classes_[model.predict_proba(points).argmax(axis=1)].tolist() == seen


def test_a_failed_fit_leaves_the_old_model(table):
    X, y = table
    model = TableClassifier().fit(X, y)
    before = pickle.loads(pickle.dumps(model)).predict_proba(X)
    for call, message in [
        (lambda: model.fit(X[["amount"]], y[:5]), "inconsistent numbers"),
        (lambda: model.fit(X[["row id"]], y), "no feature"),
        (lambda: model.fit(X, X["amount"]), "continuous"),
        (lambda: model.partial_fit(X[["amount"]], y), "lacks the column"),
        (lambda: model.partial_fit(X, y, classes=["yes"]), "not in classes"),
        (lambda: model.partial_fit(X, X["row id"] % 2), "the classes are like"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    np.testing.assert_array_equal(model.predict_proba(X), before)


def test_awkward_frames():
    columns = [[1, "2", 3.5, None], ["a", None, "b", "a"], pd.period_range("2020-01", periods=4, freq="M")]
    X = pd.DataFrame(dict(enumerate(columns))).set_axis(["label", "b", "b"], axis=1)
    model = TableClassifier().fit(X, [0, 0, 1, 1])
    assert [role for _, role in model.model_.roles] == ["number", "category", "date", "target"]
    assert model.predict(X).tolist() == [0, 0, 1, 1]
    assert model.predict_proba(X[:0]).shape == (0, 2)


def test_a_model_trained_on_svmlight_takes_matrices():
    X, y = sparse.csr_array(np.eye(3)[[0, 1] * 5]), np.array([-1, 1] * 5)
    model = TableClassifier.from_model(TableModel.train([sparse_batch(X, y)]))
    model.partial_fit(np.eye(3)[[2] * 5], [0] * 5)
    assert model.predict(sparse.eye_array(3)).tolist() == [-1, 1, 0]


def test_a_matrix_that_the_svmlight_loader_shifted_is_refused():
    text = b"1 1:1\n2 2:1\n3 3:1\n" * 5
    (X, y), (shifted, _) = (load_svmlight_file(io.BytesIO(text), zero_based=base) for base in (True, "auto"))
    model = TableClassifier.from_model(TableModel.train([sparse_batch(X, y)]))
    assert model.score(X, y) == 1
    for call in (lambda: model.predict(shifted), lambda: model.partial_fit(shifted, y)):
        with pytest.raises(ValueError, match="zero_based=True"):
            call()
    assert model.predict(np.array([[1.0, 0, 1, 0]])) == model.predict(np.array([[0.0, 0, 1]])) == 2


def test_a_column_spelt_otherwise_than_in_training_is_warned_of(recwarn):
    model = TableClassifier().fit({"member": ["yes", "no"] * 20}, [1, 0] * 20)
    model.predict({"member": ["yes", "no", "maybe"] * 20})
    assert not recwarn.list
    with pytest.warns(UserWarning, match="Column 'member' has 40 cells with a value that the model never saw"):
        model.predict({"member": [True, False] * 20})


def test_a_constant_category_may_be_absent():
    x = np.arange(60) * 0.1
    model = TableClassifier().fit({"x": x, "c": ["k"] * 60}, x > 4.55)
    assert (model.decision_function({"x": x}) == model.decision_function({"x": x, "c": ["k"] * 60})).all()


def test_the_largest_floats_are_learned():
    x = np.array([1.7e308, 1.6e308, 1.5e308, -1.7e308] * 10)
    assert TableClassifier().fit({"x": x}, x > 0).score({"x": x}, x > 0) == 1


def test_a_pandas_row_with_a_text_name_is_not_taken_for_a_column():
    table = pd.DataFrame({"x": [1, 2, 3, 4], "note": list("ppqq")}, index=["ann", "bob", "cy", "note"])
    model = TableClassifier().fit(table, list("aabb"))
    for row in (table.iloc[0], pd.Series({"x": 1, "note": "p"})):
        with pytest.raises(ValueError, match="one row of a table"):
            model.predict(row)
    assert TableClassifier().fit(table["note"], list("aabb")).score(table["note"], list("aabb")) == 1


def test_the_index_in_a_dict_of_dicts_is_not_taken_for_cells():
    with pytest.raises(TypeError, match="dict of dicts"):
        TableClassifier().fit(pd.DataFrame({"x": [4, 1]}).to_dict(), ["a", "b"])


@pytest.mark.parametrize(("first", "later"), [(bool, int), (int, bool)])
def test_true_and_one_are_one_class_across_batches(first, later):
    X, y = {"x": [1, 2, 3, 4]}, np.array([0, 0, 1, 1])
    model = TableClassifier().fit(X, y.astype(first)).partial_fit(X, y.astype(later))
    assert (model.classes_.tolist(), model.classes_.dtype) == ([0, 1], first)
    assert model.score(X, y) == 1


def test_a_short_label_with_a_stray_space_is_noted():
    model = TableClassifier().fit({"x": [1, 2, 3, 4]}, ["M", "M ", "F", "f"])
    assert model.notes_[0].text == "The labels 'M', 'M ' look alike, but are kept apart."
