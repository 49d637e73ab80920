import os
import pickle
import subprocess
import sys
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, WorkerPlugin
from oracle import assert_same_model, noisy_data
from scipy import sparse
from sklearn.datasets import load_svmlight_files
from sklearn.exceptions import ConvergenceWarning

import rosenblatt
from rosenblatt import KernelPerceptron, Perceptron, distributed
from rosenblatt.distributed.balance import redistribute
from rosenblatt.distributed.cluster import Cluster
from rosenblatt.distributed.shards import Shard

SIZES = [50, 0, 130, 60]
IN_ORDER = {"shuffle": False, "tol": None, "max_iter": 3}


def naive_mixing(X, y, sizes, margin=0.0, multiclass="ovr", average=False, class_weight=None, penalty=None, alpha=0):
    """Three rounds, a row at a time. The bias is the last column."""
    positives = np.unique(y) if len(set(y)) > 2 else np.unique(y)[1:]
    rows = list(zip(np.column_stack([X, np.ones(len(y))]), y, strict=True))
    shared, seen = np.zeros((len(positives), X.shape[1] + 1)), []
    for _ in range(3):
        ends = []
        for size, end in zip(sizes, np.cumsum(sizes), strict=True):
            W = shared.copy()
            for x, label in rows[end - size : end]:
                scores, signs = W @ x, np.where(positives == label, 1, -1)
                steps = signs * (signs * scores <= margin)
                if multiclass == "joint":
                    true, rival = signs.argmax(), np.where(signs > 0, -np.inf, scores).argmax()
                    steps = signs * np.isin(range(len(W)), [true, rival]) * (scores[true] - scores[rival] <= margin)
                W[:, :-1] *= 1 - alpha
                W = W + (class_weight or {}).get(label, 1) * np.outer(steps, x)
                seen.append(W.copy())
            ends.append(W)
        shared = np.average(ends, axis=0, weights=sizes)
    return np.mean(seen, axis=0) if average else shared


@pytest.fixture
def fit(client):
    return lambda X, y, **options: distributed.fit(Perceptron(**options), X, y, client)


@pytest.mark.parametrize(
    ("n_classes", "kind", "sizes", "options"),
    [
        (2, np.asarray, SIZES, {"margin": 0.01}),
        (2, sparse.csr_matrix, SIZES, {"average": True, "margin": 0.01, "class_weight": {0: 2.0, 1: 0.5}}),
        (3, np.asarray, [12] * 20, {"average": True, "margin": 1.51}),
        (3, sparse.csr_array, SIZES, {"average": True, "margin": 1.51, "multiclass": "joint"}),
        (3, np.asarray, SIZES, {"average": True, "margin": 0.01, "penalty": "l2", "alpha": 0.01}),
    ],
)
def test_mixing_equals_the_naive_oracle(fit, cut, n_classes, kind, sizes, options):
    X, y = noisy_data(1, 240, n_classes=n_classes, density=1)
    model = fit(cut(kind(X), sizes), cut(y, sizes), **IN_ORDER, **options)
    expected = naive_mixing(X, y, sizes, **options)
    np.testing.assert_allclose(np.column_stack([model.coef_, model.intercept_]), expected, atol=1e-8)
    assert (model.n_iter_, model.t_, len(model.history_["loss"])) == (3, 721, 3)


def test_one_partition_gives_the_local_model(fit, cut):
    X, y = noisy_data(2, 240)
    options = {"margin": "auto", "class_weight": "balanced", "early_stopping": True}
    model, local = fit(cut(X, [0, 240]), y, **options), Perceptron(**options).fit(X, y)
    assert_same_model(model, local, exact=True)


def test_every_form_of_the_same_partitions_gives_the_same_model(fit, cut, client):
    X, y = noisy_data(3, 240)
    y, options = np.array(["cat", "dog", "eel"])[y], {"max_iter": 2, "tol": None, "margin": "auto"}
    expected = fit(cut(X, [80] * 3), cut(y, [80] * 3), **options)
    table = dd.from_pandas(pd.DataFrame(X, columns=list("abcdefghijk")).assign(label=y), npartitions=3)
    forms = [
        (client.persist(da.from_array(X, (80, 4))), client.persist(da.from_array(y, 100))),
        (cut(X, [80, 0, 80, 80], known=False), cut(y, [7, 0, 200, 33], known=False)),
        (da.from_array(X, (80, 6)).map_blocks(sparse.csr_matrix), list(y)),
        (table.drop(columns="label"), table["label"].repartition(npartitions=2)),
    ]
    for form in forms:
        model = fit(*form, **options)
        assert_same_model(model, expected)
        assert model.classes_.tolist() == ["cat", "dog", "eel"]
    assert model.feature_names_in_.tolist() == list("abcdefghijk")
    assert model.margin_ == pytest.approx(2 * np.mean(np.sum(X**2, axis=1)))
    assert not np.allclose(fit(*forms[0], **options, random_state=1).coef_, expected.coef_)


