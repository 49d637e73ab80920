"""The data that the benchmarks use: synthetic sets drawn from a seed, and public sets from the --data folder."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_file, load_svmlight_files
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LABEL_NOISE = 0.05


def _noisy_labels(X, n_classes, random):
    scores = X @ random.standard_normal((X.shape[1], n_classes)).astype(X.dtype)
    y = np.argmax(scores - scores.mean(axis=0), axis=1)
    return np.where(random.random(len(y)) < LABEL_NOISE, random.integers(n_classes, size=len(y)), y)


def dense(n_rows, n_features, n_classes=2, dtype=np.float64, seed=0):
    """Gaussian rows, labelled by a random linear model, with some labels redrawn."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, n_features), dtype)
    return X, _noisy_labels(X, n_classes, random)


def sparse_rows(n_rows, n_features, per_row, n_classes=2, seed=0):
    """CSR rows of varying length over uniformly random columns, labelled like `dense`."""
    random = np.random.default_rng(seed)
    indptr = np.concatenate([[0], np.cumsum(random.poisson(per_row, n_rows))]).astype(np.int32)
    indices = random.integers(n_features, size=indptr[-1], dtype=np.int32)
    X = sparse.csr_matrix((random.random(len(indices)), indices, indptr), (n_rows, n_features))
    X.sum_duplicates()
    return X, _noisy_labels(X, n_classes, random)


def _split(X, y):
    X, X_test, y, y_test = train_test_split(X, np.asarray(y), test_size=0.2, random_state=0, stratify=y)
    return X, y, X_test, y_test


def _with_int32_indices(X, y, X_test, y_test):
    """scikit-learn's Perceptron refuses the int64 indices that its own loader gives."""
    for matrix in (X, X_test):
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return X, y, X_test, y_test


def _transformed(transformer, X, y, X_test, y_test):
    return transformer.fit_transform(X), y, transformer.transform(X_test), y_test


def _table(path, target, **options):
    table = pd.read_csv(path, **options)
    return _transformed(StandardScaler(), *_split(table.drop(columns=target), table[target]))


def _mnist(folder):
    def read(name, header):
        return np.frombuffer(gzip.decompress((folder / "mnist" / name).read_bytes()), np.uint8, offset=header)

    return [
        array
        for part in ("train", "t10k")
        for array in (
            read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784) / 255,
            read(f"{part}-labels-idx1-ubyte.gz", 8),
        )
    ]


def _adult(folder):
    parts = []
    for part in ("train", "test"):
        table = pd.read_csv(folder / "adult" / f"adult-{part}.csv.gz", header=None, skipinitialspace=True)
        parts += [table.drop(columns=14), table[14].str.rstrip(".").to_numpy()]
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    encoder = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"), sparse_threshold=0)
    return _transformed(encoder, *parts)


def _newsgroups(folder):
    train, test = (pd.read_csv(folder / "20newsgroups" / f"{part}.csv.gz") for part in ("train", "test"))
    parts = train["text"], train["label"].to_numpy(), test["text"], test["label"].to_numpy()
    return _transformed(TfidfVectorizer(sublinear_tf=True), *parts)


def _sms(folder):
    table = pd.read_csv(folder / "sms_spam" / "sms.tsv", sep="\t", header=None, quoting=3)
    return _transformed(TfidfVectorizer(sublinear_tf=True), *_split(table[1], table[0]))


def _waimai(folder):
    table = pd.read_csv(folder / "waimai_10k" / "waimai_10k.csv")
    characters = TfidfVectorizer(sublinear_tf=True, analyzer="char", ngram_range=(1, 2))
    return _transformed(characters, *_split(table["review"], table["label"]))


def _svmlight(folder, *names):
    if len(names) == 1:
        return _with_int32_indices(*_split(*load_svmlight_file(folder / names[0])))
    return _with_int32_indices(*load_svmlight_files([folder / name for name in names]))


PUBLIC = {
    "MNIST": _mnist,
    "20 newsgroups": _newsgroups,
    "a9a": lambda folder: _svmlight(folder, "a9a/adult.trn.bz2", "a9a/adult.tst.bz2"),
    "adult": _adult,
    "agaricus": lambda folder: _svmlight(folder, "agaricus/agaricus.txt.train", "agaricus/agaricus.txt.test"),
    "banknote": lambda folder: _table(folder / "banknote" / "banknote_authentication.csv", 4, header=None),
    "letter": lambda folder: _table(folder / "letter" / "letterdata.csv", "letter"),
    "mq2008": lambda folder: _svmlight(folder, "mq2008/test.txt.gz"),
    "sms_spam": _sms,
    "spambase": lambda folder: _table(folder / "spambase" / "spambase.data", "result"),
    "waimai": _waimai,
    "winequality": lambda folder: _table(folder / "winequality" / "winequality-red.csv", "quality", sep=";"),
}


def public(name, folder):
    """X, y, X_test, y_test. Tables are standardised, text is sublinear TF-IDF, and a lone file is split 80/20."""
    return PUBLIC[name](Path(folder))
