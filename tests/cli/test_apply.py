from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import rosenblatt
from rosenblatt.tables import scoring


def test_predict_matches_columns_by_name_and_carries_ids(shell, model):
    shell.write(
        "new.csv",
        [["CITY", "extra", "order_id", "Amount"], ["Paris", 1, "007", 50], ["Oslo", 2, "", 1], ["", 3, 'a,"b', 99]],
    )
    expected = [["order_id", "prediction"], ["007", "keep"], ["", "return"], ['a,"b', "keep"]]
    assert shell.rows("predict", model, "new.csv") == expected
    assert not shell.run("predict", model, "new.csv", "-o", "out.csv").stdout
    assert Path("out.csv").read_text() == shell.run("predict", model, "new.csv", "-o", "-").stdout
    assert "lacks the column 'city'" in shell.error(
        "predict", model, "-", "-o", "out.csv", input="order_id,amount\n1,2\n"
    )
    assert shell.rows("predict", model, "-", input="amount,city\n") == [["prediction"]]


@pytest.mark.parametrize("name", ["results.xlsx", "results.json", "results.JSONL"])
def test_predictions_do_not_replace_another_format_with_csv(shell, model, name):
    Path(name).write_bytes(b"old")
    assert "plain CSV" in shell.error("predict", model, "shop.csv", "-o", name, status=2)


def test_predictions_named_tsv_have_tabs(shell, model):
    shell.write("new.csv", [["order_id", "amount", "city"], ["a\tb", 1, "Köln"], ["c,d", 99, "Paris"]])
    shell.run("predict", model, "new.csv", "--proba", "-o", "out.tsv")
    written = pd.read_csv("out.tsv", sep="\t", header=None, dtype=str)
    assert written.to_numpy().tolist() == shell.rows("predict", model, "new.csv", "--proba")


def test_a_model_in_place_of_data_is_called_a_model(shell, model):
    assert "shop.model: this is a model file" in shell.error("train", model, "-o", "other.model")
    assert "shop.model: this is a model file" in shell.error("predict", model, model)


