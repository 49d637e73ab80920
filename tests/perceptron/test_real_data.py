"""Accuracy floors on public data sets."""

import gzip

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_files

from rosenblatt import Perceptron

BEST = {"average": True, "margin": "auto", "multiclass": "joint"}


@pytest.mark.parametrize(("options", "floor"), [({}, 0.915), (BEST, 0.928)])
def test_mnist(shared_data, options, floor):
    def read(part):
        images, labels = (
            np.frombuffer(gzip.decompress((shared_data / "mnist" / name).read_bytes()), np.uint8)
            for name in (f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz")
        )
        return images[16:].reshape(-1, 784) / np.float32(255), labels[8:]

    assert Perceptron(**options).fit(*read("train")).score(*read("t10k")) >= floor


def test_a9a(shared_data):
    X, y, X_test, y_test = load_svmlight_files([shared_data / "a9a" / f"adult.{part}.bz2" for part in ("trn", "tst")])
    assert Perceptron().fit(X, y).score(X_test, y_test) >= 0.845
