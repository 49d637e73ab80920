import functools
import io
import pickle
import socket
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import rosenblatt
from rosenblatt import Perceptron, TableClassifier, distributed
from rosenblatt.distributed import files
from rosenblatt.distributed.cluster import Cluster
from rosenblatt.files.batches import InputError
from rosenblatt.files.options import ReadOptions
from rosenblatt.tables.schema import TableOptions


def make_table(n_rows, seed=0):
    random = np.random.default_rng(seed)
    size, colour, word = random.normal(size=n_rows), random.integers(3, size=n_rows), random.integers(3, size=n_rows)
    scores = np.outer(size, [-1, 0, 1]) + np.eye(3)[colour] + np.eye(3)[word] + random.normal(0, 0.3, (n_rows, 3))
    return pd.DataFrame(
        {
            "id": random.permutation(n_rows),
            "size": np.where(random.random(n_rows) < 0.05, np.nan, 50 + 10 * size),
            "colour": np.array(["red", "green", "blue"])[colour],
            "remark": [f"it was said to be {('poor', 'fair', 'fine')[each]} today" for each in word],
            "kind": np.array(["low", "mid", "top"])[scores.argmax(axis=1)],
        }
    )


@pytest.fixture(scope="module")
def table():
    return make_table(12_000).sort_values("kind", ignore_index=True)


@pytest.fixture
def train(client):
    def train(paths, **job):
        return distributed.train_files(paths, ReadOptions(), TableOptions(), address=client.scheduler.address, **job)

    return train


def write(folder, *tables):
    for number, table in enumerate(tables):
        table.to_csv(folder / f"{number}.csv", index=False)
    return [folder / f"{number}.csv" for number in range(len(tables))]


def accuracy(model):
    test = make_table(4000, seed=1)
    return model.score(test.drop(columns="kind"), test["kind"])


def test_a_sorted_dataframe_trains_as_well_as_on_one_machine(client, table, tmp_path):
    parts = dd.from_pandas(table, npartitions=9)
    parts = parts[~parts.index.to_series().between(1300, 2700)]  # Leaves a partition empty.
    model = distributed.fit(TableClassifier(), parts.drop(columns="kind"), parts["kind"], client)
    kept = parts.compute(scheduler="sync")
    local = TableClassifier().fit(kept.drop(columns="kind"), kept["kind"])
    assert accuracy(model) > accuracy(local) - 0.01
    assert (model.roles_, model.classes_.tolist()) == (local.roles_, ["low", "mid", "top"])
    assert model.model_.class_counts.tolist() == local.model_.class_counts.tolist()
    assert model.held_out_.n_rows == len(kept) // 10
    assert model.held_out_.accuracy == pytest.approx(accuracy(model), abs=0.04)
    assert model.predict_proba(kept).max(axis=1).mean() == pytest.approx(accuracy(model), abs=0.04)
    rosenblatt.save(model, tmp_path / "model")
    top = kept[-500:]
    assert accuracy(rosenblatt.load(tmp_path / "model").partial_fit(top.drop(columns="kind"), top["kind"])) > 0.8


def test_a_small_table_gives_the_local_model(client):
    table = make_table(300)
    X, y = table.drop(columns="kind"), table["kind"].map({"low": 10, "mid": 9, "top": -1})
    options = {"roles": {"remark": "category"}, "epochs": 3}
    model = distributed.fit(TableClassifier(**options), dd.from_pandas(X, npartitions=3), y, client)
    local = TableClassifier(**options).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), local.predict_proba(X), atol=1e-5)
    assert (model.classes_.tolist(), model.roles_["remark"]) == ([-1, 9, 10], "category")


def test_workers_read_files_whose_columns_differ_in_order(train, table, tmp_path):
    paths = write(tmp_path, table[:5000], table[:0], table[5000:6000].iloc[:, ::-1], table[6000:])
    events = []
    model = train(paths, epochs=5, on_progress=events.append)
    assert accuracy(TableClassifier.from_model(model)) > 0.8
    assert (model.epochs, model.class_counts.sum(), model.held_out.n_rows) == (5, 12_000, 1200)
    assert [event[:3] for event in events if event.fraction == 1] == [("reading", 12_000, 1), ("learning", 56_400, 1)]
    assert np.array_equal(train(paths, epochs=5).weights.coef, model.weights.coef)