def test_probabilities_are_those_of_python_in_parts_of_any_size(shell, model, monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_SCORES", 14)
    header, *rows = shell.rows("predict", model, "shop.csv", "--proba")
    table, loaded = pd.read_csv("shop.csv", dtype={"order_id": str}), rosenblatt.load(model)
    assert header == ["order_id", "prediction", "probability_keep", "probability_return"]
    assert [row[:2] for row in rows] == np.column_stack([table["order_id"], loaded.predict(table)]).tolist()
    np.testing.assert_allclose(np.array(rows)[:, 2:].astype(float), loaded.predict_proba(table), rtol=1e-6, atol=1e-30)


def test_an_id_column_called_prediction_is_renamed(shell, shop):
    shell.write("t.csv", [["Prediction", *shop[0][1:]], *shop[1:]])
    shell.run("train", "t.csv", "-o", "m", "--role", "prediction=id")
    assert shell.rows("predict", "m", "t.csv")[0] == ["Prediction (2)", "prediction"]


def train_on_labels(shell, labels):
    shell.write(
        "t.csv", [["[red]\x1b[2J", "label"], *([f"v{i}", label] for i, label in enumerate(labels) for _ in range(5))]
    )
    return shell.run("train", "t.csv", "-o", "m")


def test_labels_come_back_unchanged_unless_they_are_formulas(shell):
    plain = ["-1", "+2", "-1e-3", "+ve", "-", "<=50K", "a,b", 'say "so"', "two\nlines", "好评", "x;=1"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x!A0"]
    train_on_labels(shell, plain + formulas)
    assert [row[0] for row in shell.rows("predict", "m", "t.csv")[1::5]] == plain + [f"'{cell}" for cell in formulas]
    assert [row[0] for row in shell.rows("predict", "m", "t.csv", "--verbatim")[1::5]] == plain + formulas
    assert "--verbatim" in shell.run("predict", "m", "t.csv").stderr


def test_markup_and_control_characters_are_shown_as_text(shell):
    labels = ["[/bold]", "a\x1b]0;x\x07\x9b"]
    results = [train_on_labels(shell, labels), shell.run("evaluate", "m", "t.csv"), shell.run("inspect", "m")]
    for result in [*results, shell.run("inspect", "m", "--json")]:
        assert "[/bold]" in result.stdout
        assert not set(result.output) & set("\x1b\x07\x9b")
    assert shell.json("inspect", "m")["classes"] == labels


def test_evaluate_agrees_with_scikit_learn(shell, model, shop):
    actual = np.random.default_rng(1).choice(["keep", "return", "keep.", ""], len(shop) - 1)
    shell.write("t.csv", [[*row[:3], label] for row, label in zip(shop, ["label", *actual], strict=True)])
    predicted = np.array(shell.rows("predict", model, "t.csv"))[1:, 1][actual != ""]
    actual, labels = actual[actual != ""], ["keep", "return", "keep."]
    report = shell.json("evaluate", model, "t.csv")
    assert (report["rows"], report["accuracy"]) == (len(actual), np.mean(actual == predicted))
    scores = precision_recall_fscore_support(actual, predicted, labels=labels, zero_division=0)
    np.testing.assert_allclose([list(report["classes"][label].values()) for label in labels], np.transpose(scores))
    matrix = confusion_matrix(actual, predicted, labels=labels)
    assert [[report["confusion"][a].get(b, 0) for b in labels] for a in labels] == matrix.tolist()

    result = shell.run("evaluate", model, "t.csv")
    assert result.stdout.splitlines()[-1].split() == ["keep.", *map(str, matrix[2, :2])]
    assert "never saw the labels 'keep.'" in result.stderr
    assert "It knows 'keep', 'return'" in result.stderr
    assert "with no label" in result.stderr


def test_evaluate_finds_a_moved_target(shell, model, shop):
    expected = shell.json("evaluate", model, "shop.csv")["accuracy"]
    moved = [[row[3], *row[:3]] for row in shop]
    shell.write("renamed.csv", [["truth", *shop[0][:3]], *moved[1:]])
    assert "--target" in shell.error("evaluate", model, "renamed.csv")
    assert shell.json("evaluate", model, "renamed.csv", "--target", "truth")["accuracy"] == expected
    assert shell.json("evaluate", model, shell.write("bare.csv", moved[1:]), "--target", 1)["accuracy"] == expected
    assert shell.json("update", model, "renamed.csv", "--target", "truth")["new_rows"] == 120
    assert "no row has a label" in shell.error("evaluate", model, "-", input="amount,city,label\n1,Paris,\n")


def test_many_classes_get_their_commonest_confusions(shell):
    train_on_labels(shell, [f"c{i}" for i in range(40)])
    shell.write("moved.csv", [[f"v{i}", f"c{i or 1}"] for i in range(40)])
    assert shell.run("evaluate", "m", "moved.csv").stdout.splitlines()[-1].split() == ["c1", "c0", "1"]


def test_inspect_names_the_top_weights(shell, model):
    top = shell.json("inspect", model, "--top", 2)["top_features"]
    assert {feature["name"] for feature in top["keep"]} == {"amount", "city=Paris"}
    assert "city=Paris" in shell.run("inspect", model).stdout


def test_export_predicts_alike(shell, model, shop):
    shell.run("export", model, "-o", "m.onnx")
    _, amounts, cities, _ = zip(*shop[1:], strict=True)
    inputs = {"amount": np.array(amounts), "city": np.array(cities, object)}
    labels = pytest.importorskip("onnxruntime").InferenceSession("m.onnx").run(["label"], inputs)[0]
    assert labels.tolist() == [row[1] for row in shell.rows("predict", model, "shop.csv")[1:]]


@pytest.mark.parametrize(
    "command", ["predict M shop.csv", "evaluate M shop.csv", "update M shop.csv", "inspect M", "export M -o x"]
)
def test_a_bad_model_file_is_one_line(shell, model, command):
    Path("cut").write_bytes(Path(model).read_bytes()[:-100])
    for name in ("cut", "book.csv", "absent"):
        assert name in shell.error(*command.replace("M", name).split())


@pytest.mark.parametrize("kind", ["Perceptron", "KernelPerceptron"])
@pytest.mark.parametrize("named", [False, True])
def test_estimators_saved_from_python(shell, kind, named):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)).round(2), columns=list("abc"))
    X, y = table if named else table.to_numpy(), table.to_numpy().argmax(axis=1) + 5
    estimator = getattr(rosenblatt, kind)(random_state=0).fit(X, y)
    rosenblatt.save(estimator, "m")
    table.assign(label=y)[["label", *("cab" if named else "abc")]].to_csv("t.csv", index=False)
    table.to_csv("bare.csv", index=False, header=False)
    for first in (0, 1):
        dump_svmlight_file(table, y, f"{first}.svm", zero_based=not first)
    for name in ("t.csv", "bare.csv", "0.svm", "1.svm"):
        assert shell.rows("predict", "m", name)[1:] == [[str(label)] for label in estimator.predict(X)]
    assert shell.json("evaluate", "m", "t.csv")["accuracy"] == estimator.score(X, y)
    assert kind in shell.run("inspect", "m").stdout
    shell.run("plot", "t.csv", "--model", "m", "-o", "m.svg")

    assert "no probabilities" in shell.error("predict", "m", "t.csv", "--proba")
    assert "line 3: the column" in shell.error("predict", "m", "-", input="a,b,c\n1,2,3\n1,?,3\n")
    assert "--first-index" in shell.error("predict", "m", "-", input="5 1:1 2:1\n")
    assert "line 1: the index 3" in shell.error("predict", "m", "-", "--first-index", 0, input="5 1:1 3:1\n")


