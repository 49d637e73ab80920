"""Checks that test_bounds.py runs with bounds checking on, where a stray index in a loop raises IndexError.

Each new combination of types takes seconds to compile, so values are float64 and indices 32-bit.
"""

import contextlib
import random
import warnings

import numpy as np
import pytest
from oracle import assert_same_model, noisy_data
from scipy import sparse

from rosenblatt import Perceptron, TableClassifier
from rosenblatt.compiled.learning.scoring import score_rows
from rosenblatt.training.model import score_scratch
from rosenblatt.training.rows import as_rows

FORMATS = ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"]
ROUNDS = 100


def random_case(chance):
    """A model and its data, which has empty rows or nothing else."""
    n_classes = chance.choice([2, 2, 3, 4, 5, 20, 21, 32, 33, 65, chance.randint(2, 70)])
    shape = n_classes + chance.randrange(14), chance.randint(1, 45)
    X, y = noisy_data(chance.randrange(2**32), *shape, n_classes, chance.choice([0, 0.05, 0.5, 1]), integers=True)
    X[chance.randrange(len(X))] = 0
    model = Perceptron(
        max_iter=2,
        tol=None,
        shuffle=chance.random() < 0.5,
        average=chance.choice([False, True, "auto"]),
        multiclass=chance.choice(["ovr", "joint"]),
        margin=chance.choice([0.0, 3.0]),
        class_weight=chance.choice([None, {0: 2.0}]),
    )
    return model, X, y


def in_format(X, form, chance):
    with warnings.catch_warnings(action="ignore", category=sparse.SparseEfficiencyWarning):
        matrix = chance.choice([sparse.csr_array, sparse.csr_matrix])(X)
        if form == "bsr":
            return matrix.tobsr([chance.choice([n for n in (1, 2, 3) if size % n == 0]) for size in X.shape])
        return matrix.asformat(form)


def stray_index(matrix, chance):
    return chance.choice([-1, -(2**31), 2**31 - 1, 10**6, *matrix.shape, chance.randrange(max(matrix.shape))])


def damage(matrix, chance):
    """Change one part of a sparse matrix, past the checks in SciPy's constructors."""
    stray, row = stray_index(matrix, chance), chance.randrange(matrix.shape[0])
    if matrix.format == "dok":
        matrix.setdefault(chance.choice([(row, stray), (stray, 0)]), 1.0)
    elif matrix.format == "lil":
        if chance.random() < 0.2:
            matrix.rows = np.tile(matrix.rows, chance.choice([0, 2]))
        else:
            matrix.rows[row] += [chance.choice([stray, 2**40])] * chance.choice([0, 1, 1, 500])
            matrix.data[row] += [1.0] * chance.choice([0, 1, 1, 500])
    else:
        names = {"coo": ["row", "col"], "dia": ["offsets"]}.get(matrix.format, ["indices", "indptr"])
        part = getattr(matrix, name := chance.choice([*names, *names, "data"])).copy()
        if name != "data" and part.size and chance.random() < 0.7:
            part[chance.choice([0, -1, chance.randrange(part.size)])] = stray
        else:
            part = chance.choice([part[:-1], part[:0], part[..., :0], part[None], np.concatenate([part, part])])
        setattr(matrix, name, part)
    return matrix


def outcomes(model, matrix, y, row):
    """Whether each call took its input. The only other outcome is a ValueError."""
    calls = {
        "predict": lambda: model.predict(matrix),
        "decision_function": lambda: model.decision_function(matrix),
        "predict of a row": lambda: model.predict(row),
        "predict_one": lambda: model.predict_one(row),
        "learn_one": lambda: model.learn_one(row, y[0]).learn_one(row, y[-1]),
        "partial_fit of a row": lambda: model.partial_fit(row, y[:1]),
        "partial_fit": lambda: model.partial_fit(matrix, y),
        "fit": lambda: model.fit(matrix, y),
    }
    taken = dict.fromkeys(calls, False)
    for name, call in calls.items():
        with contextlib.suppress(ValueError):
            call()
            taken[name] = True
    return taken


def test_a_stray_index_is_caught():
    rows, bias, no_scores = as_rows(np.ones((2, 5))), np.zeros(1), np.empty((0, 0))

    def score(row, n_weights):
        order = np.array([row], np.uint32)
        return score_rows(rows, order, np.ones(n_weights), bias, score_scratch(1), no_scores, np.empty(1, np.uint16))

    assert score(1, 5)
    for row, n_weights in [(2, 5), (1, 4), (1, 3)]:
        with pytest.raises(IndexError):
            score(row, n_weights)


