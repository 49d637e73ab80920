import tracemalloc

import numpy as np
import pytest
from oracle import noisy_data
from scipy import sparse
from sklearn.datasets import load_digits, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import chi2_kernel, pairwise_kernels
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import KernelPerceptron, Perceptron, load, save
from rosenblatt.training.dual import MOST_ROWS_FOR_GRAM

CORNERS, XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
SIZES = [100, MOST_ROWS_FOR_GRAM + 301]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([KernelPerceptron(), KernelPerceptron(kernel="precomputed")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"kernel": "poly"}, {"kernel": "poly", "degree": 2}])
def test_xor_is_learned_at_the_defaults(options):
    model = KernelPerceptron(**options).fit(CORNERS, XOR)
    assert (model.predict(CORNERS).tolist(), model.converged_) == (XOR, True)


def test_the_books_alphas():
    model = KernelPerceptron(kernel="linear", shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert (model.support_.tolist(), model.dual_coef_.tolist(), model.intercept_.tolist()) == ([0, 2], [[2, -5]], [-3])


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("average", [False, True, "auto"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_linear_kernel_makes_the_primals_updates(n_rows, n_classes, average, layout):
    X, y = noisy_data(0, n_rows, n_classes=n_classes, integers=True)
    options = {"average": average, "n_iter_no_change": 2}
    dual, primal = KernelPerceptron(kernel="linear", **options).fit(layout(X), y), Perceptron(**options).fit(X, y)
    np.testing.assert_allclose(dual.dual_coef_ @ dual.support_vectors_, primal.coef_, atol=1e-9)
    np.testing.assert_allclose(dual.intercept_, primal.intercept_, atol=1e-9)
    assert dual.history_["mistakes"].tolist() == primal.history_["mistakes"].tolist()


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize(("kernel", "degree"), [("rbf", 3), ("sigmoid", 3), ("poly", 1), ("poly", 4), ("poly", 7)])
def test_kernels_mean_what_they_do_in_scikit_learn(n_rows, kernel, degree):
    X, y = noisy_data(1, n_rows, density=0.9)
    fixed = {"max_iter": 2, "tol": None}

    def theirs(A, B):
        gamma = 1 / (X.shape[1] * X.var())
        return pairwise_kernels(A, B, kernel, filter_params=True, gamma=gamma, degree=degree, coef0=0.5)

    new = X[:50] + 0.1
    expected = KernelPerceptron(kernel="precomputed", **fixed).fit(theirs(X, X), y).decision_function(theirs(new, X))
    named = KernelPerceptron(kernel=kernel, degree=degree, coef0=0.5, **fixed)
    for model, rows in ((named, X), (named, sparse.csr_array(X)), (KernelPerceptron(kernel=theirs, **fixed), X)):
        np.testing.assert_allclose(model.fit(rows, y).decision_function(new), expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("n_rows", SIZES)
def test_a_callable_may_need_writable_rows_as_chi2_kernel_does(n_rows):
    X, y = noisy_data(0, n_rows, density=1)
    X, fixed = abs(X), {"max_iter": 2, "tol": None}
    gram = chi2_kernel(X)
    expected = KernelPerceptron(kernel="precomputed", **fixed).fit(gram, y).decision_function(gram)
    model = KernelPerceptron(kernel=chi2_kernel, **fixed).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-9)


def test_a_kernel_named_by_a_numpy_string_as_in_a_grid_search_is_saved(tmp_path):
    save(KernelPerceptron(kernel=np.str_("poly")).fit(CORNERS, XOR), tmp_path / "model")
    assert load(tmp_path / "model").predict(CORNERS).tolist() == XOR


def test_digits_are_read_about_as_well_as_by_an_svm():
    X, y = load_digits(return_X_y=True)
    ours, svm = (cross_val_score(kind(kernel="poly"), X, y, cv=3).mean() for kind in (KernelPerceptron, SVC))
    assert ours > svm - 0.03


def test_a_large_set_never_has_its_gram_matrix_built():
    X, y = make_circles(12_000, noise=0.05, factor=0.5, random_state=0)
    KernelPerceptron().fit(X[:1100], y[:1100])
    tracemalloc.start()
    score = KernelPerceptron().fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.999
    assert peak < 30_000_000


def test_a_fit_that_is_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="mistakes are left"):
        KernelPerceptron(max_iter=1).fit(*noisy_data(0))


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"kernel": "cubic"}, CORNERS, "'kernel'"),
        ({"gamma": -1}, CORNERS, "'gamma'"),
        ({"gamma": "wide"}, CORNERS, "'gamma'"),
        ({"degree": 1.5}, CORNERS, "'degree'"),
        ({"kernel": "precomputed"}, CORNERS, "square"),
        ({"kernel": lambda A, B: 1.0}, CORNERS, "a value for each pair"),
        ({"kernel": "poly", "gamma": 1, "degree": 9}, CORNERS * 1e50, "Scale the data"),
        ({}, np.where(CORNERS, np.nan, 0), "NaN at row 1, column 1"),
    ],
)
def test_a_bad_refit_is_explained_and_leaves_the_old_model_whole(options, X, message):
    model = KernelPerceptron().fit(CORNERS, XOR)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X, XOR)
    assert model.predict(CORNERS).tolist() == XOR


@pytest.mark.parametrize("n_rows", [200, 1100])
def test_the_rbf_kernel_does_not_depend_on_the_origin(n_rows):
    X, y = noisy_data(0, n_rows, n_features=4, density=1, integers=True)
    near, far = (KernelPerceptron(max_iter=3, tol=None).fit(X + shift, y) for shift in (0, 1e10))
    np.testing.assert_allclose(far.decision_function(X + 1e10), near.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("n_rows", [200, 1100])
@pytest.mark.parametrize("learned", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("scored", [np.asarray, sparse.csr_array])
def test_the_rbf_kernel_ignores_an_offset_in_some_columns_of_sparse_rows(n_rows, learned, scored):
    X, y = noisy_data(0, n_rows, n_features=6, integers=True)
    model, moved = KernelPerceptron(gamma=0.1, max_iter=3, tol=None), X + np.array([0, 1e10, 0, 0, -1e9, 0])
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.fit(learned(moved), y).decision_function(scored(moved)), expected, atol=1e-6)


@pytest.mark.parametrize("n_rows", [900, 2000])
def test_long_sparse_rows_meet_in_products_short_enough_for_ctrl_c(n_rows):
    X, y = noisy_data(0, n_rows, n_features=200, density=1)
    multiplications = []

    def linear(A, B):
        multiplications.append(A.shape[0] * B.nnz)
        return A.toarray() @ B.toarray().T

    KernelPerceptron(kernel=linear, max_iter=2, tol=None, average=True).fit(sparse.csr_array(X), y)
    assert max(multiplications) < 30_000_000
