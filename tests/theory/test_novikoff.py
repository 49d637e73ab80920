import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import lsq_linear
from sklearn.datasets import load_breast_cancer

from rosenblatt import mistake_bound, textbook
from rosenblatt.theory import novikoff

X, Y = np.array([[3, 3], [4, 3], [1, 1]]), [1, 1, -1]


def separable_set(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(random.integers(6, 60), random.integers(1, 7))) * random.uniform(0.5, 3)
    scores = X @ random.normal(size=X.shape[1])
    keep = np.abs(scores - np.median(scores)) > 0.05 * scores.std()
    return X[keep] + random.normal(), np.where(scores > np.median(scores), 1, -1)[keep]


def test_the_book():
    bound = mistake_bound(X, Y)
    assert (bound.radius**2, bound.margin, bound.bound) == pytest.approx((26, 2**0.5 / 3, 117))
    assert "= 117 updates" in str(bound)
    assert bound.widest


def test_the_bias_counts_as_a_feature():
    assert mistake_bound(X + 5, Y).bound == pytest.approx(7227)
    assert textbook.primal(X + 5, Y).n_updates == 177


def test_sonar(shared_data):
    table = pd.read_csv(shared_data / "sonar/sonar.csv", header=None)
    assert mistake_bound(table.iloc[:, :-1], table[60]).margin == pytest.approx(0.00107931, rel=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_no_order_makes_more_updates_than_the_bound(seed):
    X, y = separable_set(seed)
    bound = mistake_bound(X, y).bound
    for order in ("restart", "cyclic", "random"):
        trace = textbook.primal(X, y, order=order, max_updates=10**7, random_state=seed)
        assert trace.converged
        assert trace.n_updates <= bound


@pytest.mark.parametrize("active_set_cells", [10**6, 0])
@pytest.mark.parametrize("seed", range(5))
def test_the_margin_is_the_distance_to_the_signed_points_hull(seed, active_set_cells, monkeypatch):
    monkeypatch.setattr(novikoff, "_ACTIVE_SET_CELLS", active_set_cells)
    X, y = separable_set(seed)
    signed = y[:, None] * np.column_stack([X, np.ones(len(X))])
    # Not `nnls`, which in SciPy 1.15 stops short of the optimum here.
    system, wanted = np.vstack([signed.T, np.ones(len(X))]), np.eye(signed.shape[1] + 1)[-1]
    weights = lsq_linear(system, wanted, (0, np.inf), method="bvls", tol=1e-14).x
    distance = np.linalg.norm(weights @ signed) / weights.sum()
    for data in (X, sparse.csr_array(X)):
        assert mistake_bound(data, y).margin == pytest.approx(distance, rel=1e-8 if active_set_cells else 1e-3)


def test_the_margin_is_attained_on_badly_scaled_data():
    X, y = load_breast_cancer(return_X_y=True)
    bound = mistake_bound(X, y)
    assert bound.margin == pytest.approx(((2 * y - 1) * (X @ bound.w + bound.b)).min(), rel=1e-5)
    assert np.hypot(np.linalg.norm(bound.w), bound.b) == pytest.approx(1)
    assert bound.widest


def test_a_bound_past_the_float_range_is_infinite():
    bound = mistake_bound(X * 1e200, Y)
    assert (bound.radius, bound.bound) == (pytest.approx(5e200), np.inf)


def test_there_is_no_bound_without_a_proof_of_separability():
    with pytest.raises(ValueError, match="Not linearly separable"):
        mistake_bound([[0], [1], [2]], [0, 1, 0])
    with pytest.raises(ValueError, match="time limit"):
        mistake_bound(X, Y, time_limit=0)


def test_a_point_whose_length_underflows_beside_another():
    bound = mistake_bound([[1e-200], [1e200]], [0, 1])
    assert 0 < bound.margin <= 1
    assert bound.bound == np.inf
