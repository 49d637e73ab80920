import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from oracle import noisy_data
from scipy import sparse
from sklearn.exceptions import NotFittedError

from rosenblatt import KernelPerceptron, Perceptron, TableClassifier, distributed

FEW = {"max_iter": 3, "tol": None}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", [Perceptron, KernelPerceptron])
def test_lazy_answers_equal_eager_ones(cut, kind, n_classes):
    X, y = noisy_data(0, n_classes=n_classes)
    y = np.array(["a", "bb", "ccc"])[y]
    model = kind(**FEW).fit(X, y)
    forms = [
        da.from_array(X, (50, 4)),
        da.from_array(X, (50, 4)).map_blocks(sparse.csr_matrix),
        cut(X, [20, 0, 100], known=False),
        dd.from_pandas(pd.DataFrame(X), npartitions=3),
    ]
    for lazy in forms:
        assert distributed.predict(model, lazy).compute().tolist() == model.predict(X).tolist()
        np.testing.assert_allclose(model.decision_function(lazy).compute(), model.decision_function(X), atol=1e-9)
    assert model.score(forms[-1], cut(y, [60, 60], known=False)) == model.score(X, y)


def test_nothing_is_computed_early_and_later_learning_does_not_leak_in():
    X, y = noisy_data(1)
    model, seen = Perceptron(**FEW).fit(X, y), []
    lazy = da.from_array(X, (40, -1)).map_blocks(lambda block: seen.append(len(block)) or block, meta=X[:0])
    expected, predictions = model.predict(X), model.predict(lazy)
    model.partial_fit(-X, y)
    assert (seen, predictions.shape) == ([], (120,))
    assert predictions.compute().tolist() == expected.tolist() != model.predict(X).tolist()
    with pytest.raises(NotFittedError):
        Perceptron().predict(lazy)


def test_a_table_is_predicted_on_the_workers(client):
    table = pd.DataFrame({"sky": ["sun", "rain", "fog"] * 10, "wind": np.arange(30.0) % 7})
    model = TableClassifier(epochs=5).fit(table, ["walk", "stay", "wait"] * 10)
    lazy = dd.from_pandas(table, npartitions=4)
    assert client.compute(model.predict(lazy)).result().tolist() == model.predict(table).tolist()
    np.testing.assert_allclose(client.compute(model.predict_proba(lazy)).result(), model.predict_proba(table))