def test_columns_of_a_sorted_table_keep_their_labels(fit, tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(2, size=4000)
    X = pd.DataFrame(random.random((4000, 8)) + 9 * y[:, None] - 5, columns=["chunks", *"bcdefgh"])
    table = X.assign(key=random.integers(500, size=4000), label=y)
    dd.from_pandas(table, npartitions=8).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path).set_index("key", shuffle_method="tasks")
    model = fit(lazy.drop(columns="label"), lazy["label"], **IN_ORDER)
    assert model.converged_
    assert model.score(lazy.drop(columns="label"), lazy["label"]) == model.score(X, y) == 1
    flipped = lazy["b"] % 0.1 < 0.05
    assert model.score(lazy.drop(columns="label"), lazy["label"] ^ flipped, sample_weight=1.0 - flipped) == 1


def test_a_table_is_read_once_for_its_rows_and_its_labels(fit, tmp_path):
    X, y = noisy_data(13, 240)
    table = pd.DataFrame(X).assign(label=y).rename(columns=str)

    def read(number):
        (tmp_path / f"{number} {time.monotonic_ns()}").touch()
        return table[number::3]

    lazy = dd.from_map(read, range(3), meta=table[:0])
    fit(lazy.drop(columns="label"), lazy["label"], **IN_ORDER)
    assert len(list(tmp_path.iterdir())) == 3


def test_separable_rows_converge_and_the_model_lives_on(fit, cut, tmp_path):
    X, y = noisy_data(4, 240)
    X = (X + 9 * np.eye(11)[y]).astype(np.float32)
    model = fit(cut(X, SIZES), y)
    assert (model.converged_, model.averaged_, model.score(X, y)) == (True, False, 1)
    assert (model.history_["updates"][-1], model.coef_.dtype) == (0, np.float32)
    rosenblatt.save(model, tmp_path / "model")
    copies = [pickle.loads(pickle.dumps(model)), rosenblatt.load(tmp_path / "model")]
    model.partial_fit(-X, y)
    assert model.score(X, y) < 1
    for copy in copies:
        assert_same_model(copy.partial_fit(-X, y), model, exact=True)


def test_a_warm_start_goes_on_from_the_last_weights(fit, cut, client):
    X, y = noisy_data(5, 240)
    X = cut(X, SIZES)
    model = distributed.fit(fit(X, y, **IN_ORDER, warm_start=True), X, y, client)
    assert_same_model(model, fit(X, y, **IN_ORDER | {"max_iter": 6}))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_early_stopping_returns_the_best_round(fit, cut, n_classes):
    X, y = noisy_data(6, 240, n_classes=n_classes)
    X, y = cut(X, SIZES), np.random.default_rng(0).permutation(y)  # With nothing to learn, the accuracy wanders.
    options = {"early_stopping": True, "average": False, "multiclass": "joint", "validation_fraction": 0.3}
    model = fit(X, y, **options, n_iter_no_change=4)
    scores = model.history_["validation_score"]
    best = len(scores) - int(scores[::-1].argmax())
    assert (model.stop_reason_, best < len(scores)) == ("early_stopping", True)
    assert_same_model(model, fit(X, y, **options, max_iter=best, tol=None), exact=True)


def test_l1_leaves_exact_zeros_and_a_fit_cut_short_warns(fit, cut):
    X, y = noisy_data(7, 240, n_classes=2)
    X = np.column_stack([X, np.random.default_rng(0).normal(size=240) / 1000])
    with pytest.warns(ConvergenceWarning) as caught:
        model = fit(cut(X, SIZES), y, penalty="l1", alpha=0.01, max_iter=2)
    assert f"{np.count_nonzero(model.predict(X) != y)} mistakes are left on 240" in str(caught[0].message)
    assert (model.coef_[0, -1], model.coef_.any(), caught[0].filename) == (0, True, __file__)


def test_rows_sorted_by_class_learn_as_well(fit, cut):
    X, y = noisy_data(8, 4000, n_classes=4)
    order, options = np.argsort(y), {"max_iter": 5, "tol": None}
    model = fit(cut(X[order], [500] * 8), y[order], **options)
    assert model.score(X, y) > Perceptron(**options).fit(X, y).score(X, y) - 0.01


