import json
import locale
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from model_files import samples
from scipy import sparse
from sklearn.exceptions import NotFittedError

import rosenblatt
from rosenblatt import KernelPerceptron, Perceptron, TableClassifier, to_onnx
from rosenblatt.tables.saving import load_table_model

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def session_of(model, **options):
    exported = to_onnx(model, **options)
    onnx.checker.check_model(exported, full_check=True)
    assert (exported.ir_version, exported.opset_import[0].version) == (8, 17)
    return onnxruntime.InferenceSession(exported.SerializeToString())


def feed(session, table):
    """The inputs, made only from what the graph says about itself."""
    inputs = {}
    for each in session.get_inputs():
        column = table[each.name]
        if column.dtype.kind == "M":
            column = (column - np.datetime64(0, "s")).dt.total_seconds()
        inputs[each.name] = column.to_numpy(object if each.type == "tensor(string)" else float)
    return inputs


def assert_same(model, X, session, inputs):
    labels, scores, chances = session.run(None, inputs)
    assert labels.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(scores, model.decision_function(X), rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(chances, model.predict_proba(X), atol=1e-9)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == model.classes_.tolist()


def assert_same_on_table(model, table):
    session = session_of(model)
    assert_same(model, table, session, feed(session, table))
    return session


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["int8", "uint64", "float32", "text", "object text", "object ints", "strings"])
def test_perceptron_gives_the_same_labels(name, n_classes):
    X, y = samples.rows(n_classes)
    X = X.astype(np.float32)
    model = Perceptron().fit(X.astype(float), samples.LABELS[name][y])
    session = session_of(model)
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        ("X", "tensor(float)", ["rows", 6])
    ]
    assert [each.name for each in session.get_outputs()] == ["label", "scores"]
    labels, scores = session.run(None, {"X": X})
    assert labels.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(scores, model.decision_function(X.astype(float)), atol=1e-9)
    assert session.run(None, {"X": X[:0]})[0].shape == (0,)


@pytest.mark.parametrize(
    ("name", "first"), [("bool", False), ("bytes", "a"), ("dates", "2020-01-01"), ("huge ints", str(2**70))]
)
def test_other_labels_are_booleans_or_text(name, first):
    model = Perceptron().fit([[0.0], [1.0]], samples.LABELS[name][:2])
    (label,) = session_of(model).run(["label"], {"X": np.float32([[0]])})[0].tolist()
    assert (label, type(label)) == (first, type(first))


def test_ties_go_to_the_first_class():
    binary = Perceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert session_of(binary).run(None, {"X": np.float32([[1, 2], [2, 2]])})[0].tolist() == [-1, 1]
    many = Perceptron()
    many.coef_, many.intercept_, many.classes_ = [[0], [1], [1]], [0, 0, 0], np.array(list("abc"))
    assert session_of(many.sparsify()).run(None, {"X": np.float32([[0], [1]])})[0].tolist() == ["a", "b"]


def test_one_class_is_always_predicted():
    model = Perceptron().learn_one([1.0], "only")
    assert session_of(model).run(None, {"X": np.float32([[9], [-9]])})[0].tolist() == ["only", "only"]
    table = pd.DataFrame({"x": [1.0, 5.0, -40.0]})
    assert_same_on_table(TableClassifier().partial_fit(table, ["only"] * 3), table)


def test_double_input_keeps_what_float32_would_lose():
    model = Perceptron()
    model.coef_, model.intercept_, model.classes_ = [[1.0]], [-1e9], np.array([0, 1])
    assert session_of(model, dtype="float64").run(None, {"X": np.array([[1e9], [1e9 + 1]])})[0].tolist() == [0, 1]


def test_constants_that_float32_would_take_for_zero_or_one_still_count():
    model = Perceptron()
    model.coef_, model.intercept_, model.classes_ = [[1e-60]], [1e-50], np.array([0, 1])
    assert session_of(model).run(None, {"X": np.float32([[-1]])})[0].tolist() == [1]
    x = np.random.default_rng(0).normal(size=200)
    for column in ((x + 3) * 1e-60, (x - x.mean()) / x.std() * (1 + 2e-8)):
        table = pd.DataFrame({"x": column})
        assert_same_on_table(TableClassifier(epochs=3).fit(table, x > 0), table)


