import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_digits, make_classification

from rosenblatt import check_separable
from rosenblatt.theory import deadline, floating, points

BOOK = np.array([[3.0, 3], [4, 3], [1, 1]]), [1, 1, -1]
XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]


def signed_fractions(X, y):
    signs = np.where(np.asarray(y) == np.unique(y)[-1], 1, -1).tolist()
    return [[s * Fraction(v) for v in [*x, 1]] for x, s in zip(np.asarray(X).tolist(), signs, strict=True)]


def assert_proved(X, y, expected):
    """Check the answer, and its evidence without the package's help."""
    result = check_separable(X, y)
    assert result.separable is expected, result
    X, y = X.toarray() if sparse.issparse(X) else np.asarray(X, float), np.asarray(y)
    if expected:
        plane = [Fraction(v) for v in [*result.w, result.b]]
        for point in signed_fractions(X, y):
            assert sum(a * v for a, v in zip(point, plane, strict=True) if a) > 0
        return result
    assert (result.weights >= 0).all()
    for label in np.unique(y):
        own = y[result.rows] == label
        assert result.weights[own].sum() == pytest.approx(1)
        gap = np.abs(result.weights[own] @ X[result.rows[own]] - result.point)
        assert (gap <= 1e-8 * np.abs(X).max(axis=0) + 1e-322).all()
    return result


def separable_by_elimination(X, y):
    """Fourier-Motzkin elimination on fractions: slow, exact, and nothing like the method under test."""
    rows = {tuple(row) for row in signed_fractions(X, y)}
    for j in range(X.shape[1] + 1):
        above, below = [r for r in rows if r[j] > 0], [r for r in rows if r[j] < 0]
        rows = {r for r in rows if r[j] == 0}
        rows |= {tuple(a / p[j] - b / q[j] for a, b in zip(p, q, strict=True)) for p in above for q in below}
    return not rows


def test_the_book_is_separable_and_says_so():
    result = assert_proved(*BOOK, True)
    assert str(result).startswith("Linearly separable: the line ")
    assert bool(result)
    assert result.rows is None


def test_the_diagonals_of_xor_meet_in_the_middle():
    result = assert_proved(*XOR, False)
    assert result.point.tolist() == [0.5, 0.5]
    assert result.weights.tolist() == [0.5] * 4
    assert "rows 0 and 3 (class 0)" in str(result)
    assert "(0.5, 0.5)" in str(result)
    assert not result


@pytest.mark.parametrize(("n_inputs", "count"), [(2, 14), (3, 104)])
def test_counts_of_threshold_functions(n_inputs, count):
    X = list(itertools.product([0, 1], repeat=n_inputs))
    answers = [check_separable(X, y).separable for y in itertools.product([0, 1], repeat=len(X))]
    assert (answers.count(True), answers.count(None)) == (count, 0)


@pytest.mark.parametrize(("label", "sign"), [(0, -1), (-1, -1), (1, 1), ("yes", 1)])
def test_one_class_is_separable(label, sign):
    result = check_separable([[1], [2]], [label, label])
    assert (result.separable, result.b) == (True, sign)
    assert "nothing to split" in str(result)


def test_unscaled_breast_cancer_is_separable():
    assert_proved(*load_breast_cancer(return_X_y=True), True)


@pytest.mark.parametrize("digit", range(10))
def test_each_digit_against_the_rest(digit):
    X, y = load_digits(return_X_y=True)
    assert_proved(X, y == digit, digit < 8)


@pytest.mark.parametrize(
    ("name", "expected"), [("sonar/sonar.csv", True), ("banknote/banknote_authentication.csv", False)]
)
def test_public_data(shared_data, name, expected):
    table = pd.read_csv(shared_data / name, header=None)
    assert_proved(table.iloc[:, :-1], table.iloc[:, -1], expected)


