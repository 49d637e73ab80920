import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris

from rosenblatt import textbook
from rosenblatt.textbook import orders, steps

X, Y = np.array([[3, 3], [4, 3], [1, 1]]), [1, 1, -1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def by_the_book(X, y, order, max_updates):
    """The dual form, straight from its definition."""
    gram, alpha, rows, start = X @ X.T, np.zeros(len(y), int), [], 0
    while len(rows) < max_updates:
        wrong = y * (gram @ (alpha * y) + alpha @ y) <= 0
        if not wrong.any():
            break
        rows.append(next(i % len(y) for i in range(start, start + len(y)) if wrong[i % len(y)]))
        alpha[rows[-1]] += 1
        start = rows[-1] + 1 if order == "cyclic" else 0
    return rows, alpha


def integer_set(seed):
    random = np.random.default_rng(seed)
    X = random.integers(-5, 6, size=(random.integers(2, 25), random.integers(1, 20)))
    return X, random.permutation(len(X)) % 2 * 2 - 1


@pytest.mark.parametrize("algorithm", [textbook.primal, textbook.dual, textbook.pocket])
def test_the_books_table(algorithm):
    trace = algorithm(X, Y)
    assert [(s.number, s.row + 1, *s.w, s.b, *s.alpha) for s in trace.steps] == [
        (1, 1, 3, 3, 1, 1, 0, 0),
        (2, 3, 2, 2, 0, 1, 0, 1),
        (3, 3, 1, 1, -1, 1, 0, 2),
        (4, 3, 0, 0, -2, 1, 0, 3),
        (5, 1, 3, 3, -1, 2, 0, 3),
        (6, 3, 2, 2, -2, 2, 0, 4),
        (7, 3, 1, 1, -3, 2, 0, 5),
    ]
    assert [step.loss for step in trace.steps] == [7, 4, 1, 4, 5, 2, 0]
    assert (trace.w.tolist(), trace.b, trace.converged, trace.n_updates) == ([1, 1], -3, True, 7)
    assert trace.steps[-1].point.tolist() == [1, 1]
    assert [step.number for step in trace.steps[5:1:-2]] == [6, 4]


def test_the_books_dual_form():
    trace = textbook.dual(X, Y, lr=0.5)
    assert trace.gram.tolist() == [[18, 21, 6], [21, 25, 7], [6, 7, 2]]
    assert trace.alpha.tolist() == [1, 0, 2.5]


def test_the_books_other_order():
    order = [0, 2, 2, 2, 1, 2, 2, 2, 0, 2, 2]
    trace = textbook.primal(X, Y, order=order)
    assert (trace.w.tolist(), trace.b, trace.rows.tolist()) == ([2, 1], -5, order)


def test_a_listed_row_that_is_right_is_passed_over_and_the_run_goes_on():
    trace = textbook.primal(X, Y, order=[1, 0, 1])
    assert (trace.rows[:2].tolist(), trace.converged) == ([1, 2], True)
    assert textbook.primal(X, Y, order=[]).n_updates == 7
    assert textbook.primal(X, Y, order=[0, 2, 2], max_updates=2).n_updates == 2


@pytest.mark.parametrize("lr", [1, 0.1, 1e-9, 3.7])
def test_iris_at_any_learning_rate(lr):
    X, y = load_iris(return_X_y=True)
    X, y = X[:100, :2], y[:100]
    unit, trace = textbook.primal(X, y), textbook.primal(X, y, lr=lr)
    assert trace.n_updates == 1443
    assert np.array_equal(trace.rows, unit.rows)
    assert np.array_equal(trace.w, lr * unit.w)
    assert np.array_equal(trace.predict(X), y)
    assert textbook.primal(X, y, lr=lr, order="cyclic").n_updates in (1518, 1562)


@pytest.mark.parametrize(("order", "updates", "epochs"), [("cyclic", 2_729_231, 275_227), ("restart", 2_746_703, None)])
def test_sonar(shared_data, order, updates, epochs):
    table = pd.read_csv(shared_data / "sonar/sonar.csv", header=None)
    textbook.primal(X, Y)  # Compiling is not what is measured.
    tracemalloc.start()
    trace = textbook.primal(table.iloc[:, :-1], table[60], order=order, max_updates=10**7)
    assert len(str(trace).splitlines()) < 50
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (trace.n_updates, trace.n_epochs, trace.converged) == (updates, epochs, True)
    assert peak < 50e6


@pytest.mark.parametrize("order", ["restart", "cyclic"])
@pytest.mark.parametrize("seed", range(20))
def test_matches_the_definition_however_the_work_is_cut(order, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(orders, "_LOG_CHUNK", 3)
        monkeypatch.setattr(orders, "rows_per_call", lambda work: 5)
        monkeypatch.setattr(steps, "rows_per_call", lambda work: 4)
    X, y = integer_set(seed)
    rows, alpha = by_the_book(X, y, order, 150)
    trace = textbook.dual(sparse.csr_array(X) if seed % 3 else X, y, order=order, max_updates=150)
    assert trace.rows.tolist() == rows
    assert np.array_equal(trace.alpha, alpha)
    assert np.array_equal(trace.w, (alpha * y) @ X)
    assert np.array_equal(trace.gram, X @ X.T)
    assert trace.converged == (y * (X @ trace.w + trace.b) > 0).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_pocket_holds_the_fewest_errors(seed, monkeypatch):
    monkeypatch.setattr(steps, "rows_per_call", lambda work: 7)
    X, y = integer_set(seed)
    X = X[:, :2]
    trace = textbook.pocket(X, y, order="random", max_updates=60, random_state=seed)
    w, b, errors = np.zeros(X.shape[1]), 0, []
    for i in trace.rows:
        assert y[i] * (w @ X[i] + b) <= 0
        w, b = w + y[i] * X[i], b + y[i]
        errors.append(np.sum(np.where(X @ w + b >= 0, 1, -1) != y))
    assert trace.errors == min(errors) == np.sum(trace.predict(X) != y)


def test_the_random_order_is_seeded_and_fair():
    firsts = [textbook.primal(X, Y, order="random", max_updates=1, random_state=s).rows[0] for s in range(150)]
    assert np.bincount(firsts).min() > 30
    first, second = (textbook.primal(X + 5, Y, order="random", random_state=1) for _ in range(2))
    assert first.converged
    assert np.array_equal(first.rows, second.rows)


def test_the_random_order_finds_a_mistake_that_its_draws_miss(monkeypatch):
    monkeypatch.setattr(orders, "_DRAWS", 1)
    assert all(textbook.primal(X + 5, Y, order="random", random_state=seed).converged for seed in range(5))


@pytest.mark.parametrize("order", ["restart", "cyclic", "random"])
@pytest.mark.parametrize("data", [XOR, ([[1], [1]], [0, 1]), (np.zeros((2, 2)), [0, 1])])
def test_inseparable_data_ends_and_says_why(data, order):
    trace = textbook.primal(*data, order=order)
    assert (trace.converged, trace.n_updates) == (False, 100_000)
    assert "Not linearly separable" in trace.stop_reason


def test_a_limit_that_came_too_soon_is_told_apart():
    assert "a larger max_updates" in textbook.primal(X, Y, max_updates=6).stop_reason
    assert textbook.primal(X, Y, max_updates=7).converged
    assert textbook.pocket(X, Y, max_updates=0).w.tolist() == [0, 0]


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (False, True), ("no", "yes"), ("正", "负"), (0.5, 1.5)])
def test_any_two_labels(labels):
    y = [labels[1], labels[1], labels[0]]
    trace = textbook.primal(X, y)
    assert (trace.w.tolist(), trace.predict(X).tolist()) == ([1, 1], y)


