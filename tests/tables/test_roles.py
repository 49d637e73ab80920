import numpy as np
import pyarrow as pa
import pytest

from rosenblatt.files.batches import InputError

N = 300
RANDOM = np.random.default_rng(0)


def beside(column, name="c"):
    n = len(column)
    return {name: column, "x": np.cos(np.arange(n) * 7.0), "label": np.arange(n) * 2 // n}


def test_every_role(t, mixed):
    model = t.train(mixed | {"same": ["k"] * 600, "nested": [[1]] * 600})
    expected = "id number category date number text target constant ignored"
    assert [role for _, role in model.roles] == expected.split()
    assert "'row id'" in t.notes(model, "id")
    assert "'same'" in t.notes(model, "constant")


@pytest.mark.parametrize(
    ("name", "column", "role"),
    [
        ("c", np.arange(N) + 1000, "id"),
        ("c", RANDOM.permutation(N), "id"),
        ("c", RANDOM.permutation(60_000), "id"),
        ("c", np.r_[1001:1151, 2001:2151], "id"),
        ("c", [f"A{i:05}" for i in range(N)], "id"),
        ("customerID", RANDOM.choice(10**9, N), "id"),
        ("id", [1, 2, 3, 4], "id"),
        ("column 1", np.sort(RANDOM.choice(10 * N, N, replace=False)), "id"),
        ("Unnamed: 0", np.r_[:100, :200], "id"),
        ("column 1", np.linspace(0, 1, N), "number"),
        ("store_id", RANDOM.integers(0, 9, N), "category"),
        ("acid", np.sort(RANDOM.choice(10**6, N, replace=False)), "number"),
        ("c", np.linspace(0, 1, N), "number"),
        ("c", [1, 2, 3, 4], "number"),
        ("c", ["1", "2", "3+"] * 100, "category"),
        ("c", ["New York", "Los Angeles"] * 150, "category"),
        ("c", [f"{'很好吃太慢了'[i % 5 :]}{chr(0x4E00 + i)}" for i in range(N)], "text"),
        ("c", [""] * 20_000 + [f"some more words, number {i}" for i in range(N)], "text"),
        ("c", pa.array([1, 5, 9] * 100).dictionary_encode(), "category"),
        ("c", pa.nulls(N), "constant"),
    ],
)
def test_role_of_a_column(t, name, column, role):
    assert t.train(beside(column, name), size=7000).roles[0] == (name, role)


def test_a_header_that_numbers_its_columns_has_no_index(t):
    assert t.train({"column 1": [3, 4, 1], "column 2": [3, 3, 1], "y": [1, 1, 0]}).roles[0] == ("column 1", "number")


def test_a_lone_sequence_is_the_feature_unless_named_as_an_id(t):
    labels = ["low"] * 50 + ["high"] * 50
    assert t.predict(t.train({"x": range(100), "y": labels}), {"x": range(100)}) == labels
    with pytest.raises(InputError, match=r"no feature.*as ids: 'id'"):
        t.train({"id": range(100), "y": labels})


def test_overrides_and_targets(t):
    table = beside(np.arange(N))
    assert t.train(table, roles={"C": "number", 2: "ignored"}).roles[:2] == [("c", "number"), ("x", "ignored")]
    table = {"a": [0, 1, 0], "Class": [1, 1, 0], "b": [0, 0, 1]}
    assert [t.train(table, target=each).schema.target for each in (None, " B", 1, "3")] == ["Class", "b", "a", "b"]
    assert t.train(table | {"y": [0, 1, 1], "z": [1, 0, 1]}).schema.target == "z"
    for options, message in [
        ({"target": "nope"}, r"no column 'nope'.*'Class'"),
        ({"target": 0}, "from 1 to 3"),
        ({"roles": {"a": "word"}}, "'word' is no role"),
        ({"roles": {"class": "id"}}, "is the target"),
    ]:
        with pytest.raises(InputError, match=message):
            t.train(table, **options)


def test_a_few_odd_cells_leave_numbers_numbers(t):
    column = [f"{value:.2f}" for value in RANDOM.normal(size=N)]
    column[5:9] = "n/a", "?", "#DIV/0!", "oops"
    model = t.train(beside(column))
    assert list(t.features(model, beside(column))) == ["c", "x", "c missing"]
    assert "4 cells without a number, taken as missing ('n/a' at t.csv, row 6)" in t.notes(model, "unreadable cells")


def test_words_that_start_after_the_first_rows_are_not_lost(t):
    table = {"c": ["1", "2"] * 6000 + ["red", "blue"] * 2000, "y": ["a"] * 12_000 + ["b", "c"] * 2000}
    assert t.predict(t.train(table, size=5000), {"c": ["2", "red", "blue"]}) == ["a", "b", "c"]


def test_ambiguity_is_named_and_can_be_settled(t):
    table = {"when": ["01/02/2024", "03/02/2024"], "sum": ["1,234", "999"], "y": [0, 1]}
    guessed, told = t.train(table), t.train(table, day_first=True, decimal_comma=True)
    assert "'01/02/2024' (t.csv, row 1) was read with the month first" in t.notes(guessed, "ambiguous date")
    assert "'1,234'" in t.notes(guessed, "ambiguous number")
    assert not t.notes(told, "ambiguous date") + t.notes(told, "ambiguous number")
    assert guessed.encoder.scaler.centres[0] == (1234 + 999) / 2
    assert told.encoder.scaler.centres[:2].tolist() == [(1.234 + 999) / 2, np.datetime64("2024-02-02").astype(int)]


def test_a_guess_that_later_rows_disprove_is_an_error(t):
    table = {"when": ["01/02/2024", "02/02/2024"] * 6000 + ["13/02/2024"] * 2, "y": [0, 1] * 6001}
    with pytest.raises(InputError, match=r"'01/02/2024'.*--day-first"):
        t.train(table, size=6000)


def test_spellings_of_a_label(t):
    labels = [" 1", "1.0", "+1", "1", "-1", "", "NA", "10", "2"]
    model = t.train({"x": range(9), "y": labels})
    assert model.classes.names == ["-1", "1", "2", "10"]
    assert model.class_counts.tolist() == [1, 4, 1, 1]
    assert "2 rows with no label" in t.notes(model, "missing labels")
    labels = ["Spam", "spam", "Spam", "aa", "Aa", "None", "+", "-"]
    assert t.train({"x": range(8), "y": labels}).classes.names == ["+", "-", "Aa", "None", "Spam", "aa"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (RANDOM.normal(size=N), "'y' is continuous"),
        (RANDOM.integers(0, 10**6, N), "'y' is continuous"),
        (RANDOM.normal(size=20_000), "is continuous"),
        ([f"k{i}" for i in range(N)], "looks like an id"),
        ([f"k{i // 2}" for i in range(20_004)], "limit is 10,000"),
        (["a"] * N, "one class only"),
        ([""] * N, "none has a value"),
    ],
)
def test_targets_that_are_refused(t, labels, message):
    with pytest.raises(InputError, match=message):
        t.train({"x": np.cos(np.arange(len(labels))), "y": labels})