def test_one_epoch_over_svmlight_visits_each_row_once(train, tmp_path):
    X = np.random.default_rng(0).normal(size=(12_000, 5)).round(2)
    paths = [str(tmp_path / f"{number}.svm") for number in range(2)]
    for path, rows in zip(paths, np.split(X, 2), strict=True):
        dump_svmlight_file(rows, np.sign(rows[:, 0] + rows[:, 3] + 0.001), path)
    events = []
    model = train(paths, epochs=1, on_progress=events.append)
    assert (events[-1].rows, model.classes.names) == (12_000, ["-1", "1"])
    assert model.held_out.accuracy > 0.95


def test_workers_get_a_link_under_its_own_name(train, table, tmp_path):
    first, second = write(tmp_path, table[:50], table[-50:].drop(columns="size"))
    (tmp_path / "link.csv").symlink_to(second)
    with pytest.raises(InputError, match=r"link\.csv does not have the columns"):
        train([first, tmp_path / "link.csv"])


def test_no_task_changes_its_arguments(client, table, monkeypatch):
    """Dask hands one object to many tasks, and repeats a task whose result was lost."""
    plain_map = Cluster.map

    class WithoutCaches(pickle.Pickler):
        def reducer_override(self, value):
            caches = {name for name, each in vars(type(value)).items() if isinstance(each, functools.cached_property)}
            kept = caches and {name: each for name, each in vars(value).items() if name not in caches}
            return (dict, (kept,)) if caches else NotImplemented

    def snapshot(value):
        WithoutCaches(file := io.BytesIO()).dump(value)
        return file.getvalue()

    def checked_map(cluster, function, *rest):
        def checked(*arguments):
            before = snapshot(arguments)
            result = function(*arguments)
            if snapshot(arguments) != before:
                raise RuntimeError(f"{function.__name__} changed its arguments")
            return result

        return plain_map(cluster, checked, *rest)

    monkeypatch.setattr(Cluster, "map", checked_map)
    parts = dd.from_pandas(table, npartitions=3)
    assert accuracy(distributed.fit(TableClassifier(epochs=3), parts.drop(columns="kind"), parts["kind"], client)) > 0.8
    model = Perceptron(max_iter=3, tol=None, early_stopping=True, penalty="l1", class_weight="balanced")
    assert distributed.fit(model, parts[["id"]], parts["kind"], client).n_iter_ == 3


def test_faults_in_files_name_the_place(train, table, tmp_path):
    with pytest.raises(InputError, match=r"1\.csv does not have the columns of .*0\.csv"):
        train(write(tmp_path, table[:50], table[-50:].drop(columns="size")))
    with pytest.raises(InputError, match=r"absent\.csv"):
        train([tmp_path / "0.csv", tmp_path / "absent.csv"])
    with pytest.raises(InputError, match="standard input"):
        train(["-"])
    unclear, clear = (
        pd.DataFrame({"price": [cell.format(n % 9 + 1) for n in range(11_000)], "y": [0, 1] * 5500})
        for cell in ("{},250", "{},5")
    )
    with pytest.raises(InputError, match=r"0\.csv, line 2: '1,250' in column 'price' can be read two ways"):
        train(write(tmp_path, unclear, clear))


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(files, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No Dask scheduler answers at {address}"):
            distributed.train_files(["rows.csv"], ReadOptions(), TableOptions(), address=address)


def test_the_command_trains_on_a_cluster_without_scikit_learn(client, table, tmp_path):
    code = "import sys; sys.modules['sklearn'] = None; from rosenblatt.cli import main; main()"
    names = [path.name for path in write(tmp_path, table[::2], table[1::2])]
    command = ["train", *names, "-o", "model", "--scheduler", client.scheduler.address]
    done = subprocess.run([sys.executable, "-c", code, *command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert accuracy(rosenblatt.load(tmp_path / "model")) > 0.8
