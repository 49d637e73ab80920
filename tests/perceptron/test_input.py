"""Every form of array gives the same model, and bad input gives a clear error and loses nothing."""

import _thread
import threading
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import assert_same_model, noisy_data
from scipy import sparse

from rosenblatt import Perceptron

X, y = noisy_data(0, integers=True)
X = np.abs(X)


def with_index_type(dtype):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(dtype), matrix.indptr.astype(dtype)
    return matrix


FORMS = {
    **{str(dtype): X.astype(dtype) for dtype in ["f4", "f2", "u1", "i1", "i8", ">f8", "O"]},
    "list": X.tolist(),
    "fortran": np.asfortranarray(X),
    "fortran float32": np.asfortranarray(X, np.float32),
    "strided": np.repeat(X, 2, axis=1)[:, ::2],
    "pandas": pd.DataFrame(X),
    "nullable": pd.DataFrame(X).astype("Int64"),
    "polars": pl.DataFrame(X),
    "csr int32": with_index_type(np.int32),
    "csr int64": with_index_type(np.int64),
    "csr of integers": sparse.csr_matrix(X.astype(int)),
    "csc": sparse.csc_array(X),
    "coo": sparse.coo_matrix(X),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model(form):
    expected = Perceptron(average=False).fit(X, y)
    model = Perceptron(average=False).fit(FORMS[form], y)
    assert_same_model(model, expected, exact=True)
    assert (model.decision_function(FORMS[form]) == X @ expected.coef_.T + expected.intercept_).all()
    assert model.coef_.dtype == (np.float32 if form in ("f4", "fortran float32") else np.float64)


@pytest.mark.parametrize("convert", [np.asfortranarray, np.int32, lambda big: np.repeat(big, 2, axis=0)[::2]])
def test_large_input_is_converted_whole(convert):
    big, labels = noisy_data(1, n_rows=15_001, n_features=301, integers=True)
    model = Perceptron(max_iter=1, tol=None, n_jobs=2)
    scores = model.fit(big, labels).decision_function(big)
    np.testing.assert_allclose(model.fit(convert(big), labels).decision_function(convert(big)), scores, atol=1e-8)


def test_nan_is_found_in_a_column_whose_weights_are_zero():
    model = Perceptron().fit(X * (np.arange(11) != 5), y)
    for layout in (np.asarray, np.asfortranarray, sparse.csr_array):
        with pytest.raises(ValueError, match="row 17, column 5"):
            model.predict(spoiled(np.nan, layout))


def test_a_read_only_memory_map(tmp_path):
    np.save(tmp_path / "X.npy", X)
    assert_same_model(Perceptron().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y), Perceptron().fit(X, y))


@pytest.mark.parametrize("form", ["f8", "f4", "csr32", "csr64"])
def test_large_input_is_not_copied(form):
    big = np.random.default_rng(0).random((4000, 500))
    big = sparse.csr_array(big) if "csr" in form else big.astype(form)
    if form == "csr64":
        big.indices, big.indptr = big.indices.astype(np.int64), big.indptr.astype(np.int64)
    labels, model = np.arange(4000) % 3, Perceptron(max_iter=2, tol=None)
    model.fit(big, labels).predict(big)
    tracemalloc.start()
    model.fit(big, labels).predict(big)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


@pytest.mark.parametrize("options", [{}, {"penalty": "l1", "alpha": 1 / 64}, {"margin": "auto"}])
def test_unsorted_and_repeated_indices_give_the_canonical_model(options):
    canonical = sparse.csr_array(X)
    rows = [np.tile(np.arange(*canonical.indptr[i : i + 2])[::-1], 2) for i in range(len(X))]
    stored = np.concatenate(rows)
    messy = sparse.csr_array((canonical.data[stored] / 2, canonical.indices[stored], 2 * canonical.indptr), X.shape)
    indices = messy.indices.copy()
    assert_same_model(Perceptron(**options).fit(messy, y), Perceptron(**options).fit(canonical, y))
    assert (messy.indices == indices).all()


@pytest.mark.parametrize(
    "labels", [[0, 1], [1, 2], [-1, 1], [False, True], [-0.0, 3.0], ["no", "yes"], ["坏", "好"], [-(2**62), 2**62]]
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, lambda v: np.array(v, object), pd.Categorical])
def test_labels_come_back_as_given(labels, container):
    given = [labels[1], labels[1], labels[0]]
    predicted = Perceptron().fit([[3, 3], [4, 3], [1, 1]], container(given)).predict([[3, 3], [4, 3], [1, 1]])
    assert [(label, type(label)) for label in predicted.tolist()] == [(label, type(label)) for label in given]


def spoiled(value, layout=np.asarray):
    bad = X.copy()
    bad[17, 5] = value
    return layout(bad)


