import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax
from sklearn.datasets import load_digits

from rosenblatt.files.batches import InputError
from rosenblatt.files.source import Source
from rosenblatt.tables import course
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.schema import TableOptions
from rosenblatt.tables.updating import _carried_over


def rows_of(table, chosen):
    return {name: [column[i] for i in np.flatnonzero(chosen)] for name, column in table.items()}


def accuracy(t, model, table):
    return np.mean(np.array(t.predict(model, table)) == np.array(table["label"], str))


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return {f"p{j}": X[:, j] for j in range(64)} | {"label": y}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "table",
    [
        {"x1": [3, 4, 1], "x2": [3, 3, 1], "y": ["+1", "+1", "-1"]},
        {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list("1110")},
        {"x": [1, 2, 3, 4], "y": list("0011")},
        {"x": [1, 2, 3], "y": list("abc")},
        {"x": ["u", "v"], "y": list("ab")},
    ],
)
def test_tiny_tables_come_out_right(t, table, seed):
    model = TableModel.train(t.batches(table), seed=seed)
    assert t.predict(model, table) == table["y"]
    assert model.held_out is None
    assert t.notes(model, "few rows")


def test_other_spellings_give_the_same_model(t, mixed):
    def spelt(number, date, boolean):
        forms = {"amount": number, "day": lambda day: day.strftime(date), "member": boolean}
        return {name.upper(): [f" {forms.get(name, str)(cell)} " for cell in cells] for name, cells in mixed.items()}

    swap = str.maketrans(",.", ".,")
    american = spelt(lambda x: f"${x:,.2f}", "%m/%d/%Y", str)
    european = spelt(lambda x: f"{x:,.2f}".translate(swap), "%d.%m.%Y", lambda x: str(x).upper())
    models = [t.train(mixed), t.train(american, size=50), t.train(european, size=333)]
    expected = t.scores(models[0], mixed)
    for model, table in itertools.product(models, [mixed, american, european]):
        np.testing.assert_allclose(t.scores(model, table), expected, atol=1e-3)


def test_columns_are_matched_by_name_or_by_position(t, mixed):
    table = {"label": mixed["label"]} | mixed
    model = t.train(table)
    expected = t.predict(model, table)
    shuffled = {"extra": mixed["amount"]} | {name: mixed[name] for name in list(mixed)[-2:0:-1]}
    assert t.predict(model, shuffled) == expected
    for first in (0, 1):
        bare = {f"column {i}": cells for i, cells in enumerate(list(table.values())[first:], 1)}
        (batch,) = t.batches(bare, has_header=False)
        assert t.predict(model, [batch]) == expected
        assert [ids.to_pylist() for ids in model.id_columns(batch).values()] == [mixed["row id"]]
    with pytest.raises(InputError, match=r"t\.csv lacks the column 'island'"):
        t.predict(model, {name: cells for name, cells in mixed.items() if name != "island"})
    with pytest.raises(InputError, match="needs 6, or 7 with the target"):
        t.predict(model, t.batches({"column 1": [1]}, has_header=False))


def test_top_features_have_names(t, mixed):
    top = t.train(mixed).top_features(4)
    assert {"amount", "island=Dream", "review: great"} <= {feature.name for feature in top["yes"]}
    assert top["no"][0].name == "review: awful"


def test_the_held_out_score_is_not_the_training_score(t):
    random = np.random.default_rng(0)
    table = {f"x{j}": random.normal(size=100) for j in range(200)} | {"label": np.arange(100) % 2}
    model = t.train(table)
    assert accuracy(t, model, table) == 1
    assert model.held_out.accuracy < 0.65
    assert model.probabilities(t.scores(model, table)).max() < 0.9


@pytest.mark.parametrize("epochs", [1, 2, 5])
def test_a_large_table_has_every_row_visited_at_most_epochs_times(t, mixed, monkeypatch, epochs):
    visits, run = np.zeros(600), course.Course._teach

    def counting(self, learner, block, visit, passes):
        visits[visit] += passes
        return run(self, learner, block, visit, passes)

    monkeypatch.setattr(course, "_SMALL_WORK", 0)
    monkeypatch.setattr(course.Course, "_teach", counting)
    calls = []
    model = TableModel.train(t.batches(mixed), epochs=epochs, on_progress=calls.append)
    assert 1 <= visits.min() <= visits.max() == epochs
    assert model.held_out[2:] == (60, 1)
    assert (calls[0][:3], calls[-1][:3]) == (("reading", 600, None), ("learning", visits.sum(), 1))


@pytest.mark.parametrize("weights", [[1.5, -1, -0.7], [0.8, 0, -2.4]])
def test_probabilities_recover_the_true_ones(t, weights):
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 3))
    truth = expit(X[:, :2] @ weights[:2] + weights[2])
    table = dict(zip("abc", X.T, strict=True)) | {"label": (random.random(6000) < truth).astype(int)}
    model = t.train(table)
    scores = t.scores(model, table)
    assert np.abs(model.probabilities(scores)[:, 1] - truth).mean() < 0.02
    np.testing.assert_array_equal(model.probabilities(scores).argmax(axis=1), model.predict(scores))


def test_sharpness_has_the_least_log_loss():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 4)) * 30
    labels = (scores / 20 + random.gumbel(size=scores.shape)).argmax(axis=1)
    best = minimize_scalar(lambda s: -log_softmax(s * scores, axis=1)[range(5000), labels].mean(), bounds=(0, 1))
    assert Calibration.fit(scores, labels).sharpness == pytest.approx(best.x, rel=0.01)