@pytest.mark.parametrize(("name", "first", "role"), [("t", 1980, "number"), ("Year", 1, "number"), ("t", 2001, "id")])
def test_consecutive_years_are_no_id(t, name, first, role):
    model = t.train({name: list(range(first, first + 50)), "x": [0.5, 1.5] * 25, "label": list("ab") * 25})
    assert dict(model.roles)[name] == role


@pytest.mark.parametrize("form", ["{} kg", "{}元", "EUR {}", "{} °C", "{}km/h"])
def test_numbers_with_one_unit_give_the_model_of_the_bare_numbers(t, form):
    bare = {"a": [f"{i * 7 % 30},5" for i in range(30)], "label": list("ab") * 15}
    written = bare | {"a": [form.format(cell) for cell in bare["a"]]}
    model, expected = t.train(written), t.scores(t.train(bare), bare).tolist()
    assert t.scores(model, written).tolist() == t.scores(model, bare).tolist() == expected


def test_numbers_in_several_units_are_not_compared(t):
    model = t.train({"a": [f"{i % 10}{unit}" for i in range(20) for unit in ("kg", "g")], "label": list("ab") * 20})
    assert dict(model.roles)["a"] == "category"
    assert "one unit throughout" in t.notes(model, "units")


@pytest.mark.parametrize("form", ["{}:15", "{}:15:09", "12/Mar/2024:{:02}:15:09 +0000"])
def test_the_time_of_day_is_learned(t, form):
    table = {"at": [form.format(hour) for hour in range(24)], "label": ["am"] * 12 + ["pm"] * 12}
    model = t.train(table)
    assert t.predict(model, {"at": [form.format(hour).replace(":15", ":20") for hour in (5, 17)]}) == ["am", "pm"]


def test_a_few_codes_that_end_in_one_letter_stay_categories(t):
    model = t.train({"room": [f"{i % 8}A" for i in range(40)], "label": list("ab") * 20})
    assert dict(model.roles)["room"] == "category"


def test_dotted_dates_have_the_day_first_after_training_on_iso_dates(t):
    model = t.train(beside([f"2024-{1 + i % 12:02}-15" for i in range(N)]))
    dotted, iso = (t.scores(model, {"c": [day], "x": [0.0]}) for day in ("01.02.2024", "2024-02-01"))
    np.testing.assert_array_equal(dotted, iso)