def test_weights_and_categories_count_towards_the_size_limit(monkeypatch):
    monkeypatch.setattr("rosenblatt.export.graph._MOST_BYTES", 4000)
    wide = Perceptron().fit(np.eye(2, 600), [0, 1])
    wordy = TableClassifier(roles={"x": "category"}, epochs=2).fit({"x": ["a" * 100, "b" * 100] * 9}, [0, 1] * 9)
    for model in (wide, wordy):
        with pytest.raises(ValueError, match="more than the 2 GB"):
            to_onnx(model)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_table_gives_the_same_labels_scores_and_probabilities(n_classes):
    table, y = samples.table(300, n_classes)
    table = table.drop(columns=["review", "评论"])
    model = TableClassifier().fit(table, y)
    assert model.model_.encoder.scaler.fixed.any(), "the wild value should be clipped"
    new = samples.table(90, n_classes, seed=1)[0]
    new["island"] = pd.Series(["unseen", None, "", "?", " Dream", "Dream ", np.nan, *new["island"][7:]], dtype=object)
    new.loc[:3, "amount"] = [np.inf, -1e300, 1e9, np.nan]
    new["shop_id"] = new["shop_id"].astype(float)
    session = assert_same_on_table(model, new)
    assert [each.name for each in session.get_inputs()] == ["amount", "island", "day", "member", "shop_id"]
    assert session.run(None, feed(session, new[:0]))[2].shape == (0, n_classes)


@pytest.mark.parametrize("order", ["ba", "cab"])
def test_classes_that_came_late_are_still_sorted(order):
    model, table = TableClassifier(), pd.DataFrame({"x": np.linspace(-1, 3, 50)})
    for centre, label in enumerate(order):
        model.partial_fit({"x": centre + np.linspace(-0.3, 0.3, 30)}, [label] * 30)
    assert_same_on_table(model, table)


def test_every_day_of_four_centuries_has_its_month_and_weekday():
    days = pd.DataFrame({"day": np.arange("1890-01-01T06", "2300-01-01T06", 24, "datetime64[h]").astype("M8[s]")})
    days.loc[::2, "day"] += pd.Timedelta(hours=12)
    known = days[::151]
    assert_same_on_table(TableClassifier(epochs=2).fit(known, known["day"].dt.month % 3), days)


def test_columns_may_have_any_name():
    table = pd.DataFrame({"label": [1.0, 2, 3, 4], "scores": list("aabb"), "价 格": [4.5, 1, 2, 0]})
    session = assert_same_on_table(TableClassifier().fit(table, [0, 0, 1, 1]), table)
    assert [each.name for each in session.get_outputs()] == ["label_", "scores_", "probabilities"]
    twins = TableClassifier().fit(table.set_axis(["a", "a", ""], axis=1), [0, 0, 1, 1])
    assert [each.name for each in session_of(twins).get_inputs()] == ["a", "a (2)", "column 3"]


def test_svmlight_model_takes_a_matrix():
    X, y = samples.svmlight()
    model = samples.svmlight_classifier(X, y)
    assert 0 < model.model_.encoder.scaler.width < len(model.model_.encoder.keys)
    assert_same(model, X, session_of(model), {"X": sparse.csr_array(X).toarray().astype(np.float32)})


@pytest.mark.parametrize(
    ("cells", "role", "message"),
    [
        (["a b c", "d e f"] * 20, "text", "'note' is free text.*'ignored'"),
        (["1", "2", "3", "many"] * 10, "number", "'note' mixes numbers with words such as 'many'.*'category'"),
        (["a" * 200, "b"] * 20, "category", "'note' has a very long value"),
    ],
)
def test_a_column_that_cannot_be_exported_is_named(cells, role, message):
    table, y = pd.DataFrame({"x": np.linspace(0, 1, 40), "note": cells}), [0, 1] * 20
    with pytest.raises(ValueError, match=message):
        to_onnx(TableClassifier(roles={"note": role}, epochs=2).fit(table, y))
    assert_same_on_table(TableClassifier(roles={"note": "ignored"}, epochs=2).fit(table, y), table)