def malformed(**parts):
    matrix = sparse.csr_array(X)
    for name, (position, value) in parts.items():
        getattr(matrix, name)[position] = value
    return matrix


BAD_X = [
    (spoiled(np.nan), "NaN at row 17, column 5"),
    (spoiled(np.inf), "infinity at row 17, column 5"),
    (spoiled(-np.inf, sparse.csr_array), "infinity at row 17, column 5"),
    (spoiled(np.nan, pd.DataFrame), "NaN at row 17, column 5"),
    (spoiled(np.nan, np.float32), "NaN at row 17, column 5"),
    (malformed(indices=(0, 11)), "row 0 has index 11"),
    (malformed(indices=(0, -1)), "row 0 has index -1"),
    (malformed(indptr=(3, 10**6)), "indptr"),
    (malformed(indptr=(-1, 10**6)), "indptr"),
    (malformed(indptr=(0, -4)), "indptr"),
    (X[:, 0], "Reshape your data"),
    (X + 1j, "Complex"),
    (X[:0], "0 sample"),
]


@pytest.mark.parametrize(("bad", "message"), BAD_X)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_bad_rows_raise_everywhere_and_change_nothing(bad, message, n_classes):
    labels = y % n_classes
    model = Perceptron().fit(X, labels)
    for call in (lambda: model.fit(bad, labels), lambda: model.partial_fit(bad, labels), lambda: model.predict(bad)):
        with pytest.raises(ValueError, match=message):
            call()
    assert_same_model(model, Perceptron().fit(X, labels), exact=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X * 1e200}, "Scale the data"),
        ({"X": spoiled(np.nan), "sample_weight": np.arange(120) != 17}, "row 17, column 5"),
        ({"sample_weight": np.where(np.arange(120) == 9, -1, 1)}, "-1 at row 9"),
        ({"sample_weight": np.zeros(120)}, "weight of zero"),
        ({"sample_weight": np.ones(3)}, "one weight a row"),
        ({"y": y[:-1]}, "120 rows, and y has 119"),
        ({"y": y * 0}, "1 class"),
        ({"y": y + 0.5}, "continuous"),
        ({"y": np.where(np.arange(120) == 4, np.nan, y)}, "missing label at row 4"),
        ({"y": pd.array([None, *map(str, y[1:])], "string")}, "missing label at row 0"),
        ({"y": ["a", 1] * 60}, "mixes int and str"),
        ({"coef_init": np.zeros((2, 2))}, "coef_init does not match"),
        ({"intercept_init": [0, np.nan, 0]}, "intercept_init contains NaN"),
    ],
)
def test_a_refit_that_raises_leaves_the_old_model_whole(arguments, message):
    named = pd.DataFrame(X[:, :4], columns=list("abcd"))
    model = Perceptron().fit(named, y)
    before = model.predict(named)
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": X, "y": y} | arguments)
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (4, list("abcd"))
    assert (model.predict(named) == before).all()


@pytest.mark.parametrize(
    "parameter",
    [
        {"penalty": "l3"},
        {"alpha": -1},
        {"l1_ratio": 2},
        {"max_iter": 0},
        {"max_iter": 2.5},
        {"tol": np.nan},
        {"eta0": 0},
        {"n_jobs": 0},
        {"random_state": "x"},
        {"validation_fraction": 1},
        {"n_iter_no_change": "soon"},
        {"class_weight": "even"},
        {"class_weight": {0: -1}},
        {"class_weight": {"0": 2}},
        {"average": 10},
        {"margin": -1},
        {"multiclass": "ovo"},
        {"shuffle": "yes"},
        {"verbose": -1},
        {"warm_start": None},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        Perceptron(**parameter).fit(X, y)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_an_endless_fit_and_leaves_the_old_model_whole(n_jobs):
    model = Perceptron(n_jobs=n_jobs).fit(X, y)
    before = model.coef_.copy()
    big, labels = noisy_data(1, n_rows=20_000, n_features=50, n_classes=6)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=10**9, tol=None).fit(big, labels)
    assert (model.coef_ == before).all()
    assert model.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("form", "part", "message"),
    [
        ("csc", "indices", "column 0 has index 1000, outside its 120 rows"),
        ("coo", "row", "value 0 is in row 1000, outside its 120 rows"),
        ("bsr", "indices", "block row 0 has index 1000"),
    ],
)
def test_a_stray_index_is_placed_in_its_own_formats_terms(form, part, message):
    matrix = sparse.csr_array(X).asformat(form)
    getattr(matrix, part)[0] = 1000
    with pytest.raises(ValueError, match=message):
        Perceptron().fit(matrix, y)