def test_predictions_and_distances():
    trace = textbook.primal(X, Y, lr=0.1)
    assert trace.predict([[2, 1], [2, 0]]).tolist() == [1, -1]
    assert trace.predict([4, 4]) == 1
    assert trace.decision_function([4, 4]) == pytest.approx(0.5)
    assert trace.distance(X) == pytest.approx(np.array([3, 4, 1]) / 2**0.5)
    assert trace.distance([1, 1], signed=True) == pytest.approx(-(0.5**0.5))
    with pytest.raises(ValueError, match="2 features"):
        trace.predict([[1, 2, 3]])
    with pytest.raises(ValueError, match="NaN at row 0, column 1"):
        trace.predict([[1, np.nan]])
    with pytest.raises(ValueError, match="no hyperplane"):
        textbook.primal(X, Y, max_updates=4).distance(X)


def test_a_trace_keeps_its_own_data_and_checks_column_names():
    data = X.astype(float)
    trace = textbook.primal(data, Y)
    data[:] = 0
    assert trace.steps[0].w.tolist() == [3, 3]
    table = pd.DataFrame(X, columns=["a", "b"])
    with pytest.raises(ValueError, match="columns"):
        textbook.primal(table, Y).predict(table[["b", "a"]])


def test_a_huge_gram_matrix_is_refused_only_when_asked_for():
    X = np.repeat([[-1.0], [1.0]], 50_000, axis=0)
    trace = textbook.dual(X, X[:, 0])
    assert trace.alpha.sum() == 2
    with pytest.raises(ValueError, match=r"80\.0 GB"):
        _ = trace.gram


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lr": 0}, "lr must"),
        ({"lr": np.nan}, "lr must"),
        ({"max_updates": -1}, "max_updates must"),
        ({"order": "shuffled"}, "order must"),
        ({"order": [0, 3]}, r"order\[1\] is 3"),
        ({"order": [0.5]}, "order must"),
        ({"y": [1, 1, 1]}, "two classes"),
        ({"y": [1, 2, 3]}, "two classes"),
        ({"X": X * 1e200}, "Scale the data"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        textbook.primal(**{"X": X, "y": Y} | changes)


def test_importing_traces_loads_no_heavy_library():
    code = "import sys, rosenblatt.textbook; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "pandas", "matplotlib", "scipy.optimize", "scipy.sparse"} & set(loaded.split())


@pytest.mark.parametrize("scale", [1, 1e-3, 1e7, 1e90])
def test_skipping_rows_that_are_surely_right_changes_no_update_even_at_near_ties(scale, monkeypatch):
    X, y = load_iris(return_X_y=True)
    rows = np.random.default_rng(0).permutation(150)
    monkeypatch.setattr(orders, "rows_per_call", lambda work: 10_000)
    for data in ((X[:100, :2] * scale, y[:100]), (X[rows] * scale, y[rows] == 2)):
        monkeypatch.setattr(orders, "_MOST_GRAM_ROWS", 150)
        skipping = textbook.primal(*data, max_updates=20_000)
        monkeypatch.setattr(orders, "_MOST_GRAM_ROWS", 0)
        assert np.array_equal(skipping.rows, textbook.primal(*data, max_updates=20_000).rows)
