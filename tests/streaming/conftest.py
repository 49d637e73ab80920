from types import SimpleNamespace

import numpy as np
import pytest

from rosenblatt.files import text
from rosenblatt.files.source import Source
from rosenblatt.tables.jobs import train_source
from rosenblatt.tables.schema import TableOptions
from rosenblatt.tables.streaming import memory, spool

KINDS = "svmlight", "numbers", "mixed"


def make_lines(kind, labels, seed=0):
    """A header and lines whose classes overlap, so that the order of the rows matters to a perceptron."""
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(99).normal(size=(20, 8))
    X = (centres[labels] + random.normal(size=(len(labels), 8))).round(3).tolist()
    if kind == "svmlight":
        pairs = [" ".join(f"{j}:{value}" for j, value in enumerate(x) if abs(value) > 0.3) for x in X]
        return "", [f"{label} {row}" for label, row in zip(labels, pairs, strict=True)]
    if kind == "numbers":
        return "a,b,c,d,e,f,g,h,label\n", [f"{','.join(map(str, x))},{y}" for x, y in zip(X, labels, strict=True)]
    words = [" ".join(f"w{j}x{round(value + 9)}" for j, value in enumerate(x[2:])) for x in X]
    lines = [f"{x[0]},k{round(x[1])},{row},{y}" for x, row, y in zip(X, words, labels, strict=True)]
    return "a,b,words,label\n", lines


def train(path, **options):
    return train_source(Source(path), TableOptions(), **options)


def accuracy(model, path):
    parts = list(model.parser("evaluate").parse_all(Source(path)))
    right = [model.predict(model.scores(part)) == model.classes.codes(part.labels) for part in parts]
    return np.concatenate(right).mean()


def same(one, other):
    (facts, arrays), (other_facts, other_arrays) = one.to_state(), other.to_state()
    return facts == other_facts and all(np.array_equal(array, other_arrays[name]) for name, array in arrays.items())


@pytest.fixture
def s(tmp_path):
    """Short ways to write a file of rows, train on it, and compare models."""

    def write(kind, labels, name="rows", seed=0):
        header, lines = make_lines(kind, np.asarray(labels), seed)
        (tmp_path / name).write_text(header + "\n".join(lines) + "\n")
        return tmp_path / name

    return SimpleNamespace(write=write, train=train, accuracy=accuracy, same=same)


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def scratch(monkeypatch, tmp_path):
    """Sizes so small that a file of a megabyte fills many blocks. Gives the folder of the scratch file."""
    monkeypatch.setattr(text, "HEAD_BYTES", 20_000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(memory, "ALWAYS_HELD", 50_000)
    monkeypatch.setattr(spool, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(spool, "PIECE_BYTES", 1000)
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