def test_masked_cells_are_missing():
    model, masked = Perceptron().fit(np.ma.masked_array(X), y), np.ma.masked_equal(spoiled(99), 99)
    for call in (lambda: model.fit(masked, y), lambda: model.predict(masked), lambda: model.predict_one(masked[17])):
        with pytest.raises(ValueError, match=r"NaN at row \d+, column 5"):
            call()
    with pytest.raises(ValueError, match="missing label at row 4"):
        model.fit(X, np.ma.masked_array(y, np.arange(120) == 4))


def test_weights_that_float32_cannot_hold_stay_float64():
    expected = Perceptron(average=False).fit(X, y)
    tiny = Perceptron(average=False, eta0=2.0**-200, tol=None, max_iter=expected.n_iter_).fit(X.astype("f4"), y)
    assert (tiny.coef_ * 2.0**200 == expected.set_params(tol=None, max_iter=expected.n_iter_).fit(X, y).coef_).all()
    huge = Perceptron().partial_fit(X.astype("f4"), y).partial_fit(X * 1e50, y)
    assert 1e50 <= np.abs(huge.coef_).max() < np.inf


@pytest.mark.parametrize(
    ("shape", "n_classes", "options"),
    [((40_000, 2), 200, {"early_stopping": True, "validation_fraction": 0.9}), ((500, 10_000), 2, {"margin": "auto"})],
)
def test_memory_follows_neither_rows_times_classes_nor_the_input(shape, n_classes, options):
    big, labels = np.random.default_rng(0).random(shape), np.arange(shape[0]) % n_classes
    model = Perceptron(max_iter=1, tol=None, **options).fit(big, labels)
    tracemalloc.start()
    model.fit(big, labels, sample_weight=1.0 + labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000_000


def test_attributes_set_by_hand():
    model = Perceptron()
    model.coef_, model.intercept_, model.classes_, model.n_iter_, model.t_ = [[1.0, 2.0]], [0.0], ["a", "b"], 7, 9.0
    assert (model.predict_one([1, 1]), model.n_iter_, model.t_) == ("b", 7, 9.0)
    assert (model.learn_one([1, 1], "b").n_iter_, model.t_) == (1, 2.0)
    model.classes_ = ["b", "a"]
    with pytest.raises(ValueError, match="classes_ must be sorted"):
        model.learn_one([1, 1], "c")
    model.classes_ = ["a", "b", "c"]
    with pytest.raises(ValueError, match=r"classes_ of shape \(3,\) does not fit"):
        model.predict(np.ones((2, 2)))


def test_starting_weights_may_be_sparse_but_not_huge_or_of_another_width():
    model = Perceptron(warm_start=True).fit(X, y)
    expected = Perceptron().fit(X, y, coef_init=model.coef_)
    assert_same_model(Perceptron().fit(X, y, coef_init=model.sparsify().coef_), expected, exact=True)
    with pytest.raises(ValueError, match="warm_start cannot go on from 11 features to 3"):
        model.fit(X[:, :3], y)
    model.coef_ = expected.coef_ * 1e250
    with pytest.raises(ValueError, match="a value past"):
        model.partial_fit(X, y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("dtype", ["f4", "i1", "i2", "u2"])
def test_only_a_frame_of_float32_gets_float32_weights(frame, dtype):
    model = Perceptron().fit(frame(X.astype(dtype)), y)
    assert model.coef_.dtype == (np.float32 if dtype == "f4" else np.float64)


@pytest.mark.parametrize("shown", [False, True])
@pytest.mark.parametrize(("n_classes", "classes"), [(2, [4, 5, 6]), (3, [4, 5]), (3, [4, 5, 6, 7]), (2, [[4], [5]])])
def test_classes_that_do_not_fit_are_refused_for_one_row_too(n_classes, classes, shown):
    model = Perceptron().fit(X, y % n_classes)
    row = X[model.predict(X).argmin()]
    if shown:
        model.densify()
    model.classes_ = classes
    for call in (lambda: model.predict(X), lambda: model.predict(row[None]), lambda: model.predict_one(row)):
        with pytest.raises(ValueError, match="does not fit"):
            call()


def test_scores_that_float32_cannot_hold_stay_float64():
    large = (X * 1e20).astype("f4")
    model = Perceptron().fit(large, y)
    np.testing.assert_allclose(model.decision_function(large), large.astype("f8") @ model.coef_.T + model.intercept_)


@pytest.mark.parametrize(
    ("frame", "cells"),
    [(pd.DataFrame, ["x", "y"]), (pl.DataFrame, ["x", "y"]), (pd.DataFrame, np.array([0, 1], "datetime64[ns]"))],
)
def test_a_column_that_holds_no_numbers_is_named(frame, cells):
    with pytest.raises(ValueError, match="Column 'other' of X does not hold numbers"):
        Perceptron().fit(frame({"size": [1.0, 2.0], "other": cells}), [0, 1])