def test_an_update_with_only_a_new_class_keeps_the_old_ones(t, digits):
    old, new = rows_of(digits, digits["label"] < 9), rows_of(digits, digits["label"] == 9)
    first = t.train(old)
    before = t.scores(first, digits)
    second = first.update(t.batches(new))
    assert accuracy(t, second, old) > 0.93
    assert accuracy(t, second, new) > 0.85
    assert "'9'" in t.notes(second, "new classes")
    np.testing.assert_array_equal(t.scores(first, digits), before)


def test_updates_in_small_batches_match_one_training(t, digits):
    place = np.arange(1797)
    model = TableModel.train(t.batches(rows_of(digits, place < 1)), more_to_come=True)
    for start in range(1, 1400, 100):
        model = model.update(t.batches(rows_of(digits, (start <= place) & (place < start + 100))))
    test = rows_of(digits, place > 1400)
    assert accuracy(t, model, test) > accuracy(t, t.train(rows_of(digits, place <= 1400)), test) - 0.03


def test_a_few_rows_teach_new_categories(t):
    model = t.train({"c": ["a", "b"] * 2000, "label": ["x", "y"] * 2000})
    model = model.update(t.batches({"c": ["new", "other"] * 5, "label": ["x", "y"] * 5}))
    assert t.predict(model, {"c": ["a", "b", "new", "other"]}) == ["x", "y", "x", "y"]


def test_a_change_of_scale_alone_changes_no_score(t, mixed):
    model, other = t.train(mixed), t.train(mixed | {"amount": [3 * x + 500 for x in mixed["amount"]]})
    change = model.encoder.scaler.change_to(other.encoder.scaler)
    mean = _carried_over(model, 2, *change, range(model.encoder.n_features), mean=True)
    rows = other.encoder.encode([other.parser("predict").parse(*t.batches(mixed))])
    np.testing.assert_allclose(mean.scores(rows), t.scores(model, mixed), atol=1e-3)


def test_state_survives_json_and_npz_and_goes_on_learning(t, mixed, tmp_path):
    model = t.train(mixed)
    facts, arrays = model.to_state()
    np.savez(tmp_path / "m.npz", **arrays)
    with np.load(tmp_path / "m.npz", allow_pickle=False) as stored:
        loaded = TableModel.from_state(json.loads(json.dumps(facts, allow_nan=False)), dict(stored))
    assert (loaded.roles, loaded.held_out, loaded.top_features()) == (model.roles, model.held_out, model.top_features())
    more = t.batches(mixed | {"label": ["maybe", *mixed["label"][1:]]})
    np.testing.assert_array_equal(t.scores(loaded.update(more), mixed), t.scores(model.update(more), mixed))


def test_damaged_state_is_refused(t, mixed):
    facts, arrays = t.train(mixed | {"amount": [None, *mixed["amount"][1:]]}).to_state()
    damaged = [({k: v for k, v in facts.items() if k != name}, arrays) for name in facts]
    for name, array in arrays.items():
        damaged.append((facts, {k: v for k, v in arrays.items() if k != name}))
        if name != "scaler.flagged":
            damaged.append((facts, arrays | {name: array[..., :-1]}))
    for name in ("scaler.flagged", "names.spans", "sketch.features", "sketch.classes"):
        damaged.append((facts, arrays | {name: arrays[name] + 10**6}))
    for parts in damaged:
        with pytest.raises(ValueError, match="damaged"):
            TableModel.from_state(*parts)


@pytest.mark.parametrize(
    ("text", "unwanted"),
    [
        ("a,b,c,y\n1,u,2020-01-01,p\nn/a,v w x y z z,2020-01-02,q\n", ["pandas", "sklearn", "scipy.sparse"]),
        ("1 1:2\n-1 2:1\n", ["pyarrow", "pandas", "sklearn", "scipy.sparse"]),
    ],
)
def test_training_on_a_file_imports_nothing_slow(tmp_path, text, unwanted):
    (tmp_path / "data").write_text(text)
    script = (
        "import sys; from rosenblatt.files.source import Source; from rosenblatt.tables.model import TableModel;"
        "model = TableModel.train(Source('data'));"
        "[model.scores(part) for part in model.parser('predict').parse_all(Source('data'))];"
        f"print([name for name in {unwanted} if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"


@pytest.mark.parametrize(
    ("file", "target", "test_file", "floor"),
    [
        ("adult/adult-train.csv.gz", None, "adult/adult-test.csv.gz", 0.85),
        ("letter/letterdata.csv", "letter", None, 0.76),
        ("titanic/titanic.csv", "survived", None, 0.78),
        ("sms_spam/sms.tsv", 1, None, 0.98),
        ("waimai_10k/waimai_10k.csv", None, None, 0.88),
        ("20newsgroups/train.csv.gz", None, "20newsgroups/test.csv.gz", 0.845),
        ("a9a/adult.trn.bz2", None, None, 0.84),
    ],
)
def test_accuracy_floors(t, shared_data, file, target, test_file, floor):
    model = TableModel.train(Source(shared_data / file), TableOptions(target=target))
    assert model.held_out.accuracy > floor
    if test_file:
        batches = list(Source(shared_data / test_file))
        labels = [label.strip(" .") for batch in batches for label in batch.columns[model.schema.target].to_pylist()]
        assert np.mean(np.array(t.predict(model, batches)) == labels) > floor


@pytest.mark.parametrize("label", ["no", "new"])
def test_update_in_stretches_gives_the_same_model(t, mixed, monkeypatch, label):
    model, more = t.train(mixed), mixed | {"label": [label, *mixed["label"][1:]], "island": ["Skye"] * 600}
    whole = model.update(t.batches(more))
    monkeypatch.setattr("rosenblatt.tables.updating._STRETCH_WEIGHTS", 16)
    np.testing.assert_array_equal(t.scores(model.update(t.batches(more)), mixed), t.scores(whole, mixed))
