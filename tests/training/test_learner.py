"""The pieces under the estimators."""

import collections
import pickle

import numpy as np
import pytest
from oracle import noisy_data
from scipy import sparse

from rosenblatt.training.examples import make_examples
from rosenblatt.training.labels import MOST_CLASSES, encode_labels
from rosenblatt.training.learner import Learner
from rosenblatt.training.rows import as_rows
from rosenblatt.training.settings import Settings


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", ">i4", "f4", "f8", "U1", "U7", "S3", "O", "T"])
@pytest.mark.parametrize("n_classes", [1, 2, 100])
def test_labels_are_encoded_as_numpy_does(dtype, n_classes):
    y = np.random.default_rng(n_classes).integers(n_classes, size=1000).astype(dtype)[::2]
    classes, numbers = encode_labels(y)
    expected_classes, expected_numbers = np.unique(y, return_inverse=True)
    assert (classes.tolist(), numbers.tolist()) == (expected_classes.tolist(), expected_numbers.tolist())


def test_the_limit_on_classes():
    assert encode_labels(np.arange(MOST_CLASSES))[1][-1] == MOST_CLASSES - 1
    with pytest.raises(ValueError, match="more than 65,535 classes"):
        encode_labels(np.arange(MOST_CLASSES + 1))


def test_every_visiting_order_is_equally_likely():
    examples = make_examples(as_rows(np.eye(4)), np.zeros(4, int), 2)
    seen = collections.Counter()
    for seed in range(2400):
        # Under decay, each row's weight says how long ago it was visited.
        learner = Learner.blank(Settings(seed=seed, penalty="l2", alpha=0.5, fit_intercept=False), 2, 4)
        learner.learn(examples)
        seen[tuple(np.argsort(learner.model().coef[0]))] += 1
    assert len(seen) == 24
    assert sum((count - 100) ** 2 / 100 for count in seen.values()) < 50  # chi-squared, 23 degrees of freedom


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_pickled_learner_goes_on_alike_and_leaves_out_its_zeros(layout, n_classes):
    X, y = noisy_data(0)
    examples = make_examples(as_rows(layout(np.pad(X, [(0, 0), (0, 5000)]))), y % n_classes, n_classes)
    learner = Learner.blank(Settings(average=True, penalty="elasticnet", margin="auto"), n_classes, X.shape[1] + 5000)
    learner.learn(examples)
    pickled = pickle.dumps(learner)
    assert len(pickled) < learner.state.weights.nbytes / 4
    twin = pickle.loads(pickled)
    assert (twin.learn(examples) == learner.learn(examples)).all()
    assert (twin.model().coef == learner.model().coef).all()