@pytest.mark.parametrize("width", [1, 2, 5, 20])
@pytest.mark.parametrize("gap", [1e-12, -1e-12])
def test_a_tiny_gap_or_overlap_in_any_direction(width, gap):
    random = np.random.default_rng(width)
    X = random.normal(size=(30 * width, width))
    y = np.arange(len(X)) % 2 * 2 - 1
    X[:, 0] = y * np.where(np.arange(len(X)) < 15 * width, gap / 2, np.abs(X[:, 0]))
    rotation = np.linalg.qr(random.normal(size=(width, width)))[0]
    assert_proved(X @ rotation + 3, y, gap > 0)


@pytest.mark.parametrize("value", [0.0, 0.1, 1.0, -7.3, 1e300])
def test_a_gap_of_one_ulp(value):
    X = [[value - 1], [value], [np.nextafter(value, np.inf)], [abs(value) * 2 + 1]]
    assert_proved(X, [0, 0, 1, 1], True)
    assert_proved(X, [0, 1, 0, 1], False)


def test_a_gap_that_no_float_hyperplane_fits_is_undecided():
    # 2w and the float below it are further apart than 2w and w times the float below 2.
    result = check_separable([[np.nextafter(2, 0)], [2]], [0, 1])
    assert result.separable is None
    assert "do not quite touch" in result.reason
    with pytest.raises(ValueError, match="neither true nor false"):
        bool(result)


@pytest.mark.parametrize("scale", [1e-320, 1e-308, 1e-150, 1e200, 4e307, [1e-250, 1e250]])
def test_any_scale(scale):
    assert_proved(BOOK[0] * scale, BOOK[1], True)
    assert_proved(XOR[0] * scale, XOR[1], False)


def test_a_large_offset():
    assert_proved(BOOK[0] + 1e14, BOOK[1], True)
    assert_proved(XOR[0] + 1e14, XOR[1], False)


def test_equal_rows_with_opposite_labels_are_named():
    X = np.random.default_rng(0).normal(size=(20, 48))
    X[12] = X[4]
    result = assert_proved(X, np.arange(20) < 10, False)
    assert result.rows.tolist() == [4, 12]
    assert_proved(np.zeros((3, 2)), [0, 1, 1], False)
    assert_proved(sparse.csr_array((3, 2)), [0, 1, 1], False)


def test_columns_that_are_rounded_combinations_of_others():
    X, y = make_classification(400, 24, n_redundant=12, flip_y=0.3, random_state=0)
    assert_proved(X, y, False)


def test_one_hot_repeated_and_constant_columns():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(300, 4))
    X = np.column_stack([numbers, numbers, np.eye(5)[random.integers(5, size=300)], np.full(300, 0.1)])
    assert_proved(X, random.integers(2, size=300), False)
    assert_proved(X, X @ random.normal(size=14) > 0, True)


@pytest.mark.parametrize(("shape", "expected"), [((30, 2000), True), ((100_000, 3), False), ((400, 100), False)])
def test_random_labels_on_wide_and_tall_data(shape, expected):
    random = np.random.default_rng(0)
    assert_proved(random.normal(size=shape), random.integers(2, size=shape[0]), expected)


def test_large_sparse_data_is_never_made_dense():
    random = np.random.default_rng(0)
    X = sparse.random_array((3000, 10**6), density=2e-5, format="csr", rng=random)
    X.data = np.ceil(8 * X.data)
    y = np.arange(3000) % 2
    result = check_separable(X, y)
    assert (np.sign(X @ result.w + result.b) == 2 * y - 1).all()

    midpoint = (X[[0]] + X[[2]]) / 2
    result = check_separable(sparse.vstack([X, midpoint]), [*y, 1])
    assert result.separable is False
    assert (result.rows.tolist(), result.weights.tolist()) == ([0, 2, 3000], [0.5, 0.5, 1])