def test_other_models_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="KernelPerceptron cannot be exported"):
        to_onnx(KernelPerceptron().fit([[0], [1]], [0, 1]))
    with pytest.raises(TypeError, match=r"not a builtins\.list"):
        to_onnx([])
    for unfitted in (Perceptron(), TableClassifier()):
        with pytest.raises(NotFittedError):
            to_onnx(unfitted)
    with pytest.raises(ValueError, match="float32 or float64"):
        to_onnx(Perceptron(), dtype=int)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="pip install onnx"):
        to_onnx(Perceptron())


@pytest.mark.parametrize("name", ["int8", "bool", "text"])
def test_the_command_lines_view_of_a_file_exports_alike(name, tmp_path):
    model, (X, y) = TableClassifier(epochs=2), samples.rows()
    rosenblatt.save(model.fit(X, samples.LABELS[name][y]), tmp_path / "m")
    assert to_onnx(load_table_model(tmp_path / "m")) == to_onnx(model)


def test_a_table_model_is_loaded_and_exported_without_scikit_learn(tmp_path):
    rosenblatt.save(TableClassifier().fit({"x": [1, 2, 3, 4], "c": list("uuvv")}, [0, 0, 1, 1]), tmp_path / "m")
    code = (
        "import sys, rosenblatt; from rosenblatt.tables.saving import load_table_model;"
        "rosenblatt.to_onnx(load_table_model(sys.argv[1])); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "m"], check=True)


@pytest.mark.parametrize(
    ("path", "target"), [("adult/adult-train.csv.gz", -1), ("penguins/penguins.csv", 0), ("titanic/titanic.csv", 1)]
)
def test_real_tables(shared_data, path, target):
    header = None if "adult" in path else 0
    table = pd.read_csv(shared_data / path, nrows=6000, header=header).rename(columns=str)
    y = table.pop(table.columns[target])
    texts = [name for name, role in TableClassifier(epochs=1).fit(table[::2], y[::2]).roles_.items() if role == "text"]
    model = TableClassifier(roles=dict.fromkeys(texts, "category"), epochs=5).fit(table[::2], y[::2])
    assert_same_on_table(model, table)


@pytest.mark.parametrize("cells", [["McDonald", "", "ZÜRICH", "a", "A", "M", "nO", "other"], []])
def test_letter_case_counts_as_in_predict(cells):
    model = rosenblatt.TableClassifier().fit({"x": ["MCDONALD", "Zürich", "a", "A", "m", "no"] * 5}, [*range(6)] * 5)
    session = onnxruntime.InferenceSession(rosenblatt.to_onnx(model).SerializeToString())
    (scores,) = session.run(["scores"], {"x": np.array(cells, object)})
    np.testing.assert_allclose(scores, model.decision_function({"x": [*cells, "a"]})[:-1], atol=1e-6)


@pytest.mark.parametrize("cells", [["rain"], ["sun", "rain"], ["rAIn", "hail", "NA", "sun"]])
def test_reference_evaluator_runs_a_category_column(cells):
    from onnx.reference import ReferenceEvaluator

    model = TableClassifier().fit({"sky": ["sun", "rain"] * 10}, ["walk", "stay"] * 10)
    before = locale.setlocale(locale.LC_ALL)
    try:
        _, scores, _ = ReferenceEvaluator(to_onnx(model)).run(None, {"sky": np.array(cells, object)})
    finally:
        locale.setlocale(locale.LC_ALL, before)  # The evaluator sets it for the whole process.
    np.testing.assert_allclose(scores, model.decision_function({"sky": cells}), atol=1e-9)