@pytest.mark.parametrize("form", FORMATS)
def test_sound_input_is_learned(form):
    chance = random.Random(form)
    for _ in range(ROUNDS // 5):
        model, X, y = random_case(chance)
        twin, matrix = Perceptron(**model.get_params()), in_format(X, form, chance)
        assert_same_model(model.fit(X, y), twin.fit(matrix, y))
        assert all(outcomes(model, X, y, X[:1]).values())
        assert all(outcomes(twin, matrix, y, in_format(X[:1], form, chance)).values())


def test_rows_stored_by_column():
    chance = random.Random(0)
    for _ in range(ROUNDS // 3):
        model, X, y = random_case(chance)
        many = np.tile(X, (chance.choice([1, 40, 900]), 1))
        assert np.allclose(model.fit(X, y).decision_function(np.asfortranarray(many)), model.decision_function(many))


def test_classes_that_join_one_by_one():
    chance = random.Random(0)
    for _ in range(ROUNDS // 10):
        model, X, y = random_case(chance)
        for i, label in enumerate(y):
            row = chance.choice([np.asarray, sparse.csr_array])(X[i : i + 1])
            assert model.learn_one(row, label).predict_one(row) in y[: i + 1]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_penalties(layout):
    chance = random.Random(0)
    for _ in range(ROUNDS // 3):
        model, X, y = random_case(chance)
        penalty = chance.choice(["l2", "l1", "elasticnet"]) if y.max() > 1 else "l2"
        model.set_params(penalty=penalty, alpha=chance.choice([0.01, 0.9])).fit(layout(X), y)
        assert model.predict(layout(X)).shape == y.shape


@pytest.mark.parametrize("form", FORMATS)
def test_malformed_matrices_are_learned_or_refused(form):
    chance, results = random.Random(form), []
    for _ in range(ROUNDS):
        model, X, y = random_case(chance)
        matrix, row = in_format(X, form, chance), in_format(X[:1], form, chance)
        model.fit(matrix, y)
        with contextlib.suppress(IndexError):  # SciPy itself refuses some damage.
            damage(matrix, chance)
            damage(row, chance)
        results.append(outcomes(model, matrix, y, row))
    assert all(any(not result[name] for result in results) for name in results[0]) or form == "dok"


@pytest.mark.parametrize("form", ["dense", *FORMATS])
def test_empty_matrices_and_other_widths_are_refused(form):
    chance = random.Random(form)
    for _ in range(ROUNDS // 10):
        model, X, y = random_case(chance)
        for bad in (X[:0], X[:, :0], X[:, 1:], np.hstack([X, X])):
            matrix, row = (part if form == "dense" else in_format(part, form, chance) for part in (bad, bad[:1]))
            taken = outcomes(model.fit(X, y), matrix, y, row)
            assert taken.pop("fit") == bool(bad.size)
            assert not any(taken.values())


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_attributes_edited_to_wrong_shapes_are_used_or_refused(layout):
    chance, results = random.Random(0), []
    for _ in range(2 * ROUNDS):
        model, X, y = random_case(chance)
        model.fit(layout(X), y).set_params(warm_start=True)
        for name in chance.sample(["coef_", "intercept_", "classes_"], chance.randint(1, 3)):
            old = getattr(model, name)
            shapes = [old[:0], old[:1], old[1:], old[::-1], old[..., 1:], old[None], old[0], old[..., None]]
            new = chance.choice([*shapes, np.stack([old] * 9, axis=1), np.concatenate([old, old]), np.tile(old, 2)])
            setattr(model, name, new.copy())
        if chance.random() < 0.3:
            model.n_features_in_ += chance.choice([-1, 1])
        results.append(outcomes(model, layout(X), y, layout(X[:1])))
    assert all({result[name] for result in results} == {False, True} for name in results[0])


def test_a_table_of_odd_cells_is_learned():
    chance = random.Random(0)
    odd = ["", " ", "é", "n/a", "-1e400", "9" * 40, "2020-13-45", "1/2/3", "\0", "好" * 300, "a b " * 50, None]
    columns = {
        "number": lambda i: str(i / 7),
        "day": lambda i: f"2021-03-{1 + i % 28:02}",
        "kind": lambda i: "abc"[i % 3],
        "text": lambda i: " ".join(chance.choices(["red", "green", "über", "x", "42", "the end"], k=9)),
    }

    def table(share):
        return {
            name: [chance.choice(odd) if chance.random() < share else cell(i) for i in range(120)]
            for name, cell in columns.items()
        }

    y = np.arange(120) % 3
    with warnings.catch_warnings(action="ignore"):
        for share in (0, 0.02, 0.1, 0.5):
            assert set(TableClassifier(epochs=2).fit(table(share), y).predict(table(0.5))) <= {0, 1, 2}