def test_repeated_sparse_indices_add_up_and_the_matrix_is_left_alone():
    X = sparse.csr_array(([1.0, 2.0, 3.0], [0, 0, 0], [0, 2, 3]), shape=(2, 1))
    assert check_separable(X, [0, 1]).separable is False
    assert X.data.tolist() == [1, 2, 3]


@pytest.mark.parametrize("step", [1.0, 0.1])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_agrees_with_exact_elimination_on_degenerate_grids(step, container, monkeypatch):
    monkeypatch.setattr(points, "_SMALL_CELLS", 0)
    random = np.random.default_rng(1)
    answers = []
    for _ in range(100):
        X = random.integers(4, size=(random.integers(3, 7), 2)) * step + step
        y = random.permutation(len(X)) % 2
        truth = separable_by_elimination(X, y)
        if truth and "do not quite touch" in (check_separable(container(X), y).reason or ""):
            assert step == 0.1
        else:
            answers.append(assert_proved(container(X), y, truth).separable)
    assert min(answers.count(True), answers.count(False)) > 20


def test_agrees_with_linear_programming_on_integers():
    random = np.random.default_rng(2)
    for _ in range(60):
        width = random.integers(3, 12)
        X, y = random.integers(3, size=(2 * width + 2, width)), random.permutation(2 * width + 2) % 2
        signed = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(len(X))])
        found = linprog(np.zeros(width + 1), -signed, -np.ones(len(X)), bounds=(None, None))
        assert_proved(X, y, found.status == 0)


def test_numbers_that_floats_would_change_are_not_judged():
    assert check_separable(np.array([[2**53], [2**53 + 1]]), [0, 1]).separable is None
    assert check_separable([[Fraction(1, 3)], [1]], [0, 1]).separable is None
    assert check_separable(np.array([[2**60], [2**61]]), [0, 1]).separable is True


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, pa.table, lambda table: [*zip(*table.values(), strict=True)]]
)
def test_large_integers_beside_floats_are_not_rounded_into_twins(kind):
    assert check_separable(kind({"time": [2**53, 2**53 + 1], "x": [0.5, 0.5]}), [0, 1]).separable is None
    assert check_separable(kind({"time": [2**53, 2**54], "x": [0.5, 0.5]}), [0, 1]).separable is True


def test_the_time_limit_can_end_every_stage(monkeypatch):
    X, y = make_classification(60, 6, flip_y=0.5, random_state=0)
    ticks = itertools.count()
    monkeypatch.setattr(deadline, "time", type("Clock", (), {"monotonic": lambda: next(ticks)}))
    assert check_separable(X, y, time_limit=None).separable is False
    for limit in np.linspace(0, next(ticks) - 3, 12).astype(int):
        result = check_separable(X, y, time_limit=limit)
        assert str(result) == f"Undecided: the time limit of {limit} s ran out."


def test_a_proof_past_the_size_limit_is_undecided(monkeypatch):
    monkeypatch.setattr(floating, "MAX_FACTOR_CELLS", 5)
    assert "past the limit of 5 cells" in check_separable(*XOR).reason


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [3, np.nan]], [0, 1], "NaN at row 1, column 1"),
        (sparse.csr_array([[0, np.inf], [1, 0]]), [0, 1], "infinity at row 0, column 1"),
        ([[1], [2], [3]], [0, 1, 2], "y has 3: 0, 1, 2"),
        ([[1], [2]], [0, 1, 1], "2 rows"),
        ([[1], [2]], [0, np.nan], "row 1"),
        ([1, 2], [0, 1], "two dimensions"),
        (np.empty((0, 2)), [], "at least one row"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(ValueError, match=message):
        check_separable(X, y)


def test_bad_time_limit():
    with pytest.raises(ValueError, match="time_limit"):
        check_separable(*BOOK, time_limit=-1)


def test_a_missing_cell_of_a_nullable_frame_is_placed():
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        check_separable(pd.DataFrame([[1, 2], [None, 3]], dtype="Int64"), [0, 1])