@pytest.mark.parametrize("labels", [("no", "yes"), ("0", "1")])
def test_a_table_model_from_python_reads_labels_as_train_does(shell, labels):
    low, high = labels
    rosenblatt.save(rosenblatt.TableClassifier().fit({"x": [1, 2, 8, 9]}, [low, low, high, high]), "m")
    shell.write("t.csv", [["x", "label"], [1, f"{low} "], [2, "n/a"], [8, ""], [9, high.upper()]])
    facts = shell.json("evaluate", "m", "t.csv")
    assert (facts["rows"], facts["accuracy"]) == (2, 1)
    assert shell.json("update", "m", "t.csv")["new_rows"] == 2
    assert rosenblatt.load("m").classes_.tolist() == [low, high]


@pytest.mark.parametrize(
    ("labels", "new", "grown"),
    [
        (np.array([10, 9], "int8"), "300", [9, 10, 300]),
        (np.array([2.0, 1.0]), "1.5", [1, 1.5, 2]),
        (np.array(["9", "10"]), "3", ["10", "3", "9"]),
        (np.array([True, False]), "maybe", ["False", "True", "maybe"]),
        (np.array(["2024-02-01", "2024-01-01"], "M8[D]"), "never", ["2024-01-01", "2024-02-01", "never"]),
    ],
)
def test_update_keeps_the_parameters_and_labels_of_a_model_from_python(shell, labels, new, grown):
    table, y = {"x": [1, 2, 8, 9], "leak": list("aabb")}, labels.repeat(2)
    old = rosenblatt.TableClassifier(roles={"leak": "ignored"}, epochs=30, day_first=True).fit(table, y)
    rosenblatt.save(old, "m")
    shell.run("update", "m", shell.write("t.csv", [["x", "label"], *zip(table["x"], y.tolist(), strict=True)]))
    model = rosenblatt.load("m")
    assert model.get_params() == old.get_params()
    np.testing.assert_array_equal(model.predict(table), y, strict=True)

    shell.run("update", "m", shell.write("t.csv", [["x", "label"], [50, new], [51, new]]), "--force-classes")
    model = rosenblatt.load("m")
    assert (model.get_params(), model.classes_.tolist()) == (old.get_params(), grown)
    assert str(model.predict({"x": [50]})[0]) == new


@pytest.mark.parametrize("kind", ["Perceptron", "TableClassifier"])
@pytest.mark.parametrize("labels", [["NA", "EU"], ["Spam", "spam"]])
def test_labels_that_only_python_tells_apart_are_matched_as_written(shell, kind, labels):
    rosenblatt.save(getattr(rosenblatt, kind)().fit([[-1], [1]], labels), "m")
    facts = shell.json("evaluate", "m", shell.write("t.csv", [["x", "label"], [-1, labels[0]], [1, labels[1]]]))
    assert (facts["rows"], facts["accuracy"]) == (2, 1)


@pytest.mark.parametrize("kind", ["Perceptron", "TableClassifier"])
def test_a_model_without_names_says_which_column_it_took_for_the_target(shell, kind):
    rosenblatt.save(getattr(rosenblatt, kind)().fit([[-1, 0], [1, 0]], [0, 1]), "m")
    shell.write("t.csv", [["kind", "a", "b"], [0, -1, 0], [1, 1, 0]])
    assert "'b' as the target" in shell.run("predict", "m", "t.csv").stderr
    told = shell.run("predict", "m", "t.csv", "--target", "kind")
    assert (told.stdout, told.stderr) == ("prediction\n0\n1\n", "")
    assert not shell.run("predict", "m", "-", input="a,b\n1,0\n").stderr
    if kind == "TableClassifier":
        assert "'b' as the target" in shell.run("update", "m", "t.csv").stderr