def test_redistribution_keeps_every_row_and_evens_out_the_classes(client):
    labels, sizes = np.repeat(np.arange(3, dtype=np.uint16), 1100), [1, 1499, *[200] * 9]
    parts = np.split(np.arange(3300), np.cumsum(sizes)[:-1])
    with Cluster(client) as cluster:
        shards = cluster.fetch(*redistribute(cluster, [Shard(part[:, None] * 1.0, labels[part]) for part in parts]))
    rows = np.concatenate([shard.rows[:, 0] for shard in shards]).astype(int)
    assert sorted(rows) == list(range(3300))
    assert np.array_equal(np.concatenate([shard.labels for shard in shards]), labels[rows])
    assert np.abs(np.array([np.bincount(shard.labels) for shard in shards]) - 100).max() < 10


def test_a9a_is_within_a_point_of_one_machine(fit, cut, shared_data):
    X, y, X_test, y_test = load_svmlight_files([shared_data / "a9a" / f"adult.{part}.bz2" for part in ("trn", "tst")])
    order, sizes = np.argsort(y), [0, 300, 9000, 0, 2000, 4000, 1000, len(y) - 16_300]
    model = fit(cut(X[order], sizes), y[order])
    assert model.score(X_test, y_test) > Perceptron().fit(X, y).score(X_test, y_test) - 0.01


@pytest.mark.parametrize("n_workers", [1, 2])
def test_neither_the_number_of_workers_nor_a_death_changes_the_model(fit, cut, start_cluster, tmp_path, n_workers):
    class DieMidway(WorkerPlugin):  # Local, so that it is pickled whole: workers cannot import this module.
        steps = 0

        def transition(self, key, start, finish, **details):
            self.steps += finish == "executing" and "step" in str(key)
            if self.steps == 2 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

    X, y = noisy_data(9, 240)
    X, y, options = cut(X[np.argsort(y)], [30] * 8), np.sort(y), {"max_iter": 12, "tol": None}
    with start_cluster(n_workers) as cluster, Client(cluster) as mortal:
        mortal.register_plugin(DieMidway())
        model = distributed.fit(Perceptron(**options), X, y)
    assert (tmp_path / "died").exists()
    assert_same_model(model, fit(X, y, **options), exact=True)


def test_bad_input_is_named_and_leaves_the_model_and_the_cluster_as_they_were(fit, cut, client):
    X, y = noisy_data(10, 240)
    model = Perceptron(**IN_ORDER).fit(X, y)
    before, holed, gapped = model.coef_.copy(), X.copy(), y.astype(float)
    holed[57, 4] = gapped[182] = np.nan
    table = pd.DataFrame(X)
    cases = [
        (cut(holed, SIZES), y, "partition 2: Input X contains NaN at row 7, column 4"),
        (cut(sparse.csr_matrix(holed), SIZES), np.sort(y), "partition 2: Input X contains NaN at row 7, column 4"),
        (cut(X, SIZES), gapped, "partition 3: Input y contains NaN or a missing label at row 2"),
        (cut(X, SIZES), y[1:], "X has 240 rows, and y has 239 labels"),
        (cut(X, SIZES), 0 * y, "got 1 class"),
        (cut(X[:0], [0, 0]), y[:0], "every partition of X is empty"),
        (dd.from_pandas(table, 1), dd.from_pandas(pd.Series(y)[::-1], 1, sort=False), "in different orders"),
    ]
    for bad_X, bad_y, message in cases:
        with pytest.raises(ValueError, match=message):
            distributed.fit(model, bad_X, bad_y, client)
    assert np.array_equal(model.coef_, before)
    deadline = time.monotonic() + 30
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(client.has_what().values())


def test_what_has_no_meaning_on_a_cluster_is_refused(fit, cut, client):
    X, y = noisy_data(11, 240)
    with pytest.raises(TypeError, match="KernelPerceptron"):
        distributed.fit(KernelPerceptron(), cut(X, SIZES), y, client)
    with pytest.raises(TypeError, match="must be a Dask array or DataFrame"):
        fit(X, y)
    with pytest.raises(ValueError, match="There is no Dask client"):
        distributed.fit(Perceptron(), cut(X, SIZES), y)


def test_without_dask_the_error_says_how_to_install_it():
    code = "import sys; sys.modules['distributed'] = None; import rosenblatt.distributed"
    assert (
        'pip install ".[cluster]"' in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr.decode()
    )


def test_the_test_cluster_listens_on_this_machine_only(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    hosts = {each.laddr.ip for process in processes for each in process.net_connections() if each.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}
